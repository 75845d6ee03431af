package chat

import (
	"context"
	"time"

	"poolkeeper/stacks/api"
	"poolkeeper/stacks/store"
)

// reportInterval is the wait between looks for abandoned reports, and after the database has failed.
const reportInterval = 2 * time.Second

// adoptReports takes over the reports of an earlier service, and of each replica that goes.
func (b *Bots) adoptReports(ctx context.Context) {
	for ; ctx.Err() == nil; sleep(ctx, reportInterval) {
		adopted, err := b.service.AdoptChatReports(ctx)
		if err != nil {
			b.log.Error("cannot look for chat results that are still owed", "error", err)
			continue
		}
		for _, report := range adopted {
			b.spawn(func(ctx context.Context) { b.report(ctx, report) })
		}
	}
}

func sleep(ctx context.Context, length time.Duration) {
	select {
	case <-time.After(length):
	case <-ctx.Done():
	}
}

// report tells a chat when a run needs a person, and how it ends. Each step is
// stored after its post, so a restart may repeat a message and never loses one.
func (b *Bots) report(ctx context.Context, report store.ChatReport) {
	for !report.Done {
		run, update, err := b.awaitUpdate(ctx, report)
		if ctx.Err() != nil {
			return
		}
		if owed, failure := b.service.OwesChatReport(report); failure != nil {
			err = failure
		} else if !owed {
			return // Another replica has taken the report over.
		}
		switch {
		case err == nil:
			update.public = report.Public
			if !b.deliver(ctx, report.ChatOrigin, update, reportRetryLimit) && ctx.Err() != nil {
				return
			}
		case b.service.Explain(err).Code == api.NotFound:
			b.log.Warn("chat result dropped: whoever asked may no longer see the run", "door", report.Interface,
				"run", report.Run)
		default:
			sleep(ctx, reportInterval) // Explain has logged it.
			continue
		}
		report.AskedApproval = true
		if err == nil && run.Pause != nil {
			report.ToldPause = run.Pause.At
		}
		if report.Done = err != nil || run.Status.Finished(); report.Done {
			report.ReplyURL = ""
		}
		if err := b.service.UpdateChatReport(ctx, report); err != nil {
			b.log.Error("a chat message may be repeated after a restart", "run", report.Run, "error", err)
		}
	}
}

func (b *Bots) awaitUpdate(ctx context.Context, report store.ChatReport) (*api.Run, message, error) {
	caller, _ := b.service.Config().Chat.Caller(report.Interface, report.User)
	run, err := b.service.Wait(ctx, caller, report.Run, func(run *api.Run) bool {
		needsApproval := run.Status == api.RunAwaitingApproval && !report.AskedApproval
		newlyPaused := run.Pause != nil && run.Pause.At.After(report.ToldPause)
		return run.Status.Finished() || needsApproval || newlyPaused
	})
	if err != nil {
		return nil, message{}, err
	}
	// The person may have lost their rights while the run went on.
	caller, _ = b.service.Config().Chat.Caller(report.Interface, report.User)
	if _, err := b.service.Run(caller, run.ID); err != nil {
		return nil, message{}, err
	}
	if run.Kind == api.KindRefresh && run.Status == api.RunSucceeded {
		if pool, err := b.service.Pool(ctx, caller, run.Cluster, run.Pool); err == nil {
			return run, poolView(pool), nil
		}
	}
	return run, runView(run), nil
}
