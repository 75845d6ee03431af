package main

import (
	"fmt"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"poolkeeper/programs/schema"
	"poolkeeper/stacks"
	"poolkeeper/stacks/config"
)

// addClusterFlags adds the flags of a command that reaches the clusters without serving.
func (f *serveFlags) addClusterFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.config, "config", "", "the service's config `FILE`")
	cmd.Flags().BoolVar(&f.sandbox, "sandbox", false, "add the sandbox's clusters")
	cmd.Flags().StringVar(&f.pluginDir, "plugin-dir", "", "take the provider plugins from `DIR`, and download none")
	cmd.MarkFlagsOneRequired("config", "sandbox")
}

// standalone gives such a command's options, for the named clusters or all. They hold no secret of the service's.
func (f serveFlags) standalone(clusters []string) (options stacks.Options, err error) {
	log := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError}))
	if options, _, err = f.load(log); err != nil || len(clusters) == 0 {
		return options, err
	}
	named := map[string]*config.Cluster{}
	for _, name := range clusters {
		if named[name] = options.Config.Clusters[name]; named[name] == nil {
			return options, fmt.Errorf("the config has no cluster %q%s",
				name, schema.Suggest(name, options.Config.ClusterNames()))
		}
	}
	options.Config.Clusters = named
	return options, nil
}
