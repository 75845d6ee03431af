package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"poolkeeper/localbackend"
	"poolkeeper/programs/cloud"
	"poolkeeper/stacks/engine/worker"
)

// IDs are the cloud's IDs of a pool's parts.
type IDs = map[cloud.Part]string

// read returns the stack without the resources of generation s.excluded, and their URNs.
func (s *Session) read() (checkpoint *localbackend.Checkpoint, excluded []string, err error) {
	if checkpoint, err = localbackend.Parse(s.Stack, s.checkpoint); checkpoint != nil {
		checkpoint.Resources = slices.DeleteFunc(checkpoint.Resources, func(r localbackend.Resource) bool {
			beside := r.Name == cloud.ResourceName(cloud.PartOf(r.Name), s.excluded)
			if beside {
				excluded = append(excluded, r.URN)
			}
			return beside
		})
	}
	return checkpoint, excluded, err
}

// State returns what the stack holds, without asking the cloud.
func (s *Session) State() (cloud.Reading, error) {
	checkpoint, _, err := s.read()
	if err != nil || checkpoint == nil {
		return cloud.Reading{}, err
	}
	return readingOf(checkpoint)
}

func readingOf(checkpoint *localbackend.Checkpoint) (cloud.Reading, error) {
	reading := cloud.Reading{Parts: map[cloud.Part]cloud.Resource{}}
	for _, resource := range checkpoint.Resources {
		reading.Parts[cloud.PartOf(resource.Name)] = cloud.Resource{ID: resource.ID, Outputs: resource.Outputs}
	}
	if checkpoint.Outputs != nil {
		if err := json.Unmarshal(checkpoint.Outputs, &reading.Status); err != nil {
			return reading, fmt.Errorf("%w: %w", localbackend.ErrDamaged, err)
		}
	}
	return reading, nil
}

// CheckHolds returns localbackend.ErrDamaged if the stack holds a pool with another ID, such as an earlier
// pool of the same name.
func (s *Session) CheckHolds(ids IDs) error {
	checkpoint, _, err := s.read()
	if err != nil {
		return err
	}
	return checkHolds(checkpoint, ids)
}

func checkHolds(checkpoint *localbackend.Checkpoint, ids IDs) error {
	if checkpoint == nil || ids[cloud.Main] == "" {
		return nil
	}
	for _, resource := range checkpoint.Resources {
		if cloud.PartOf(resource.Name) == cloud.Main && resource.ID != ids[cloud.Main] {
			return fmt.Errorf("%w: it holds %s, and the pool is %s",
				localbackend.ErrDamaged, resource.ID, ids[cloud.Main])
		}
	}
	return nil
}

// changeAndRead runs a program that exports the pool's status, and returns the stack as that leaves it.
func (s *Session) changeAndRead(ctx context.Context, request worker.Request) (cloud.Reading, error) {
	var statusErr error
	err := s.change(ctx, request, func(ids []string) []*cloud.Status {
		var status *cloud.Status
		status, statusErr = s.confirm(ctx, cloud.Ref{ID: ids[0], Spec: request.Pool.Spec})
		return []*cloud.Status{status}
	})
	if err != nil {
		return cloud.Reading{}, err
	}
	if statusErr != nil {
		return cloud.Reading{}, statusErr
	}
	return s.State()
}

// Refresh reads the stack's resources from the cloud. One that the provider
// takes for gone is dropped from the stack, as are operations left pending.
func (s *Session) Refresh(ctx context.Context, pool cloud.Pool, generation int) (cloud.Reading, error) {
	checkpoint, _, err := s.read()
	if err != nil || checkpoint == nil {
		return cloud.Reading{}, err
	}
	for _, resource := range checkpoint.Resources {
		if resource.Name != cloud.ResourceName(cloud.PartOf(resource.Name), generation) {
			return cloud.Reading{}, fmt.Errorf("%w: it holds %s, and the pool is at generation %d",
				localbackend.ErrDamaged, resource.Name, generation)
		}
	}
	state, err := readingOf(checkpoint)
	if err != nil || len(state.Parts) == 0 && !checkpoint.Pending {
		return state, err
	}
	return s.changeAndRead(ctx, worker.Request{
		Op: worker.Refresh, Pool: pool, Generation: generation, IDs: state.IDs(),
	})
}

// Up makes the cloud match a completed pool.
func (s *Session) Up(ctx context.Context, pool cloud.Pool, generation int) (cloud.Reading, error) {
	return s.changeAndRead(ctx, worker.Request{Op: worker.Up, Pool: pool, Generation: generation})
}

// Preview has the engine and the provider check what Up would do. A pool that is
// to be created is checked against an empty stack, whatever ours still holds.
func (s *Session) Preview(ctx context.Context, pool cloud.Pool, generation int) (err error) {
	request := worker.Request{Op: worker.Preview, Pool: pool, Generation: generation}
	if pool.Live != nil {
		if _, request.Excluded, err = s.read(); err != nil {
			return err
		}
		request.Checkpoint = s.checkpoint
	}
	_, err = s.call(ctx, request, nil)
	return err
}

// Destroy deletes the stack's resources from the cloud.
func (s *Session) Destroy(ctx context.Context) error {
	return s.change(ctx, worker.Request{Op: worker.Destroy}, nil)
}

// Import adds existing resources to the stack. It writes nothing to the cloud.
func (s *Session) Import(ctx context.Context, pool cloud.Pool, ids IDs, generation int) (cloud.Reading, error) {
	state, err := s.State()
	if err != nil {
		return state, err
	}
	ids = maps.Clone(ids)
	maps.DeleteFunc(ids, func(part cloud.Part, _ string) bool { return state.Parts[part].ID != "" })
	if len(ids) > 0 {
		if err := s.change(ctx, worker.Request{Op: worker.Import, IDs: ids, Generation: generation}, nil); err != nil {
			return state, err
		}
	}
	return s.Refresh(ctx, pool, generation)
}

// Find asks the cloud for a pool by ID or, if id is empty, for its parts by name. It returns
// those that exist. Unlike a refresh, it fails if the cloud refuses to say.
func (s *Session) Find(ctx context.Context, pool cloud.Pool, id string) (IDs, error) {
	found := IDs{}
	status, err := s.Status(ctx, cloud.Ref{ID: id, Name: pool.CloudName, Spec: pool.Spec})
	if status != nil {
		found[cloud.Main] = status.ID
	}
	if err != nil || id != "" || !s.provider.OwnsParts(pool.Spec) {
		return found, err
	}
	reply, err := s.call(ctx, worker.Request{Op: worker.Locate, Pool: pool}, nil)
	maps.Copy(found, reply.IDs)
	return found, err
}
