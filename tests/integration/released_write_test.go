//go:build integration

package integration

import (
	"bufio"
	"flag"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"poolkeeper/stacks/api"
	. "poolkeeper/tests/harness"
	"poolkeeper/tests/kubebed"
	"poolkeeper/tests/released"
)

var releasedBinary = flag.String("released-binary", "",
	"write the fixtures of tests/released with the poolkeeper at this absolute path, built from 283b2d2")

// TestWriteReleasedData is the record of how the fixtures were made. It must run alone,
// since the harness holds all answers to the first OpenAPI document that it meets.
//
//	mkdir /tmp/old && git archive 283b2d2 | tar -x -C /tmp/old && make -C /tmp/old build
//	go test -tags integration ./tests/integration -run WriteReleasedData -released-binary /tmp/old/bin/poolkeeper
func TestWriteReleasedData(t *testing.T) {
	if *releasedBinary == "" {
		t.Skip("it writes fixtures, and only with -released-binary")
	}
	Exits(t, exec.Command(*releasedBinary, "--version"), 0, "283b2d2")
	k := startKubernetes(t)
	for _, backend := range []released.Backend{released.SQLite, released.PostgreSQL} {
		prepare := func(tb testing.TB, provider string, settings Settings) *Bed {
			return released.Prepare(tb, backend, settings.Cluster).Bed(provider)
		}
		k.on(prepare, "scaleway", string(backend), Settings{Cluster: impatient}, func(_ *testing.T, b *kubebed.Bed) {
			released.SkipTo(b.Service, released.Written)
			end := startRelease(b.Service)
			h := history{Bed: b, Runs: map[string]string{}, Tokens: map[string]string{}}
			h.write()
			end(syscall.SIGTERM) // This empties SQLite's write-ahead log, which would double the archive.
			end = startRelease(b.Service)
			h.holdChanges()
			h.Answers, h.Cordons = answersOf(b.Service), cordonsOf(b)
			end(syscall.SIGKILL)
			packFixture(b.Service, h.Notes, backend.Archive())
		})
	}
}

// startRelease is Service.Start for the release's binary. end signals it, and waits for it and its workers to go.
func startRelease(s *Service) (end func(syscall.Signal)) {
	// Locks and jobs record the host's name, so it gets one that is no machine's.
	anonymous := []string{"--uts", "--map-root-user", "sh", "-c", `hostname fixture && exec "$@"`, "sh"}
	cmd := exec.Command("unshare", append(append(anonymous, *releasedBinary), s.Args...)...)
	cmd.Env = s.Env
	output, err := cmd.StdoutPipe()
	Check(s.TB, err)
	cmd.Stderr = cmd.Stdout
	Check(s.TB, cmd.Start())
	end = func(signal syscall.Signal) {
		_ = cmd.Process.Signal(signal) // it may have ended
		_ = cmd.Wait()                 // a kill is no failure
		Eventually(s.TB, func() string {
			if children := s.Children(); len(children) > 0 {
				return fmt.Sprint("these outlive the service: ", children)
			}
			return ""
		})
	}
	s.TB.Cleanup(func() { end(syscall.SIGKILL) })
	for lines := bufio.NewScanner(output); lines.Scan(); s.TB.Log(lines.Text()) {
		if url, ok := strings.CutPrefix(lines.Text(), "poolkeeper is listening on "); ok {
			s.URL = url
			go func() { _, _ = io.Copy(io.Discard, output) }() // a full pipe would stall it
			return end
		}
	}
	s.TB.Fatal("the release did not start")
	return nil
}

// answersOf asks for everything that the service has stored.
func answersOf(s *Service) map[string]string {
	const pools, runs = "/v1/pools?limit=1000", "/v1/runs?limit=1000"
	paths := []string{pools, runs, "/v1/tokens", "/v1/audit?limit=1000"}
	for _, pool := range Decode[api.Page[api.Pool]](s.Get(pools), 200).Items {
		path := s.Bed(pool.Cluster).P(pool.Name)
		paths = append(paths, path, path+"/revisions", "/v1/runs?cluster="+pool.Cluster+"&pool="+pool.Name)
	}
	for _, run := range Decode[api.Page[api.Run]](s.Get(runs), 200).Items {
		path := "/v1/runs/" + run.ID
		paths = append(paths, path, run.Log)
		if run.Status.Finished() { // the stream of any other has no end
			paths = append(paths, path+"/events")
		}
	}
	answers := map[string]string{}
	for _, path := range paths {
		answers[path] = s.Get(path).Expect(200).Text
	}
	return answers
}

func cordonsOf(b *kubebed.Bed) map[string]map[string]string {
	cordons := map[string]map[string]string{}
	for _, name := range b.Cordoned() {
		node, err := b.Admin.CoreV1().Nodes().Get(b.TB.Context(), name, metav1.GetOptions{})
		Check(b.TB, err)
		cordons[name] = node.Annotations
	}
	return cordons
}
