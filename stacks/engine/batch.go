package engine

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"poolkeeper/localbackend"
	"poolkeeper/programs/cloud"
	"poolkeeper/programs/spec"
	"poolkeeper/stacks/engine/worker"
)

// BatchItem is a pool to survey, and afterwards what became of it.
type BatchItem struct {
	Stack localbackend.Stack
	IDs   IDs
	// Spec is what the pool was created with.
	Spec spec.Spec
	// Reading is nil if the pool was not read. Err is set if that was down to its own stack or status.
	Reading *cloud.Reading
	Err     error
}

// RefreshBatch reads many pools of the session's cluster in one engine run, and changes
// none of their stacks. If it fails, it may still have read some of them.
func (s *Session) RefreshBatch(ctx context.Context, subjects []*BatchItem) error {
	merged := localbackend.Merged{Stack: s.Stack}
	request := worker.Request{Op: worker.Survey, Pools: make([]IDs, len(subjects))}
	for i, subject := range subjects {
		rename := func(name string) string { return cloud.ResourceName(cloud.PartOf(name), i) }
		checkpoint, err := s.load(ctx, subject)
		if err == nil {
			err = merged.Add(checkpoint, rename)
		}
		if subject.Err = err; err == nil {
			request.Pools[i] = subject.IDs
		}
	}
	if !slices.ContainsFunc(request.Pools, func(ids IDs) bool { return ids != nil }) {
		return nil
	}
	var err error
	if request.Checkpoint, err = merged.Checkpoint(); err != nil {
		return err
	}
	unanswered := make([]error, len(subjects))
	reply, err := s.call(ctx, request, func(ids []string) []*cloud.Status {
		statuses := make([]*cloud.Status, len(ids))
		var calls errgroup.Group
		calls.SetLimit(worker.SurveyReads)
		for i, id := range ids {
			if id != "" {
				calls.Go(func() error {
					statuses[i], unanswered[i] = s.confirm(ctx, cloud.Ref{ID: id, Spec: subjects[i].Spec})
					return nil
				})
			}
		}
		_ = calls.Wait() // each has an error of its own
		return statuses
	})
	for i, reading := range reply.Readings {
		switch subject := subjects[i]; {
		case subject.Err != nil:
		case err != nil && len(reading.Parts) < len(subject.IDs):
			// Once one read has failed, the engine answers for the rest as if they were gone.
		case unanswered[i] == nil && reading.Parts[cloud.Main].ID != "":
			subject.Reading = &reading
		case unanswered[i] == nil || IsKind(unanswered[i], Unconfirmed):
			subject.Reading = &cloud.Reading{} // One of the two does not have it, which a run has to settle.
		default:
			subject.Err = unanswered[i]
		}
	}
	return err
}

// load returns a subject's checkpoint, if that is its own.
func (s *Session) load(ctx context.Context, subject *BatchItem) ([]byte, error) {
	stored, err := s.Store.Load(ctx, subject.Stack)
	if err != nil {
		return nil, err
	}
	checkpoint, err := localbackend.Parse(subject.Stack, stored)
	return stored, cmp.Or(err, checkHolds(checkpoint, subject.IDs))
}
