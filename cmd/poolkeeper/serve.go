package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"poolkeeper/cmd/internal/version"
	"poolkeeper/localbackend/sandbox"
	"poolkeeper/server"
	"poolkeeper/server/chat"
	"poolkeeper/stacks"
	"poolkeeper/stacks/config"
	"poolkeeper/stacks/engine"
	"poolkeeper/stacks/scheduler"
	"poolkeeper/web"
)

// A shorter lease would be lost to ordinary delays, and a longer one would let a stalled replica
// outlast the others' statements.
const minLease, maxLease = 5 * time.Second, 50 * time.Second

type serveFlags struct {
	data                                       dataFlag
	config, listen, pluginDir, tlsCert, tlsKey string
	sandbox                                    bool
	lease                                      time.Duration
}

func serveCommand() *cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{
		Use: "serve", Short: "Run the service", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return f.serve(cmd.Context()) },
	}
	f.data.addTo(cmd)
	cmd.Flags().StringVar(&f.config, "config", "", "the config `FILE`, reread on SIGHUP")
	cmd.Flags().BoolVar(&f.sandbox, "sandbox", false, "add five make-believe clusters, one for each provider")
	cmd.Flags().StringVar(&f.listen, "listen", "127.0.0.1:8080", "the `ADDRESS` to listen on")
	cmd.Flags().StringVar(&f.pluginDir, "plugin-dir", "", "take the provider plugins from `DIR`, and download none")
	cmd.Flags().StringVar(&f.tlsCert, "tls-cert", "", "serve HTTPS with this certificate `FILE`")
	cmd.Flags().StringVar(&f.tlsKey, "tls-key", "", "the certificate's key `FILE`")
	cmd.Flags().DurationVar(&f.lease, "lease", scheduler.DefaultLease,
		"how long a replica may be silent before the others take over its runs")
	cmd.MarkFlagsOneRequired("config", "sandbox")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	return cmd
}

func (f serveFlags) serve(ctx context.Context) (err error) {
	if f.lease < minLease || f.lease > maxLease {
		return fmt.Errorf("--lease must be from %s to %s", minLease, maxLease)
	}
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGHUP, syscall.SIGTERM, os.Interrupt)
	log := slog.Default()
	options, source, err := f.load(log)
	if err != nil {
		return err
	}
	options.DatabaseURL, options.Lease = databaseURL(), f.lease
	release, err := f.data.Acquire()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, release()) }()
	if err := f.complete(&options); err != nil {
		return err
	}
	listener, err := f.listener()
	if err != nil {
		return err
	}
	service, err := stacks.Start(ctx, options)
	if err != nil {
		return errors.Join(err, listener.Close())
	}

	requests, endRequests := context.WithCancel(ctx)
	defer endRequests()
	bots, pages := chat.New(service, log), web.New(service, log)
	var background sync.WaitGroup
	background.Go(func() { bots.Run(requests) })
	httpServer := &http.Server{
		Handler:           server.New(service, version.String(), server.Interfaces{Chat: bots, Web: pages}),
		BaseContext:       func(net.Listener) context.Context { return requests },
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 20 * time.Second, IdleTimeout: 2 * time.Minute,
		MaxHeaderBytes: 32 << 10, ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- httpServer.Serve(listener) }()
	f.printGreeting(listener.Addr(), options.Config, pages, log)

	err = awaitStop(signals, failed, func() { reload(ctx, service, source, log) })
	log.Info("shutting down once the runs under way have finished; signal again to interrupt them")
	drainCtx, stop := signal.NotifyContext(ctx, syscall.SIGTERM, os.Interrupt)
	defer stop()
	service.Drain(drainCtx)
	endRequests()
	shutdownCtx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	if httpServer.Shutdown(shutdownCtx) != nil {
		err = errors.Join(err, httpServer.Close())
	}
	background.Wait()
	return errors.Join(err, service.Shutdown())
}

// load reads the config, and gives the options that every command with an engine needs.
func (f serveFlags) load(log *slog.Logger) (options stacks.Options, source config.Source, err error) {
	self, err := ownExecutable()
	if err != nil {
		return options, source, err
	}
	options.Options = engine.Options{Data: f.data.DataDir, WorkerCommand: []string{self, workerCommand}, Log: log}
	if f.pluginDir != "" {
		if options.PluginDir, err = filepath.Abs(f.pluginDir); err != nil {
			return options, source, err
		}
	}
	source = f.source(self)
	options.Config, err = source.Load()
	return options, source, err
}

// ownExecutable is a path that stays this program even if the file is upgraded meanwhile.
func ownExecutable() (string, error) {
	if runtime.GOOS == "linux" {
		return "/proc/self/exe", nil
	}
	return os.Executable()
}

func (f serveFlags) source(self string) config.Source {
	source := config.Source{Path: f.config, Lookup: os.LookupEnv, Sandbox: map[string]config.Cluster{}}
	if f.sandbox {
		for _, c := range sandbox.Clusters(f.data.Sandbox()) {
			c.Env["GOGC"] = "400" // It starts faster, and holds little.
			source.Sandbox[c.Provider] = config.Cluster{
				Provider: c.Provider, ID: c.ID, Zones: c.Zones, Env: c.Env, Autoscaler: true,
				SandboxPlugin: []string{self, sandboxPluginCommand},
			}
		}
	}
	return source
}

// complete adds the secrets and the sandbox's clock, and checks the plugin directory.
func (f serveFlags) complete(options *stacks.Options) (err error) {
	options.ClockAhead = sandbox.Clock(f.data.Sandbox()).Ahead
	if err := f.data.addSecrets(options); err != nil {
		return err
	}
	if options.PluginDir != "" {
		_, err = os.Stat(options.PluginDir)
	}
	return err
}

func (f serveFlags) listener() (net.Listener, error) {
	if f.tlsCert == "" {
		return net.Listen("tcp", f.listen)
	}
	certificate, err := tls.LoadX509KeyPair(f.tlsCert, f.tlsKey)
	if err != nil {
		return nil, fmt.Errorf("load the TLS certificate: %w", err)
	}
	return tls.Listen("tcp", f.listen,
		&tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12})
}

func awaitStop(signals <-chan os.Signal, failed <-chan error, reload func()) error {
	for {
		select {
		case err := <-failed:
			return err
		case received := <-signals:
			if received != syscall.SIGHUP {
				return nil
			}
			reload()
		}
	}
}

func reload(ctx context.Context, service *stacks.Service, source config.Source, log *slog.Logger) {
	c, err := source.Load()
	if err == nil {
		err = service.Reload(ctx, c)
	}
	if err != nil {
		log.Error("config not reloaded; the old one stays in force", "error", err)
		return
	}
	log.Info("config reloaded", "clusters", len(c.Clusters))
}
