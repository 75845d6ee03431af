// Package engine runs Pulumi operations for the service, in worker processes
// that stay resident and with a provider plugin started for each run.
package engine

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"poolkeeper/localbackend"
	"poolkeeper/stacks/engine/child"
)

const (
	// maxCommands retires a worker: each command leaks some goroutines and a descriptor.
	maxCommands = 100
	// idleTimeout is how long an unused process is kept, beyond the one warm worker.
	idleTimeout = time.Minute
	// maxSparePlugins bounds the plugins started ahead, over all clusters.
	maxSparePlugins = 4
)

// Options configure an Engine.
type Options struct {
	Data localbackend.DataDir
	Key  localbackend.Key
	// WorkerCommand runs worker.Main.
	WorkerCommand []string
	// PluginDir, if set, holds the plugins, and none is downloaded.
	PluginDir string
	Log       *slog.Logger
}

// Engine hands out sessions. Close it to end its processes.
type Engine struct {
	Options
	children child.Registry
	workers  processCache[*workerProcess]
	// backgroundWorkers never serve a run, since a priority once lowered stays low.
	backgroundWorkers processCache[*workerProcess]
	plugins           processCache[*pluginProcess]
	downloads         singleflight.Group
	recycling         sync.WaitGroup
	lease             lease
	// detached is the temporary directory of an engine that has no data directory.
	detached localbackend.DataDir
}

// New ends what an earlier service left running, clears its locks, and warms a worker.
func New(options Options) (*Engine, error) {
	if err := EndLeftovers(options.Data); err != nil {
		return nil, err
	}
	return start(&Engine{Options: options, children: child.Registry(options.Data.Processes())})
}

// NewDetached returns an engine that can run beside a service, for dry runs without a
// stored stack. It has a throwaway key, and uses Data only for downloaded plugins.
func NewDetached(options Options) (*Engine, error) {
	folder, err := os.MkdirTemp("", "poolkeeper-")
	if err != nil {
		return nil, err
	}
	own := localbackend.DataDir(folder)
	e := &Engine{Options: options, children: child.Registry(own.Processes()), detached: own}
	if e.Key, err = own.Unlock(""); err == nil {
		err = os.Mkdir(own.Processes(), 0o700)
	}
	if err == nil {
		e, err = start(e)
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(folder))
	}
	return e, nil
}

func start(e *Engine) (*Engine, error) {
	e.workers = processCache[*workerProcess]{keep: 1, limit: 64, discard: func(w *workerProcess) { e.report(w.stop()) }}
	e.backgroundWorkers = processCache[*workerProcess]{limit: 1, discard: e.workers.discard}
	e.plugins = processCache[*pluginProcess]{
		limit: maxSparePlugins, discard: func(p *pluginProcess) { e.report(p.Stop()) },
	}
	warm, err := e.startWorker()
	if err != nil {
		return nil, err
	}
	e.workers.put("", warm)
	return e, nil
}

// EndLeftovers ends the processes of an earlier service, in a directory that the
// caller has acquired. It clears no lock until all are dead, plugins included.
func EndLeftovers(data localbackend.DataDir) error {
	leftovers, err := child.Registry(data.Processes()).Leftovers()
	for _, process := range leftovers {
		err = errors.Join(err, process.Kill())
	}
	if err != nil {
		return fmt.Errorf("end an earlier service's processes: %w", err)
	}
	for _, process := range leftovers {
		err = errors.Join(err, process.Release())
	}
	return errors.Join(err, data.State().Tidy())
}

// Close ends the idle processes. Every session must be closed first.
func (e *Engine) Close() {
	e.recycling.Wait()
	e.workers.clear()
	e.backgroundWorkers.clear()
	e.plugins.clear()
	if e.detached != "" {
		e.report(os.RemoveAll(string(e.detached)))
	}
}

// report logs a failure of housekeeping that no run is waiting for.
func (e *Engine) report(err error) {
	if err != nil {
		e.Log.Error("engine housekeeping failed", "error", err)
	}
}
