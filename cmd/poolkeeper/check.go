package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"poolkeeper/localbackend"
	"poolkeeper/stacks"
	"poolkeeper/stacks/check"
	"poolkeeper/stacks/engine"
)

const checkLimit = 3 * time.Minute

func checkCommand() *cobra.Command {
	var (
		f     serveFlags
		limit time.Duration
	)
	cmd := &cobra.Command{
		Use:   "check [CLUSTER...]",
		Short: "Test the config, and each cluster's plugin, credentials and kubeconfig, changing nothing",
		RunE: func(cmd *cobra.Command, names []string) (err error) {
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			options, err := f.standalone(names)
			if err != nil {
				return err
			}
			scratch, err := os.MkdirTemp("", "poolkeeper-check-")
			if err != nil {
				return err
			}
			defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
			options.Data = localbackend.DataDir(scratch)
			if err := linkPlugins(f.data.DataDir, options.Data); err != nil {
				return err
			}
			return checkAll(ctx, options, limit)
		},
	}
	f.data.addTo(cmd)
	f.addClusterFlags(cmd)
	cmd.Flags().DurationVar(&limit, "timeout", checkLimit, "how long each check may take")
	return cmd
}

// linkPlugins links to those that the service has downloaded. Any other is
// downloaded beside the links, so the service's directory stays as it is.
func linkPlugins(from, to localbackend.DataDir) error {
	plugins, err := os.ReadDir(from.Plugins())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("list the downloaded plugins: %w", err)
	}
	if err := os.Mkdir(to.Plugins(), 0o700); err != nil {
		return fmt.Errorf("create a temporary plugin directory: %w", err)
	}
	for _, plugin := range plugins {
		name := plugin.Name()
		if err := os.Symlink(filepath.Join(from.Plugins(), name), filepath.Join(to.Plugins(), name)); err != nil {
			return fmt.Errorf("link the plugin %s: %w", name, err)
		}
	}
	return nil
}

// checkAll prints a line for each check, and fails if any of them does.
func checkAll(ctx context.Context, options stacks.Options, limit time.Duration) error {
	names, width, failures := options.Config.ClusterNames(), 0, 0
	for _, name := range names {
		width = max(width, len(name))
	}
	say := func(cluster string, v check.Verdict) {
		outcome, text := "ok", v.Passed
		if v.Err != nil {
			outcome, text = "FAIL", strings.Join(strings.Fields(v.Err.Error()), " ")
			failures++
		}
		fmt.Printf("%-4s  %-*s  %-10s  %s\n", outcome, width, cluster, v.Subject, text)
	}
	say("-", check.Verdict{Subject: "config", Passed: "valid"})
	e, err := engine.NewDetached(options.Options)
	if err != nil {
		return err
	}
	defer e.Close()
	for _, name := range names {
		err := check.Cluster(ctx, e, options.Config.Clusters[name], limit, func(v check.Verdict) { say(name, v) })
		if err != nil {
			return fmt.Errorf("check cluster %s: %w", name, err)
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
	if failures > 0 {
		return fmt.Errorf("%d of the checks failed", failures)
	}
	return nil
}
