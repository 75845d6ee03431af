package runner

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v7"

	"poolkeeper/programs/cloud"
	"poolkeeper/stacks/pool"
)

const (
	// lagLimit is how long a cloud may take to show a change that it has accepted, or to count its nodes.
	lagLimit = time.Minute
	// refusalLag is how long to look for a change that the provider says was refused.
	refusalLag = time.Second
	// lateCreateLag is how long to look for a create that was interrupted, while someone waits for the run to stop.
	lateCreateLag = 10 * time.Second
)

var errNotYet = errors.New("not yet")

// poll calls look, ever less often, until it reports true or fails.
func poll(ctx context.Context, look func() (done bool, err error)) error {
	pauses := &backoff.ExponentialBackOff{
		InitialInterval: 50 * time.Millisecond, Multiplier: 1.5, MaxInterval: 10 * time.Second,
	}
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		done, err := look()
		if !done && err == nil {
			return struct{}{}, errNotYet
		}
		return struct{}{}, backoff.Permanent(err)
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(0))
	return backoff.LastError(err)
}

// lag is lagLimit, or less where the run's deadline would come first and hide the reason.
func (x *execution) lag() time.Duration { return min(lagLimit, x.timeout/4) }

// await polls until nothing is in the way, and has the run say what is. After an error it goes on saying so.
func (x *execution) await(ctx context.Context, look func() (obstacle string, err error)) error {
	return poll(ctx, func() (bool, error) {
		obstacle, err := look()
		if err == nil {
			x.journal.waitFor(obstacle)
		}
		return obstacle == "", err
	})
}

// awaitCluster returns once the cluster takes changes.
func (x *execution) awaitCluster(ctx context.Context) error {
	return x.await(ctx, func() (string, error) { return x.session.ClusterBusyWith(ctx, *x.Run.Spec) })
}

// lagAfter is how long to look for a change that the provider has returned from, with that failure or none.
func (x *execution) lagAfter(failure error) time.Duration {
	if isRefusal(failure) {
		return min(x.lag(), refusalLag)
	}
	if failure != nil {
		x.journal.logf("the provider did not see the change through, so the cloud decides")
	}
	return x.lag()
}

// awaitEffect polls until shown sees a change. It reports false if the limit passes first.
func (x *execution) awaitEffect(
	ctx context.Context, limit time.Duration, shown func() (bool, error),
) (ok bool, err error) {
	start := time.Now()
	err = x.await(ctx, func() (obstacle string, err error) {
		if ok, err = shown(); ok || time.Since(start) > limit {
			return "", err
		}
		return "the cloud to show the change", err
	})
	return ok, err
}

// awaitRest returns, with the pool freshly read, once the cloud has stopped working on it. A cloud
// that claims to be at rest with the wrong number of nodes has the lag to notice.
func (x *execution) awaitRest(ctx context.Context, g *pool.Generation) error {
	worked := time.Now()
	return x.awaitStatus(ctx, g, func(status cloud.Status) bool {
		if status.Busy() {
			worked = time.Now()
		}
		return x.isSettled(status) || status.State == cloud.Failed || time.Since(worked) > x.lag()
	})
}

// awaitStatus returns once the pool has gone, or its last reading is one that reached accepts.
// It polls the cloud's API, and leaves the costlier refresh until that has the answer.
func (x *execution) awaitStatus(ctx context.Context, g *pool.Generation, reached func(cloud.Status) bool) error {
	for g.Exists() && !reached(g.Live.Status) {
		ref := g.Ref()
		err := x.await(ctx, func() (string, error) {
			status, err := x.session.Status(ctx, ref)
			if status == nil || reached(*status) {
				return "", err
			}
			return x.describe(ctx, ref, status), nil
		})
		if err != nil {
			return err
		}
		if err := x.read(ctx, g); err != nil {
			return err
		}
	}
	return nil
}

// describe says how far the cloud is with a pool, and what else it is doing.
func (x *execution) describe(ctx context.Context, ref cloud.Ref, status *cloud.Status) string {
	progress := "the cloud to show the pool"
	if status != nil {
		progress = status.String()
	}
	// This is only a remark, so an error may leave it out.
	if busyWith, _ := x.session.ClusterBusyWith(ctx, ref.Spec); busyWith != "" {
		progress += "; " + busyWith
	}
	return progress
}
