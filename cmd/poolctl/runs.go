package main

import (
	"context"

	"github.com/spf13/cobra"

	"poolkeeper/stacks/api"
)

func (a *app) runCommands() []*cobra.Command {
	var (
		most   = number(20)
		follow bool
	)
	runs := a.command("runs", "List the latest runs", cobra.NoArgs,
		func(ctx context.Context, _ []string) error { return a.ListRuns(ctx, a.filter, int(most)) })
	a.addFilterFlags(runs)
	addFilterFlag(runs, &a.filter.Pool, "pool", "only of pools with this `NAME`")
	runs.Flags().Var(&most, "limit", "at most `N` runs")

	// offered is the status of the runs that the shell offers, or empty for any.
	onRun := func(verb, short string, offered api.RunStatus, run func(context.Context, string) error) *cobra.Command {
		cmd := a.command(verb+" RUN", short, cobra.ExactArgs(1),
			func(ctx context.Context, args []string) error { return run(ctx, args[0]) })
		cmd.ValidArgsFunction = a.completing(a.runIDs(string(offered)))
		return cmd
	}
	logs := onRun("logs", "Show the engine's log of a run", "",
		func(ctx context.Context, id string) error { return a.Logs(ctx, id, follow) })
	logs.Flags().BoolVarP(&follow, "follow", "f", false, "follow the run, and fail unless it succeeds")
	release := func(verb, short string, offered api.RunStatus) *cobra.Command {
		cmd := onRun(verb, short, offered,
			func(ctx context.Context, id string) error { return a.Release(ctx, verb, id, a.options.NoWait) })
		a.addNoWaitFlag(cmd)
		return cmd
	}

	return []*cobra.Command{
		runs, logs,
		release("approve", "Let someone else's run go ahead", api.RunAwaitingApproval),
		release("continue", "Have a paused run try again", api.RunPaused),
		onRun("rollback", "Have a paused run put the old pool back in service", api.RunPaused,
			func(ctx context.Context, id string) error { return a.End(ctx, "rollback", id) }),
		onRun("reject", "Refuse a run that waits for approval", api.RunAwaitingApproval,
			func(ctx context.Context, id string) error { return a.End(ctx, "reject", id) }),
		onRun("cancel", "Drop a waiting run, or interrupt a running one", "",
			func(ctx context.Context, id string) error { return a.End(ctx, "cancel", id) }),
	}
}
