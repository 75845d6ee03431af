package stacks

import (
	"cmp"
	"context"
	"errors"
	"time"

	"poolkeeper/localbackend"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/config"
	"poolkeeper/stacks/engine"
	"poolkeeper/stacks/queue"
	"poolkeeper/stacks/store"
)

// openOn starts a session on a cluster, with its credentials as they are now.
func openOn(ctx context.Context, e *engine.Engine, cluster *config.Cluster, target engine.Target) (*engine.Session, error) {
	env, err := cluster.PluginEnv()
	if err != nil {
		return nil, api.Errorf(api.EngineFailed, "read the cluster's envFile: %v", err)
	}
	target.Cluster, target.Env, target.PluginCommand = cluster.Cloud(), env, cluster.SandboxPlugin
	return e.Open(ctx, target)
}

func (s *Service) openSession(ctx context.Context, cluster *config.Cluster, target engine.Target) (*engine.Session, error) {
	target.Store = cmp.Or(target.Store, s.stateFor(queue.Job{}))
	return openOn(ctx, s.engine, cluster, target)
}

func stackOf(run *store.Run) localbackend.Stack {
	return localbackend.Stack{Project: run.Cluster, Name: run.Pool}
}

// state is the run's way to its stack. It is nil for a preview, which changes none.
func (x *execution) state() localbackend.Store {
	if x.run.Request.DryRun {
		return nil
	}
	return x.service.stateFor(jobOf(x.run))
}

// withSession runs work with a worker, and a plugin that has today's credentials.
func (x *execution) withSession(ctx context.Context, work func(context.Context) error) (err error) {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if x.abandons() {
		return work(ctx) // It must work when the cloud or its plugin is out of reach.
	}
	x.session, err = x.service.openSession(ctx, x.cluster, engine.Target{
		Stack: stackOf(x.run), Store: x.state(), DryRun: x.run.Request.DryRun,
		Grace: time.Duration(x.config.InterruptGrace), Log: x.logLine,
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, x.session.Close()) }()
	return work(ctx)
}

// removeStack needs no session, so it works for a pool that is being abandoned.
func (x *execution) removeStack() error {
	return cmp.Or[localbackend.Store](x.state(), x.service.state).Remove(context.Background(), stackOf(x.run))
}
