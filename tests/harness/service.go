// Package harness runs the built service for tests, beside a cloud that they can
// inspect and disturb: the sandbox, or upstream's provider code with a fake API.
package harness

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// Patience is how long a test waits for anything. It is no measure of speed.
const Patience = 2 * time.Minute

// The secrets that every test service starts with.
const (
	AdminToken = "admin-token-of-the-tests"
	Passphrase = "passphrase-of-the-tests"
)

// Root is the top of the checkout.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

var build = sync.OnceValue(func() error {
	if output, err := exec.Command("make", "-s", "-C", Root(), "build").CombinedOutput(); err != nil {
		return fmt.Errorf("make build: %w\n%s", err, output)
	}
	return nil
})

// Binary returns the path of one of the programs in cmd/, freshly built.
func Binary(tb testing.TB, name string) string {
	tb.Helper()
	if name == "poolkeeper" && raceBinary() != "" {
		return raceBinary()
	}
	Check(tb, build())
	return filepath.Join(Root(), "bin", name)
}

// Check ends the test on an error.
func Check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// Service is a poolkeeper process. Its Client is the admin's.
type Service struct {
	Client
	// Dir holds data/, tmp/ and config.yaml.
	Dir string
	// Args and Env are used by the next Start.
	Args, Env []string
	// Database is nil on SQLite.
	Database *Database

	cmd    *exec.Cmd
	exited chan struct{}
	output *output
}

// NewService prepares a service with a config file, and stops it when the test ends.
// If POOLKEEPER_TEST_POSTGRES is set, it has a PostgreSQL database of its own.
func NewService(tb testing.TB, config string, args ...string) *Service {
	if os.Getenv("POOLKEEPER_TEST_POSTGRES") == "" {
		return NewLoneService(tb, config, args...)
	}
	s := NewLoneService(tb, config, append([]string{"--lease", "10s"}, args...)...)
	s.UseDatabase(NewDatabase(tb))
	return s
}

// NewLoneService is NewService on SQLite, whatever the environment says.
func NewLoneService(tb testing.TB, config string, args ...string) *Service {
	s := &Service{TB: tb, Token: AdminToken, Dir: tb.TempDir(), output: newOutput()}
	Check(tb, os.Mkdir(s.Path("tmp"), 0o700))
	s.WriteConfig(config)
	s.Args = append([]string{"serve", "--config", s.Path("config.yaml"), "--data", s.Path("data"), "--listen", "127.0.0.1:0"}, args...)
	s.Env = []string{"POOLKEEPER_ADMIN_TOKEN=" + AdminToken, "POOLKEEPER_PASSPHRASE=" + Passphrase, "TMPDIR=" + s.Path("tmp")}
	tb.Cleanup(func() {
		if s.cmd != nil {
			s.Kill()
			s.killChildren()
			s.checkRaces()
		}
		if tb.Failed() {
			tb.Logf("the service's output:\n%s", s.Output())
		}
	})
	return s
}

// Path is a path under Dir.
func (s *Service) Path(elements ...string) string {
	return filepath.Join(s.Dir, filepath.Join(elements...))
}

// WriteConfig replaces the config file.
func (s *Service) WriteConfig(config string) {
	Check(s.TB, os.WriteFile(s.Path("config.yaml"), []byte(config), 0o600))
}

// Command prepares any poolkeeper command, in the service's environment.
func (s *Service) Command(args ...string) *exec.Cmd {
	cmd := exec.Command(Binary(s.TB, "poolkeeper"), args...)
	cmd.Env = s.Env
	return cmd
}

// Start starts the service and waits until it listens. URL is then its new address.
func (s *Service) Start() {
	s.TB.Helper()
	const greeting = "poolkeeper is listening on "
	from := s.output.count()
	s.cmd, s.exited = s.Command(s.Args...), make(chan struct{})
	pipe, err := s.cmd.StdoutPipe()
	Check(s.TB, err)
	s.cmd.Stderr = s.cmd.Stdout
	Check(s.TB, s.cmd.Start())
	go func(cmd *exec.Cmd, exited chan struct{}) {
		defer close(exited)
		for lines := bufio.NewScanner(pipe); lines.Scan(); {
			s.output.add(lines.Text())
		}
		_ = cmd.Wait() // Stop checks the exit code
	}(s.cmd, s.exited)
	s.URL = strings.TrimPrefix(s.output.await(s.TB, from, greeting, s.exited), greeting)
}

// PID is the service's process ID.
func (s *Service) PID() int { return s.cmd.Process.Pid }

// Signal signals the service, and returns the first line after that which contains text.
func (s *Service) Signal(signal syscall.Signal, text string) string {
	s.TB.Helper()
	from := s.output.count()
	Check(s.TB, s.cmd.Process.Signal(signal))
	return s.output.await(s.TB, from, text, s.exited)
}

// Reload replaces the config file, and returns the service's verdict on it.
func (s *Service) Reload(config string) string {
	s.TB.Helper()
	s.WriteConfig(config)
	return s.Signal(syscall.SIGHUP, "reloaded")
}

// Stop shuts the service down as an init system would.
func (s *Service) Stop() {
	s.TB.Helper()
	Check(s.TB, s.cmd.Process.Signal(syscall.SIGTERM))
	s.AwaitExit()
}

// AwaitExit waits for the service to end by itself, and cleanly.
func (s *Service) AwaitExit() {
	s.TB.Helper()
	Receive(s.TB, s.exited, "the service to exit")
	if !s.cmd.ProcessState.Success() {
		s.TB.Fatalf("the service ended with %s", s.cmd.ProcessState)
	}
}

// Kill ends the service without warning.
func (s *Service) Kill() {
	_ = s.cmd.Process.Kill() // it may have exited
	<-s.exited
}

// Output is all that the service has printed, over every start.
func (s *Service) Output() string { return s.output.String() }

// Receive waits for a channel, or ends the test.
func Receive[T any](tb testing.TB, channel <-chan T, what string) (value T) {
	tb.Helper()
	select {
	case value = <-channel:
	case <-time.After(Patience):
		tb.Fatalf("gave up waiting for %s", what)
	}
	return value
}
