package stacks

import (
	"context"
	"errors"
	"slices"
	"time"

	"poolkeeper/localbackend"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/config"
	"poolkeeper/stacks/engine"
	"poolkeeper/stacks/store"
)

const (
	// sweepBatch is how many pools one engine run reads. Its cost grows faster than that number.
	sweepBatch = 50
	// sweepPatience is how many engine runs in a row may read nothing before the cloud counts as down.
	sweepPatience = 12
	// sweepLimit bounds the reading of one batch.
	sweepLimit = 5 * time.Minute
)

// survey gives each pool a reading or an error.
func (s *Service) survey(ctx context.Context, cluster *config.Cluster, pools []store.Pool) []*engine.BatchItem {
	ctx, cancel := context.WithTimeoutCause(ctx, sweepLimit, api.Errorf(api.DeadlineExceeded, "the cloud did not answer within %s", sweepLimit))
	defer cancel()
	subjects := make([]*engine.BatchItem, len(pools))
	for i, pool := range pools {
		stack := localbackend.Stack{Project: pool.Cluster, Name: pool.Name}
		subjects[i] = &engine.BatchItem{Stack: stack, IDs: pool.Current.IDs, Spec: pool.Current.Spec}
	}
	session, err := s.openSession(ctx, cluster, engine.Target{
		Stack: localbackend.Stack{Project: cluster.Name, Name: "survey"}, DryRun: true, Background: true,
		Grace: time.Second, Log: func(string) {},
	})
	if err == nil {
		fruitless := 0
		err = isolate(ctx, session, subjects, &fruitless)
		err = errors.Join(err, session.Close())
	}
	for _, subject := range unread(subjects) {
		subject.Err = err
	}
	return subjects
}

func unread(subjects []*engine.BatchItem) []*engine.BatchItem {
	return slices.DeleteFunc(slices.Clone(subjects), func(s *engine.BatchItem) bool { return s.Reading != nil || s.Err != nil })
}

// isolate halves a batch that fails, until the error is one pool's own. An error
// that it returns is the cloud's or the engine's, and stands for all that are unread.
func isolate(ctx context.Context, session *engine.Session, subjects []*engine.BatchItem, fruitless *int) error {
	if len(subjects) == 0 {
		return nil
	}
	err := session.RefreshBatch(ctx, subjects)
	left := unread(subjects)
	if *fruitless++; len(left) < len(subjects) {
		*fruitless = 0
	}
	switch {
	case err == nil || ctx.Err() != nil || engine.IsKind(err, engine.Crashed) || *fruitless == sweepPatience:
		return err
	case len(subjects) == 1 && len(left) == 1:
		left[0].Err = err
		return nil
	}
	if err := isolate(ctx, session, left[:len(left)/2], fruitless); err != nil {
		return err
	}
	return isolate(ctx, session, left[len(left)/2:], fruitless)
}
