package scheduler

import (
	"context"
	"fmt"
	"log/slog"

	"poolkeeper/stacks/api"
	"poolkeeper/stacks/mask"
	"poolkeeper/stacks/metrics"
	"poolkeeper/stacks/notify"
	"poolkeeper/stacks/run"
	"poolkeeper/stacks/store"
)

// Announce queues webhooks in the transaction that stores what they tell of. It skips a nil notice.
func (s *Scheduler) Announce(tx *store.Tx, notices ...*notify.Notice) error {
	c := s.Config()
	for _, notice := range notices {
		if notice == nil || len(c.Webhooks) == 0 {
			continue
		}
		data, m := &notice.Data, mask.Of(c.Clusters[notice.Data.Cluster])
		if data.Drift = m.Changes(data.Drift); data.Run != nil {
			data.Run = new(m.Run(*data.Run))
		}
		for _, delivery := range notice.Deliveries(c.Webhooks) {
			if err := s.jobs.Deliver(tx, delivery); err != nil {
				return fmt.Errorf("queue a webhook: %w", err)
			}
		}
	}
	return nil
}

// announceStatus tells a run's followers, the webhooks, the log and the metrics of its new status.
func (s *Scheduler) announceStatus(tx *store.Tx, r *run.Run) error {
	view, first := r.View(), r.Lease.Epoch == 1
	event := api.Event{At: s.Now(), Type: api.EventStatus, Status: r.Status, Error: r.Error}
	if r.Pause != nil {
		event.Error = &r.Pause.Reason
	}
	tx.AfterCommit(func() {
		metrics.CountRun(view, first)
		s.logStatus(view, event.Error)
	})
	if err := tx.AddEvents(r.ID, event); err != nil {
		return err
	}
	return s.Announce(tx, notify.OfRun(view, s.Now()))
}

var statusMessages = map[api.RunStatus]string{
	api.RunQueued: "run queued", api.RunRunning: "run started",
	api.RunAwaitingApproval: "run awaits approval", api.RunPaused: "run paused",
}

func (s *Scheduler) logStatus(r api.Run, failure *api.Error) {
	message, level := statusMessages[r.Status], slog.LevelInfo
	details := []any{
		"run", r.ID, "kind", r.Kind, "cluster", r.Cluster, "pool", r.Pool, "team", r.Team,
		"by", r.RequestedBy, "status", r.Status,
	}
	if r.Status.Finished() {
		if message = "run finished"; !r.StartedAt.IsZero() {
			details = append(details, "seconds", r.FinishedAt.Sub(r.StartedAt).Seconds())
		}
	}
	if r.Status == api.RunFailed || r.Status == api.RunPaused {
		level = slog.LevelWarn
	}
	if failure != nil {
		details = append(details, "code", failure.Code, "error", failure.Message)
	}
	s.Log.Log(context.Background(), level, message, details...)
}
