package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"poolkeeper/cmd/poolctl/internal/ctl"
)

func (a *app) readCommands() []*cobra.Command {
	list := a.command("list", "List pools", cobra.NoArgs,
		func(ctx context.Context, _ []string) error { return a.List(ctx, a.filter) })
	a.addFilterFlags(list)

	export := a.command("export [CLUSTER/POOL...]", "Write pools as a file for apply", cobra.ArbitraryArgs,
		func(ctx context.Context, args []string) (err error) {
			if len(args) > 0 && a.filter != (ctl.Filter{}) {
				return errors.New("give either pools or filters")
			}
			pools := make([]ctl.Address, len(args))
			for i, arg := range args {
				if pools[i], err = ctl.ParseAddress(arg); err != nil {
					return err
				}
			}
			return a.Export(ctx, pools, a.filter)
		})
	export.ValidArgsFunction = a.completing(a.poolNames)
	a.addFilterFlags(export)

	return []*cobra.Command{
		list, export,
		a.poolCommand("get CLUSTER/POOL", "Show a pool's spec, status, drift and timers", cobra.ExactArgs(1),
			func(ctx context.Context, pool ctl.Address, _ []string) error { return a.Get(ctx, pool) }),
		a.poolCommand("outputs CLUSTER/POOL", "Show a pool's ID, size and nodes, as its cloud last gave them",
			cobra.ExactArgs(1),
			func(ctx context.Context, pool ctl.Address, _ []string) error { return a.Outputs(ctx, pool) }),
		a.command("whoami", "Show your name and grants", cobra.NoArgs,
			func(ctx context.Context, _ []string) error { return a.WhoAmI(ctx) }),
	}
}
