// Command poolctl is poolkeeper's client for terminals and pipelines.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"poolkeeper/cmd/internal/version"
	"poolkeeper/cmd/poolctl/internal/ctl"
	"poolkeeper/cmd/poolctl/internal/render"
)

// The exit codes beside 0.
const (
	exitFailed         = 1
	exitChangesPending = 2
	exitStillRunning   = 3
	exitPaused         = 4
)

const about = `Manage Kubernetes node pools through poolkeeper.

POOLKEEPER_URL is the service's address, and POOLKEEPER_TOKEN your token.
A GitHub Actions job with the permission id-token: write needs no token.

Exit codes: 0 done, 1 failed, 2 a preview found changes, 3 stopped waiting for a run that carries on,
4 a run is paused until someone continues it or rolls it back. If one pool of several fails or is
left unapplied, the code is 1.`

func main() { os.Exit(run()) }

func run() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // A second signal ends poolctl at once.
	a := &app{In: os.Stdin, Out: render.Safe(os.Stdout), Progress: render.Safe(os.Stderr)}
	root := &cobra.Command{
		Use: "poolctl", Long: about, SilenceUsage: true, SilenceErrors: true, PersistentPreRunE: rejectAmbiguous,
	}
	version.AddTo(root)
	root.PersistentFlags().BoolVarP(&a.Verbose, "verbose", "v", false, "show the engine's log while waiting")
	root.PersistentFlags().Var(&a.timeout, "timeout", "stop waiting after this long, such as 30m (default: never)")
	root.AddCommand(a.readCommands()...)
	root.AddCommand(a.previewCommand(), a.applyCommand(), a.scaleCommand(), a.extendCommand(),
		a.refreshCommand(), a.importCommand(), a.deleteCommand())
	root.AddCommand(a.runCommands()...)
	root.AddCommand(a.releaseCommand(), a.tokenCommand())
	root.InitDefaultCompletionCmd()
	rejectUnknownSubcommands(root)

	err := root.ExecuteContext(ctx)
	switch {
	case err == nil:
		return 0
	case errors.Is(err, ctl.ErrChangesPending):
		return exitChangesPending
	}
	for line := range strings.Lines(err.Error()) {
		_, _ = fmt.Fprintln(a.Progress, "poolctl:", strings.TrimSuffix(line, "\n")) // there is nowhere to report this
	}
	return exitCode(err)
}

// joined is what errors.Join returns.
type joined interface {
	error
	Unwrap() []error
}

// exitCode is that of an error's most severe part, so that a running or paused run hides no failure.
func exitCode(err error) int {
	if parts, ok := errors.AsType[joined](err); ok {
		mildestFirst, worst := []int{exitStillRunning, exitPaused, exitFailed}, 0
		for _, part := range parts.Unwrap() {
			worst = max(worst, slices.Index(mildestFirst, exitCode(part)))
		}
		return mildestFirst[worst]
	}
	switch {
	case errors.Is(err, ctl.ErrPaused):
		return exitPaused
	case errors.Is(err, ctl.ErrStillRunning):
		return exitStillRunning
	}
	return exitFailed
}
