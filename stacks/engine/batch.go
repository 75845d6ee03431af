package engine

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"poolkeeper/localbackend"
	"poolkeeper/programs/cloud"
	"poolkeeper/programs/spec"
	"poolkeeper/stacks/engine/worker"
)

// BatchItem is one pool of a RefreshBatch, and its result.
type BatchItem struct {
	Stack localbackend.Stack
	IDs   IDs
	// Spec is what the pool was created with.
	Spec spec.Spec
	// Reading is nil if the pool was not read. Err is set if its own stack or status was the cause.
	Reading *cloud.Reading
	Err     error
}

// RefreshBatch reads many pools of the session's cluster in one engine run, and changes
// none of their stacks. If it fails, it may still have read some of them.
func (s *Session) RefreshBatch(ctx context.Context, items []*BatchItem) error {
	merged := localbackend.Merged{Stack: s.Stack}
	request := worker.Request{Op: worker.RefreshBatch, Pools: make([]IDs, len(items))}
	for i, item := range items {
		rename := func(name string) string { return cloud.ResourceName(cloud.PartOf(name), i) }
		checkpoint, err := s.load(ctx, item)
		if err == nil {
			err = merged.Add(checkpoint, rename)
		}
		if item.Err = err; err == nil {
			request.Pools[i] = item.IDs
		}
	}
	if !slices.ContainsFunc(request.Pools, func(ids IDs) bool { return ids != nil }) {
		return nil
	}
	var err error
	if request.Checkpoint, err = merged.Checkpoint(); err != nil {
		return err
	}
	statusErrs := make([]error, len(items))
	reply, err := s.call(ctx, request, func(ids []string) []*cloud.Status {
		statuses := make([]*cloud.Status, len(ids))
		var calls errgroup.Group
		calls.SetLimit(worker.BatchParallelism)
		for i, id := range ids {
			if id != "" {
				calls.Go(func() error {
					statuses[i], statusErrs[i] = s.confirm(ctx, cloud.Ref{ID: id, Spec: items[i].Spec})
					return nil
				})
			}
		}
		_ = calls.Wait() // each has an error of its own
		return statuses
	})
	for i, reading := range reply.Readings {
		switch item := items[i]; {
		case item.Err != nil:
		case err != nil && len(reading.Parts) < len(item.IDs):
			// Once one read has failed, the engine answers for the rest as if they were gone.
		case statusErrs[i] == nil && reading.Parts[cloud.Main].ID != "":
			item.Reading = &reading
		case statusErrs[i] == nil || IsKind(statusErrs[i], Unconfirmed):
			item.Reading = &cloud.Reading{} // The provider or the cloud lacks it; a run must check.
		default:
			item.Err = statusErrs[i]
		}
	}
	return err
}

// load returns an item's checkpoint. It fails if that holds another pool.
func (s *Session) load(ctx context.Context, item *BatchItem) ([]byte, error) {
	stored, err := s.Store.Load(ctx, item.Stack)
	if err != nil {
		return nil, err
	}
	checkpoint, err := localbackend.Parse(item.Stack, stored)
	if err != nil {
		return nil, err
	}
	return stored, checkHolds(checkpoint, item.IDs)
}
