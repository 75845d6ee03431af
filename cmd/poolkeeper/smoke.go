package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"poolkeeper/stacks"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/auth"
	"poolkeeper/stacks/config"
	"poolkeeper/stacks/smoke"
)

func smokeCommand() *cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{
		Use:   "smoke CLUSTER SPEC",
		Short: "Create a pool from a spec file, double its size and delete it, apart from any service",
		Args:  cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
			defer stop()
			signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // Losing its reader must not end it before the clean-up.
			return f.smoke(ctx, args[0], args[1])
		},
	}
	f.addClusterFlags(cmd)
	return cmd
}

// smoke works in a data directory of its own, which stays only if the pool may have.
func (f serveFlags) smoke(ctx context.Context, cluster, specPath string) (err error) {
	text, err := os.ReadFile(specPath)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "poolkeeper-smoke-")
	if err != nil {
		return err
	}
	test := smoke.New(cluster, os.Stdout)
	defer func() {
		if test.MayRemain {
			err = fmt.Errorf("%w\nthe pool %s may remain in %s: serve this config with --data %s, and delete it there",
				err, test.Pool, cluster, dir)
		} else {
			err = errors.Join(err, os.RemoveAll(dir))
		}
	}()
	if err := f.data.Set(dir); err != nil {
		return err
	}
	options, err := f.standalone([]string{cluster})
	if err != nil {
		return err
	}
	s, err := options.Config.Clusters[cluster].Program().ReadSpec(text)
	if err != nil {
		return fmt.Errorf("%s: %w", specPath, err)
	}
	if err := checkAll(ctx, options, checkLimit); err != nil {
		return err
	}
	fmt.Printf("\nTrying the pool %s, with its records in %s.\n\n", test.Pool, dir)
	return f.withIsolatedService(ctx, options, func(service *stacks.Service) error { return test.Run(ctx, service, s) })
}

// withIsolatedService runs work with a service without webhooks, chat, periodic refresh or approvals.
// Guardrails still apply.
func (f serveFlags) withIsolatedService(
	ctx context.Context, options stacks.Options, work func(*stacks.Service) error,
) (err error) {
	options.Config.Webhooks, options.Config.Chat, options.Config.ObserveEvery = nil, config.Chat{}, new(api.Duration)
	for _, cluster := range options.Config.Clusters {
		cluster.Approval = api.ApproveNever
	}
	options.AdminToken = auth.NewSecret()
	release, err := f.data.Acquire()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, release()) }()
	if options.Key, err = f.data.Unlock(""); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx) // It outlives a signal, to clean up.
	service, err := stacks.Start(ctx, options)
	if err != nil {
		return err
	}
	err = work(service)
	service.Drain(ctx)
	return errors.Join(err, service.Shutdown())
}
