// Package driver is the outside world as the core sees it: Pulumi, the clouds and Kubernetes.
package driver

import (
	"context"
	"time"

	"poolkeeper/localbackend"
	"poolkeeper/programs/cloud"
	"poolkeeper/programs/spec"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/config"
	"poolkeeper/stacks/engine"
	"poolkeeper/stacks/kube"
)

// Driver reaches a cluster, with its credentials as they are at each call.
type Driver interface {
	Open(context.Context, *config.Cluster, engine.Target) (Session, error)
	// RemoveStack needs no session, so it works with the cloud and its plugin out of reach.
	RemoveStack(context.Context, engine.Target) error
	Kubernetes(*config.Cluster) (Kubernetes, error)
}

// Session is one pool's stack and its cloud. engine.Session has each method's contract.
type Session interface {
	Stack
	Cloud
	Close() error
}

// Stack runs Pulumi's operations. Up and Destroy are the only writes to a cloud.
type Stack interface {
	Exclude(generation int)
	State() (cloud.Reading, error)
	CheckHolds(engine.IDs) error
	Refresh(ctx context.Context, pool cloud.Pool, generation int) (cloud.Reading, error)
	RefreshBatch(context.Context, []*engine.BatchItem) error
	Import(ctx context.Context, pool cloud.Pool, ids engine.IDs, generation int) (cloud.Reading, error)
	Preview(ctx context.Context, pool cloud.Pool, generation int) error
	Up(ctx context.Context, pool cloud.Pool, generation int) (cloud.Reading, error)
	Destroy(context.Context) error
	SetAside(now time.Time) error
	Forget() error
}

// Cloud asks the cloud's own API.
type Cloud interface {
	Status(context.Context, cloud.Ref) (*cloud.Status, error)
	Find(ctx context.Context, pool cloud.Pool, id string) (engine.IDs, error)
	ClusterBusyWith(context.Context, spec.Spec) (string, error)
	Unreported(ctx context.Context, id string) ([]string, error)
}

// Kubernetes is a cluster's own API. kube.Cluster has each method's contract.
type Kubernetes interface {
	Nodes(context.Context, ...*cloud.Live) ([][]spec.Node, error)
	AwaitReady(ctx context.Context, pool kube.Pool, want int, narrate func(string)) error
	Drain(context.Context, kube.Drain) error
	Uncordon(context.Context, *cloud.Live) error
}

// Real is the Driver of the real engine and Kubernetes.
type Real struct{ Engine *engine.Engine }

// Open implements Driver.
func (r Real) Open(ctx context.Context, cluster *config.Cluster, target engine.Target) (Session, error) {
	return r.OpenEngine(ctx, cluster, target)
}

// OpenEngine is Open for those who need more of the session than the core does.
func (r Real) OpenEngine(ctx context.Context, cluster *config.Cluster, target engine.Target) (*engine.Session, error) {
	env, err := cluster.PluginEnv()
	if err != nil {
		return nil, api.Errorf(api.EngineFailed, "read the cluster's envFile: %v", err)
	}
	target.Cluster, target.Env, target.PluginCommand = cluster.Cloud(), env, cluster.SandboxPlugin
	return r.Engine.Open(ctx, target)
}

// RemoveStack implements Driver.
func (r Real) RemoveStack(ctx context.Context, target engine.Target) error {
	var store localbackend.Store = r.Engine.Data.State()
	if target.Store != nil {
		store = target.Store
	}
	return store.Remove(ctx, target.Stack)
}

// Kubernetes implements Driver.
func (Real) Kubernetes(cluster *config.Cluster) (Kubernetes, error) { return kube.Connect(cluster) }
