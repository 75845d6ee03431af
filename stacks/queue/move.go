package queue

import (
	"context"
	"encoding/json"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"poolkeeper/stacks/store"
)

// CopyDeliveries queues, in a transaction of another store, the deliveries that are still pending.
// Runs need no such help: they get new jobs from their records.
func CopyDeliveries(ctx context.Context, from, to *store.Store, tx *store.Tx) error {
	source, err := river.NewClient(riverDriver(from), &river.Config{})
	if err != nil {
		return err
	}
	target := &Jobs{}
	if target.client, err = river.NewClient(riverDriver(to), &river.Config{}); err != nil {
		return err
	}
	pending := river.NewJobListParams().Kinds(Delivery{}.Kind()).
		States(rivertype.JobStateAvailable, rivertype.JobStateRunning, rivertype.JobStateRetryable,
			rivertype.JobStateScheduled)
	for {
		page, err := source.JobList(ctx, pending)
		if err != nil || len(page.Jobs) == 0 {
			return err
		}
		for _, job := range page.Jobs {
			var delivery Delivery
			if err := json.Unmarshal(job.EncodedArgs, &delivery); err != nil {
				return err
			}
			if err := target.Deliver(tx, delivery); err != nil {
				return err
			}
		}
		pending = pending.After(page.LastCursor)
	}
}
