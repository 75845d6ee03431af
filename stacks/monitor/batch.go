package monitor

import (
	"context"
	"errors"
	"slices"
	"time"

	"poolkeeper/localbackend"
	"poolkeeper/programs/cloud"
	"poolkeeper/programs/spec"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/config"
	"poolkeeper/stacks/driver"
	"poolkeeper/stacks/engine"
	"poolkeeper/stacks/pool"
	"poolkeeper/stacks/queue"
)

const (
	// batchSize is how many pools one engine run reads. Its cost grows faster than that number.
	batchSize = 50
	// maxFailures is how many engine runs in a row may read nothing before the cloud counts as down.
	maxFailures = 12
	// batchLimit bounds the reading of one batch.
	batchLimit = 5 * time.Minute
)

// observation is what the cloud and Kubernetes said of one pool. Without a kubeconfig, nodes is nil.
type observation struct {
	*engine.BatchItem
	nodes    []spec.Node
	nodesErr error
}

// observe gives each pool a reading or an error.
func (m *Monitor) observe(ctx context.Context, cluster *config.Cluster, pools []pool.Pool) []observation {
	items, lives := make([]*engine.BatchItem, len(pools)), make([]*cloud.Live, len(pools))
	for i, p := range pools {
		stack := localbackend.Stack{Project: p.Cluster, Name: p.Name}
		items[i], lives[i] = &engine.BatchItem{Stack: stack, IDs: p.Current.IDs, Spec: p.Current.Spec}, p.Current.Live
	}
	err := m.read(ctx, cluster, items)
	for _, item := range unread(items) {
		item.Err = err
	}
	observations := make([]observation, len(pools))
	if ctx.Err() != nil {
		return observations
	}
	nodes, err := driver.ListNodes(ctx, m.Driver, cluster, lives...)
	for i, item := range items {
		if observations[i] = (observation{BatchItem: item, nodesErr: err}); nodes != nil {
			observations[i].nodes = nodes[i]
		}
	}
	return observations
}

func (m *Monitor) read(ctx context.Context, cluster *config.Cluster, items []*engine.BatchItem) (err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, batchLimit,
		api.Errorf(api.DeadlineExceeded, "the cloud did not answer within %s", batchLimit))
	defer cancel()
	session, err := m.Driver.Open(ctx, cluster, engine.Target{
		Stack: localbackend.Stack{Project: cluster.Name, Name: "batch"}, Store: m.Scheduler.StateFor(queue.Job{}),
		DryRun: true, Background: true, Grace: time.Second, Log: func(string) {},
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, session.Close()) }()
	return bisect(ctx, session, items, new(0))
}

func unread(items []*engine.BatchItem) []*engine.BatchItem {
	return slices.DeleteFunc(slices.Clone(items), func(item *engine.BatchItem) bool {
		return item.Reading != nil || item.Err != nil
	})
}

// bisect halves a batch that fails, until the error is one pool's own. An error
// that it returns is the cloud's or the engine's, and stands for all that are unread.
func bisect(ctx context.Context, stack driver.Stack, items []*engine.BatchItem, failures *int) error {
	if len(items) == 0 {
		return nil
	}
	err := stack.RefreshBatch(ctx, items)
	left := unread(items)
	if *failures++; len(left) < len(items) {
		*failures = 0
	}
	switch {
	case err == nil || ctx.Err() != nil || engine.IsKind(err, engine.Crashed) || *failures == maxFailures:
		return err
	case len(items) == 1 && len(left) == 1:
		left[0].Err = err
		return nil
	}
	if err := bisect(ctx, stack, left[:len(left)/2], failures); err != nil {
		return err
	}
	return bisect(ctx, stack, left[len(left)/2:], failures)
}
