package simulation

import (
	"context"
	"errors"
	"maps"
	"path"
	"time"

	"poolkeeper/localbackend"
	"poolkeeper/programs/cloud"
	"poolkeeper/programs/spec"
	"poolkeeper/stacks/config"
	"poolkeeper/stacks/driver"
	"poolkeeper/stacks/engine"
)

// latency is how long each call takes, which is what gives crashes and outside edits a moment to fall into.
const latency = time.Second

var errDead = errors.New("the process has been killed")

// stack is Pulumi's state of one pool, by generation.
type stack map[int]cloud.Reading

// session does to the model what engine.Session does to a stack and its cloud.
type session struct {
	*process
	target   engine.Target
	stack    stack
	excluded int
}

func (p *process) Open(_ context.Context, _ *config.Cluster, target engine.Target) (driver.Session, error) {
	defer p.lock()()
	s := &session{process: p, target: target, stack: stack{}}
	maps.Copy(s.stack, p.stacks[target.Stack.Name])
	return s, nil
}

func (p *process) RemoveStack(_ context.Context, target engine.Target) error {
	defer p.lock()()
	if !p.dead {
		delete(p.stacks, target.Stack.Name)
	}
	return nil
}

// call lets the latency pass, and then does one thing at one instant.
func (p *process) call(ctx context.Context, do func() error) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(latency):
	}
	defer p.lock()()
	if p.dead {
		return errDead
	}
	return do()
}

func (s *session) read(ctx context.Context, do func() error) error {
	return s.call(ctx, func() error {
		if f := s.cloud.readFault; time.Now().Before(f.until) {
			return &engine.Error{Kind: f.kind, Message: "the cloud does not answer"}
		}
		return do()
	})
}

// write meets any fault that is waiting. A provider that crashes records nothing.
func (s *session) write(ctx context.Context, do func() error) error {
	return s.call(ctx, func() error {
		f := s.cloud.writeFault
		if s.cloud.writeFault = nil; f == nil {
			return do()
		}
		if f.taken {
			before := maps.Clone(s.stack)
			if err := do(); err != nil {
				return err
			}
			if f.kind != engine.Unconfirmed {
				s.stack = before
			}
			if f.kind == engine.Refused { // A provider that calls it refused has at least seen the group.
				for _, g := range s.cloud.groups {
					g.createdAt = g.createdAt.Add(-s.cloud.blind)
				}
			}
		}
		return &engine.Error{Kind: f.kind, Message: "the write failed"}
	})
}

// save is the check-in that follows each operation, however that has ended.
func (s *session) save() {
	defer s.lock()()
	if !s.dead && !s.target.DryRun {
		s.stacks[s.target.Stack.Name] = maps.Clone(s.stack)
	}
}

func (s *session) Exclude(generation int)   { s.excluded = generation }
func (s *session) Close() error             { return nil }
func (s *session) SetAside(time.Time) error { return s.Forget() }

func (s *session) Forget() error {
	s.stack = stack{}
	s.save()
	return nil
}

// held returns the one generation that operations can see, or 0.
func (s *session) held() (generation int, id string) {
	for n, reading := range s.stack {
		if n != s.excluded {
			if generation != 0 {
				s.violate("the stack of %s holds generations %d and %d at once", s.target.Stack.Name, generation, n)
			}
			generation, id = n, reading.Parts[cloud.Main].ID
		}
	}
	return generation, id
}

func (s *session) State() (cloud.Reading, error) {
	n, _ := s.held()
	return s.stack[n], nil
}

func (s *session) CheckHolds(ids engine.IDs) error {
	if n, id := s.held(); n != 0 && ids[cloud.Main] != "" && ids[cloud.Main] != id {
		return localbackend.ErrDamaged
	}
	return nil
}

func (s *session) Refresh(ctx context.Context, _ cloud.Pool, generation int) (reading cloud.Reading, err error) {
	n, id := s.held()
	if n == 0 {
		return reading, nil
	} else if n != generation {
		return reading, localbackend.ErrDamaged
	}
	defer s.save()
	err = s.read(ctx, func() error {
		if delete(s.stack, n); s.cloud.visible(path.Base(id)) != nil {
			reading = s.cloud.visible(path.Base(id)).reading()
			s.stack[n] = reading
		}
		return nil
	})
	return reading, err
}

func (s *session) RefreshBatch(ctx context.Context, items []*engine.BatchItem) error {
	return s.read(ctx, func() error {
		for _, item := range items {
			if item.Reading = new(cloud.Reading); s.cloud.visible(path.Base(item.IDs[cloud.Main])) != nil {
				*item.Reading = s.cloud.visible(path.Base(item.IDs[cloud.Main])).reading()
			}
		}
		return nil
	})
}

func (s *session) Import(ctx context.Context, pool cloud.Pool, ids engine.IDs, generation int) (cloud.Reading, error) {
	if n, _ := s.held(); n == 0 && ids[cloud.Main] != "" {
		err := s.read(ctx, func() error {
			g := s.cloud.visible(path.Base(ids[cloud.Main]))
			if g == nil {
				return &engine.Error{Kind: engine.NotFound, Message: "no such group"}
			}
			s.stack[generation] = g.reading()
			return nil
		})
		if s.save(); err != nil {
			return cloud.Reading{}, err
		}
	}
	return s.Refresh(ctx, pool, generation)
}

func (s *session) Preview(context.Context, cloud.Pool, int) error { return nil }

func (s *session) Up(ctx context.Context, pool cloud.Pool, generation int) (reading cloud.Reading, err error) {
	defer s.save()
	n, id := s.held()
	var g *group
	err = s.write(ctx, func() error {
		switch g = s.cloud.groups[pool.CloudName]; {
		case n != 0 && (n != generation || path.Base(id) != pool.CloudName):
			return &engine.Error{Kind: engine.Protected, Message: "the stack holds another group"}
		case n == 0 && g != nil:
			return &engine.Error{Kind: engine.NameTaken, Message: "the group exists already"}
		case n == 0:
			g = s.cloud.add(pool.CloudName, pool.Spec.MachineType, pool.Marked(pool.Spec.Labels), *pool.Spec.Size)
			s.checkCreate(runOf(ctx), g)
		case g == nil || g.deleting:
			return &engine.Error{Kind: engine.NotFound, Message: "no such group"}
		case g.plan != pool.Spec.MachineType:
			return &engine.Error{Kind: engine.Protected, Message: "this would replace the group"}
		case g.target != *pool.Spec.Size:
			s.checkResize(runOf(ctx), g, *pool.Spec.Size)
			s.cloud.resize(g, *pool.Spec.Size)
		}
		s.stack[generation] = g.reading()
		return nil
	})
	// UpCloud's provider waits for the group to be running, and goes on waiting once it has failed.
	for done := false; err == nil && !done; {
		err = s.call(ctx, func() error {
			if s.cloud.visible(g.name) != g {
				return &engine.Error{Kind: engine.Unconfirmed, Message: "the cloud does not show the group"}
			}
			reading, done = g.reading(), s.cloud.providerReturnsEarly || g.restsAt.IsZero() && !g.failed
			return nil
		})
	}
	return reading, err
}

func (s *session) Destroy(ctx context.Context) error {
	defer s.save()
	n, id := s.held()
	return s.write(ctx, func() error {
		g := s.cloud.groups[path.Base(id)]
		if g == nil {
			return &engine.Error{Kind: engine.NotFound, Message: "no such group"}
		}
		s.checkDelete(runOf(ctx), g)
		g.deleting, g.restsAt = true, time.Now().Add(s.cloud.lag)
		delete(s.stack, n)
		return nil
	})
}

func (s *session) Status(ctx context.Context, ref cloud.Ref) (status *cloud.Status, err error) {
	if ref.ID != "" {
		ref.Name = path.Base(ref.ID)
	}
	err = s.read(ctx, func() error {
		if g := s.cloud.visible(ref.Name); g != nil {
			status = new(g.status())
		}
		return nil
	})
	return status, err
}

func (s *session) Find(ctx context.Context, pool cloud.Pool, id string) (engine.IDs, error) {
	status, err := s.Status(ctx, cloud.Ref{ID: id, Name: pool.CloudName})
	if status == nil {
		return engine.IDs{}, err
	}
	return engine.IDs{cloud.Main: status.ID}, nil
}

func (*session) ClusterBusyWith(context.Context, spec.Spec) (string, error) { return "", nil }
func (*session) Unreported(context.Context, string) ([]string, error)       { return nil, nil }
