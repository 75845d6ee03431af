package stacks

import (
	"context"

	"poolkeeper/stacks/access"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/run"
	"poolkeeper/stacks/store"
)

// Runs lists the runs that the caller may see.
func (s *Service) Runs(caller access.Caller, filter store.RunFilter) (api.Page[api.Run], error) {
	page, err := s.env.DB.Runs(caller.Grants, filter)
	return show(page, caller, s.showRun), err
}

// Run returns a run. To a caller who may not see it, it does not exist.
func (s *Service) Run(caller access.Caller, id string) (*api.Run, error) {
	r, err := visibleRun(s.env.DB.Queries, caller, id)
	if err != nil {
		return nil, err
	}
	return new(s.showRun(caller, r)), nil
}

func visibleRun(q store.Queries, caller access.Caller, id string) (*run.Run, error) {
	r, err := q.Run(id)
	if err == nil && (r == nil || !caller.Has(access.Viewer, r.Team, r.Cluster)) {
		return nil, api.Errorf(api.NotFound, "there is no run %.60q", id)
	}
	return r, err
}

// Wait returns a run once until is true of it, or as it is when ctx ends.
// It fails once the caller's credential has ended.
func (s *Service) Wait(
	ctx context.Context, caller access.Caller, id string, until func(*api.Run) bool,
) (*api.Run, error) {
	changed, stop := s.env.DB.Watch(id)
	defer stop()
	tokensChanged, stopTokens := s.env.DB.Watch(store.TokenChanges)
	defer stopTokens()
	for {
		if caller.Recheck != nil {
			if err := caller.Recheck(); err != nil {
				return nil, err
			}
		}
		r, err := s.Run(caller, id)
		if err != nil || until(r) || ctx.Err() != nil {
			return r, err
		}
		select {
		case <-changed:
		case <-tokensChanged:
		case <-ctx.Done():
		}
	}
}

// Events returns the events that a run has had after a sequence number.
func (s *Service) Events(caller access.Caller, id string, after int) ([]api.Event, error) {
	r, err := visibleRun(s.env.DB.Queries, caller, id)
	if err != nil {
		return nil, err
	}
	events, err := s.env.DB.Events(id, after)
	return s.maskFor(caller, r.Cluster, r.Team).Events(events), err
}

// Follow passes on a run's events after a sequence number, in batches, until
// the run has finished or ctx ends.
func (s *Service) Follow(
	ctx context.Context, caller access.Caller, id string, after int, deliver func([]api.Event) error,
) (*api.Run, error) {
	var failed error
	// The run is read before its events, so those of a finished run are complete.
	r, err := s.Wait(ctx, caller, id, func(r *api.Run) bool {
		var events []api.Event
		if events, failed = s.env.DB.Events(id, after); len(events) > 0 && failed == nil {
			after, failed = events[len(events)-1].Seq, deliver(s.maskFor(caller, r.Cluster, r.Team).Events(events))
		}
		return failed != nil || r.Status.Finished()
	})
	if err != nil {
		return nil, err
	}
	return r, failed
}
