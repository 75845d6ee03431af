package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"poolkeeper/cmd/poolctl/internal/ctl"
	"poolkeeper/stacks/api"
)

// addFilesFlag adds -f. Arguments are further files, so that -f pools/*.yaml works.
func (a *app) addFilesFlag(cmd *cobra.Command, files *[]string) {
	cmd.Flags().StringArrayVarP(files, "file", "f", nil,
		"a `FILE` of {cluster, name, spec} documents, or - for standard input")
	cobra.CheckErr(cmd.MarkFlagRequired("file"))
	cmd.ValidArgsFunction = nil
	a.addTeamFlag(cmd)
	cmd.Flags().StringVar(&a.options.Replace, "replace", "",
		"allow a change that replaces a pool; the `WAY` surge moves the workloads first, and recreate deletes the old pool first")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("replace",
		cobra.FixedCompletions([]string{string(api.Surge), string(api.Recreate)}, cobra.ShellCompDirectiveNoFileComp)))
	cmd.Flags().BoolVar(&a.options.Revive, "revive", false,
		"create again the pools that have expired, instead of skipping them")
}

func (a *app) addSkipDrainFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&a.options.SkipDrain, "skip-drain", false,
		"delete nodes without draining them, whatever their disruption budgets say (admins)")
}

func (a *app) previewCommand() *cobra.Command {
	var files []string
	cmd := a.command("preview -f FILE...", "Show what apply would do; exit with 2 if that is anything",
		cobra.ArbitraryArgs,
		func(ctx context.Context, more []string) error {
			return a.Preview(ctx, append(files, more...), a.options)
		}, ctl.Markdown)
	a.addFilesFlag(cmd, &files)
	return cmd
}

func (a *app) applyCommand() *cobra.Command {
	var (
		files    []string
		parallel = number(1)
	)
	cmd := a.command("apply -f FILE...", "Check every pool in the files, then create or change each", cobra.ArbitraryArgs,
		func(ctx context.Context, more []string) error {
			if parallel < 1 {
				return errors.New("--parallel must be at least 1")
			}
			return a.Apply(ctx, append(files, more...), int(parallel), a.options)
		})
	a.addFilesFlag(cmd, &files)
	a.addChangeFlags(cmd)
	cmd.Flags().Var(&parallel, "parallel", "change up to `N` pools at once")
	a.addSkipDrainFlag(cmd)
	return cmd
}

func (a *app) scaleCommand() *cobra.Command {
	var (
		least, most, by number
		life            length
		unscale         bool
		cmd             *cobra.Command
	)
	cmd = a.poolCommand("scale CLUSTER/POOL {SIZE | +N | --by N | --min N --max N | --clear}",
		"Resize a pool without editing its spec", cobra.RangeArgs(1, 2),
		func(ctx context.Context, pool ctl.Address, args []string) error {
			scale, bounded := api.Scale{For: life.duration()}, cmd.Flags().Changed("min")
			relative := cmd.Flags().Changed("by")
			switch {
			case (len(args) == 1) == (bounded || unscale || relative):
				return errors.New("give one of: a size, --by, --min and --max, or --clear")
			case relative:
				scale.By = new(int(by))
			case unscale:
				return a.Unscale(ctx, pool, a.options)
			case bounded:
				scale.Min, scale.Max = new(int(least)), new(int(most))
			default:
				size, err := strconv.Atoi(args[0])
				if err != nil {
					return fmt.Errorf("the size %q is not a whole number", args[0])
				}
				if scale.Size = &size; strings.ContainsAny(args[0], "+-") {
					scale.Size, scale.By = nil, &size
				}
			}
			return a.Scale(ctx, pool, scale, a.options)
		})
	cmd.Flags().Var(&by, "by", "add `N` nodes or, below 0, take them away")
	cmd.Flags().Var(&least, "min", "the fewest nodes that autoscaling may leave")
	cmd.Flags().Var(&most, "max", "the most nodes that autoscaling may reach")
	cmd.Flags().Var(&life, "for", "go back to the present size after this `DURATION`, such as 4h")
	cmd.Flags().BoolVar(&unscale, "clear", false, "go back to the spec now")
	cmd.MarkFlagsRequiredTogether("min", "max")
	cmd.MarkFlagsMutuallyExclusive("clear", "min", "by")
	cmd.MarkFlagsMutuallyExclusive("clear", "for")
	a.addChangeFlags(cmd)
	a.addDryRunFlag(cmd)
	return cmd
}

func (a *app) extendCommand() *cobra.Command {
	var by length
	cmd := a.poolCommand("extend CLUSTER/POOL", "Put off a pool's expiry", cobra.ExactArgs(1),
		func(ctx context.Context, pool ctl.Address, _ []string) error {
			return a.Extend(ctx, pool, by.duration())
		})
	cmd.Flags().Var(&by, "for", "the `DURATION` to add, such as 4h or 7d, instead of the pool's ttl")
	return cmd
}

func (a *app) releaseCommand() *cobra.Command {
	return a.poolCommand("release CLUSTER/POOL", "Let a pool's held timers act again (admins)", cobra.ExactArgs(1),
		func(ctx context.Context, pool ctl.Address, _ []string) error { return a.ReleaseTimers(ctx, pool) })
}

func (a *app) refreshCommand() *cobra.Command {
	cmd := a.poolCommand("refresh CLUSTER/POOL", "Read a pool from its cloud, and show its drift", cobra.ExactArgs(1),
		func(ctx context.Context, pool ctl.Address, _ []string) error { return a.Refresh(ctx, pool, a.options) })
	cmd.Flags().BoolVar(&a.options.Rebuild, "rebuild", false,
		"set a damaged checkpoint aside, and rebuild it from the cloud (admins)")
	return cmd
}

func (a *app) importCommand() *cobra.Command {
	var file string
	arguments := func(cmd *cobra.Command, args []string) error {
		if file != "" {
			return cobra.ExactArgs(0)(cmd, args)
		}
		return cobra.ExactArgs(2)(cmd, args)
	}
	cmd := a.command("import {CLUSTER/POOL ID | -f FILE}", "Adopt a pool, or every pool of a Terraform or Pulumi state",
		arguments, func(ctx context.Context, args []string) error {
			if file != "" {
				return a.ImportState(ctx, file, a.options)
			}
			pool, err := ctl.ParseAddress(args[0])
			if err != nil {
				return err
			}
			return a.Import(ctx, pool, args[1], a.options)
		})
	cmd.Flags().StringVarP(&file, "file", "f", "",
		"a `FILE` from terraform show -json or pulumi stack export, or - for standard input")
	a.addTeamFlag(cmd)
	a.addDryRunFlag(cmd)
	return cmd
}

func (a *app) deleteCommand() *cobra.Command {
	var confirmed bool
	cmd := a.poolCommand("delete CLUSTER/POOL", "Delete a pool", cobra.ExactArgs(1),
		func(ctx context.Context, pool ctl.Address, _ []string) error {
			return a.Delete(ctx, pool, confirmed, a.options)
		})
	cmd.Flags().BoolVarP(&confirmed, "yes", "y", false, "do not ask for the pool's name")
	a.addSkipDrainFlag(cmd)
	a.addChangeFlags(cmd)
	a.addDryRunFlag(cmd)
	return cmd
}
