package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"poolkeeper/cmd/poolctl/internal/client"
	"poolkeeper/cmd/poolctl/internal/ctl"
	"poolkeeper/cmd/poolctl/internal/render"
)

const completionTimeout = 2 * time.Second

// app holds the flags that several commands share.
type app struct {
	ctl.Session
	timeout limit
	filter  ctl.Filter
	options ctl.Options
}

// command wires up a command that calls the service. It writes text, JSON and any further formats.
func (a *app) command(
	use, short string, args cobra.PositionalArgs, run func(context.Context, []string) error, formats ...string,
) *cobra.Command {
	formats = append([]string{ctl.Text, ctl.JSON}, formats...)
	cmd := &cobra.Command{Use: use, Short: short, ValidArgsFunction: cobra.NoFileCompletions}
	cmd.Args = func(cmd *cobra.Command, given []string) error {
		if err := args(cmd, given); err != nil {
			return fmt.Errorf("%w\nusage: %s", err, cmd.UseLine())
		}
		return nil
	}
	cmd.RunE = func(cmd *cobra.Command, given []string) (err error) {
		if a.Format = strings.ToLower(a.Format); !slices.Contains(formats, a.Format) {
			return fmt.Errorf("-o takes one of: %s", strings.Join(formats, ", "))
		}
		if a.Client, err = client.New(os.Getenv, func(err error) { a.Tellf("trying again: %v", err) }); err != nil {
			return err
		}
		ctx := cmd.Context()
		if timeout := time.Duration(a.timeout); timeout > 0 {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeoutCause(ctx, timeout, fmt.Errorf("the --timeout of %s ran out", timeout))
			defer cancel()
		}
		return run(ctx, given)
	}
	cmd.Flags().StringVarP(&a.Format, "output", "o", ctl.Text, "the `FORMAT`: "+strings.Join(formats, ", "))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("output",
		cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp)))
	return cmd
}

// poolCommand is a command whose first argument is CLUSTER/POOL. run gets the others.
func (a *app) poolCommand(
	use, short string, args cobra.PositionalArgs, run func(context.Context, ctl.Address, []string) error,
) *cobra.Command {
	cmd := a.command(use, short, args, func(ctx context.Context, given []string) error {
		pool, err := ctl.ParseAddress(given[0])
		if err != nil {
			return err
		}
		return run(ctx, pool, given[1:])
	})
	cmd.ValidArgsFunction = a.completing(a.poolNames)
	return cmd
}

func (a *app) addFilterFlags(cmd *cobra.Command) {
	addFilterFlag(cmd, &a.filter.Cluster, "cluster", "only on this `CLUSTER`")
	addFilterFlag(cmd, &a.filter.Team, "team", "only of this `TEAM`")
	addFilterFlag(cmd, &a.filter.Status, "status", "only with this `STATUS`")
}

func (a *app) addChangeFlags(cmd *cobra.Command) {
	a.addNoWaitFlag(cmd)
	cmd.Flags().BoolVar(&a.options.AllowControlPlaneLoss, "allow-control-plane-loss", false,
		"allow etcd or control-plane nodes to be taken away")
}

func (a *app) addNoWaitFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&a.options.NoWait, "no-wait", false, "return once the service has accepted the run")
}

func (a *app) addDryRunFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&a.options.DryRun, "dry-run", false, "show what would happen, and change nothing")
}

func (a *app) addTeamFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&a.options.Team, "team", "", "the `TEAM` that owns the pools, if you have more than one")
}

// completing completes a first argument from the service. Any failure just offers nothing.
func (a *app) completing(list func(context.Context) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, _ string) (words []string, _ cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
		defer cancel()
		var err error
		if a.Client, err = client.New(os.Getenv, func(error) { cancel() }); err == nil && len(args) == 0 {
			words = list(ctx)
		}
		for i, word := range words {
			words[i] = render.Line(word)
		}
		return words, cobra.ShellCompDirectiveNoFileComp
	}
}

func (a *app) poolNames(ctx context.Context) (names []string) {
	pools, _ := a.Pools(ctx, ctl.Filter{})
	for _, pool := range pools {
		names = append(names, pool.Cluster+"/"+pool.Name)
	}
	return names
}

func (a *app) runIDs(status string) func(context.Context) []string {
	return func(ctx context.Context) (ids []string) {
		runs, _ := a.Runs(ctx, ctl.Filter{Status: status}, 50)
		for _, run := range runs {
			ids = append(ids, run.ID)
		}
		return ids
	}
}
