// Package smoke takes one pool through its life, to prove a cluster's set-up.
package smoke

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"poolkeeper/programs/spec"
	"poolkeeper/stacks"
	"poolkeeper/stacks/access"
	"poolkeeper/stacks/api"
)

var tester = access.Root("smoke", "smoke")

// Test is one pool's life.
type Test struct {
	Cluster, Pool string
	// MayRemain says that the pool could not be deleted.
	MayRemain bool

	out     io.Writer
	service *stacks.Service
}

// New names a pool that no one else has. A line for each step goes to out.
func New(cluster string, out io.Writer) *Test {
	return &Test{Cluster: cluster, Pool: "smoke-" + strings.ToLower(rand.Text()[:8]), out: out}
}

// Run deletes the pool however the steps before end, even if ctx does.
func (t *Test) Run(ctx context.Context, service *stacks.Service, s spec.Spec) error {
	s.DeletionPolicy, s.Schedules, t.service = spec.Delete, nil, service
	put := stacks.Submission{Action: api.ActionPut, Body: spec.MustJSON(s)}
	preview, size := put, 0
	preview.DryRun = true
	err := t.step(ctx, "preview", preview, func(run *api.Run) error {
		if run.Spec.Autoscaling != nil || run.Spec.Size == nil || *run.Spec.Size == 0 {
			return errors.New("give the spec a size of 1 or more, and no autoscaling")
		}
		size = *run.Spec.Size
		return nil
	})
	if err != nil {
		return err
	}
	err = t.exercise(ctx, put, size)
	ctx = context.WithoutCancel(ctx)
	// A create that was refused before it began leaves no record.
	if _, gone := service.Pool(ctx, tester, t.Cluster, t.Pool); gone != nil && service.Explain(gone).Code == api.NotFound {
		return err
	}
	left := t.step(ctx, "delete", stacks.Submission{Action: api.ActionDelete}, func(*api.Run) error { return nil })
	t.MayRemain = left != nil
	return errors.Join(err, left)
}

// exercise doubles the size because that is valid for any number of zones.
func (t *Test) exercise(ctx context.Context, put stacks.Submission, size int) error {
	scale := stacks.Submission{Action: api.ActionScale, Body: spec.MustJSON(api.Scale{Size: new(2 * size)})}
	for _, step := range []struct {
		name   string
		sub    stacks.Submission
		action spec.Action
		size   int
	}{
		{"create", put, spec.ActionCreate, size},
		{"same again", put, spec.ActionNone, size},
		{"resize", scale, spec.ActionUpdate, 2 * size},
		{"refresh", stacks.Submission{Action: api.ActionRefresh}, "", 2 * size},
	} {
		verify := func(run *api.Run) error { return t.expect(ctx, run, step.action, step.size) }
		if err := t.step(ctx, step.name, step.sub, verify); err != nil {
			return err
		}
	}
	return nil
}

func (t *Test) expect(ctx context.Context, run *api.Run, action spec.Action, size int) error {
	pool, err := t.service.Pool(ctx, tester, t.Cluster, t.Pool)
	switch {
	case err != nil:
		return err
	case action != "" && run.Plan.Action != action:
		return fmt.Errorf("the plan was %s instead of %s: %s", run.Plan.Action, action, spec.MustJSON(run.Plan.Changes))
	case pool.Outputs == nil:
		return errors.New("the cloud does not have the pool")
	case pool.Outputs.Error != nil:
		return pool.Outputs.Error
	case pool.Outputs.CurrentSize != size:
		return fmt.Errorf("the pool has %d nodes instead of %d", pool.Outputs.CurrentSize, size)
	case len(pool.Drift) > 0:
		return fmt.Errorf("the pool differs from its spec: %s", spec.MustJSON(pool.Drift))
	}
	return nil
}

func (t *Test) step(ctx context.Context, name string, sub stacks.Submission, verify func(*api.Run) error) error {
	began, outcome := time.Now(), "ok"
	run, err := t.submitAndWait(ctx, sub)
	if err == nil {
		err = verify(run)
	}
	if err != nil {
		outcome, err = "FAIL", fmt.Errorf("%s: %w", name, err)
	}
	// A closed terminal must not stop the clean-up.
	_, _ = fmt.Fprintf(t.out, "%-4s  %-10s  %s\n", outcome, name, time.Since(began).Round(time.Millisecond))
	return err
}

// submitAndWait returns a run that has succeeded. If ctx ends first, it cancels the run.
func (t *Test) submitAndWait(ctx context.Context, sub stacks.Submission) (*api.Run, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	sub.Cluster, sub.Pool = t.Cluster, t.Pool
	run, err := t.service.Submit(ctx, tester, sub)
	if err != nil {
		return nil, err
	}
	id, uncanceled := run.ID, context.WithoutCancel(ctx)
	defer context.AfterFunc(ctx, func() { _, _ = t.service.Cancel(uncanceled, tester, id) })() // it may have just ended
	run, err = t.service.Wait(uncanceled, tester, id, (*api.Run).Halted)
	switch {
	case err != nil:
		return nil, err
	case run.Pause != nil:
		return nil, &run.Pause.Reason
	case run.Error != nil:
		return nil, run.Error
	}
	return run, nil
}
