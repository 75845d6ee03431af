package engine

import (
	"context"
	"errors"
	"time"

	"poolkeeper/localbackend"
	"poolkeeper/programs"
	"poolkeeper/programs/cloud"
)

// Target is the stack that a session works on, and how to reach its cloud.
type Target struct {
	Stack   localbackend.Stack
	Cluster cloud.Cluster
	// Env is the plugin's environment.
	Env map[string]string
	// PluginCommand, if set, is the sandbox's stand-in for the provider's plugin.
	PluginCommand []string
	// Store keeps the stack. If nil, that is the data directory's file backend.
	Store localbackend.Store
	// DryRun only loads from the store: what its operations change is thrown away.
	DryRun bool
	// Background yields to runs: it has processes of its own, at a low priority.
	Background bool
	// Grace is how long an interrupted operation has to record its step.
	Grace time.Duration
	// Log receives the engine's log, without credentials.
	Log func(line string)
}

// Session is one run's worker, plugin and client of the cloud. After an error of kind
// Crashed, or a canceled context, it can only be closed.
type Session struct {
	Target
	// excluded is the generation that shares the stack during a surge. Operations neither see nor touch it.
	excluded int

	engine   *Engine
	provider *programs.Provider
	redact   func(string) string
	launch   launch
	worker   *workerProcess
	plugin   *pluginProcess
	port     int
	client   cloud.Client
	// connection is nil in the sandbox.
	connection *cloud.Connection
	// mustKill is set once the worker has been interrupted or has died, and so cannot be reused.
	mustKill bool
	// checkpoint is the stack as it was last loaded or saved, and nil if there is none.
	checkpoint []byte
	held       *localbackend.Held
}

// Open starts a session.
func (e *Engine) Open(ctx context.Context, target Target) (_ *Session, err error) {
	s := &Session{
		Target: target, engine: e, provider: programs.For(target.Cluster.Provider), redact: Redactor(target.Env),
	}
	if err = s.checkOut(ctx); err == nil {
		err = s.start(ctx)
	}
	if err == nil {
		err = s.explainClient(ctx, s.connect())
	}
	if err != nil {
		return nil, errors.Join(context.Cause(ctx), err, s.Close())
	}
	return s, nil
}

// start takes the session's processes from the caches, or starts them.
func (s *Session) start(ctx context.Context) (err error) {
	defer func() {
		if err != nil {
			failure := &Error{Kind: Unavailable, Message: s.redact(err.Error())}
			if localbackend.IsDiskFull(err) {
				failure.Kind = DiskFull
			}
			err = failure
		}
	}()
	e := s.engine
	if s.launch, err = e.launchFor(ctx, s.Target, s.provider.PluginFor(s.Cluster)); err != nil {
		return err
	}
	var ok bool
	if !s.Background {
		s.plugin, ok = e.plugins.take(s.launch.key())
	}
	if !ok {
		if s.plugin, err = e.startPlugin(s.launch); err != nil {
			return err
		}
	}
	if s.worker, ok = s.workers().take(""); !ok {
		if s.worker, err = e.startWorker(); err != nil {
			return err
		}
	}
	if s.Background {
		s.plugin.LowerPriority()
		s.worker.LowerPriority()
	}
	return nil
}

func (s *Session) workers() *processCache[*workerProcess] {
	if s.Background {
		return &s.engine.backgroundWorkers
	}
	return &s.engine.workers
}

// Exclude keeps later operations from seeing or touching the generation that shares the stack during a surge.
func (s *Session) Exclude(generation int) { s.excluded = generation }
