package engine

import (
	"bufio"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"poolkeeper/programs/cloud"
	"poolkeeper/programs/spec"
	"poolkeeper/stacks/engine/child"
)

const pluginStartLimit = time.Minute

// launch is everything that decides what a plugin process is. A spare is used
// only for the very same launch, so a rotated key gets a new process.
type launch struct {
	Command []string
	Env     map[string]string
}

func (l launch) key() string {
	return fmt.Sprintf("%x", sha256.Sum256(spec.MustJSON(l)))
}

func (e *Engine) launchFor(ctx context.Context, target Target, plugin cloud.Plugin) (launch, error) {
	l := launch{Command: target.PluginCommand, Env: map[string]string{}}
	maps.Copy(l.Env, plugin.Env)
	maps.Copy(l.Env, target.Env)
	if l.Command != nil {
		return l, nil
	}
	folder := e.PluginDir
	if folder == "" {
		folder = filepath.Join(e.Data.Plugins(), plugin.Name+"-"+plugin.Version)
		if err := e.download(ctx, plugin, folder); err != nil {
			return l, fmt.Errorf("download the %s plugin %s: %w", plugin.Name, plugin.Version, err)
		}
	}
	l.Command = []string{filepath.Join(folder, executable(plugin))}
	return l, nil
}

// pluginProcess is a provider plugin that serves one run or, if it is the sandbox's, one after another.
type pluginProcess struct {
	*child.Process
	// announced is closed once firstLine, which should be a port, has been read.
	announced chan struct{}
	firstLine string
	stderr    tail
}

// startPlugin returns at once; port waits for the plugin to be ready.
func (e *Engine) startPlugin(l launch) (*pluginProcess, error) {
	stdout, theirs, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer closeAll(theirs)
	p := &pluginProcess{announced: make(chan struct{})}
	cmd := exec.Command(l.Command[0], l.Command[1:]...)
	cmd.Stdout, cmd.Stderr = theirs, &p.stderr
	if p.Process, err = e.children.Start(cmd, l.Env); err != nil {
		closeAll(stdout)
		return nil, err
	}
	go func() {
		defer closeAll(stdout)
		p.firstLine, _ = readLine(bufio.NewReader(stdout)) // port reports an empty one
		close(p.announced)
		_, _ = io.Copy(io.Discard, stdout) // only so that the plugin never blocks
	}()
	return p, nil
}

func (p *pluginProcess) port(ctx context.Context) (int, error) {
	select {
	case <-p.announced:
	case <-time.After(pluginStartLimit):
		return 0, fmt.Errorf("the plugin did not start within %s", pluginStartLimit)
	case <-ctx.Done():
		return 0, context.Cause(ctx)
	}
	port, err := strconv.Atoi(strings.TrimSpace(p.firstLine))
	if err != nil {
		return 0, fmt.Errorf("the plugin did not announce a port: %s", p.stderr.String())
	}
	return port, nil
}

// tail keeps the last whole lines written to it.
type tail struct {
	mu   sync.Mutex
	text string
}

func (t *tail) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for t.text += string(data); len(t.text) > maxLine; {
		_, t.text, _ = strings.Cut(t.text, "\n")
	}
	return len(data), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.TrimSpace(t.text)
}
