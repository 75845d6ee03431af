package main

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"poolkeeper/programs"
	"poolkeeper/programs/cloud"
	"poolkeeper/stacks/config"
	"poolkeeper/stacks/engine"
)

var platforms = []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64"}

func pluginsCommand() *cobra.Command {
	var configPath, platform string
	fetch := &cobra.Command{
		Use: "fetch DIR", Short: "Download the pinned plugins into a directory, for --plugin-dir", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if !slices.Contains(platforms, platform) {
				return fmt.Errorf("--platform takes one of: %s", strings.Join(platforms, ", "))
			}
			plugins, err := pluginsOf(configPath)
			if err != nil {
				return err
			}
			return fetchPlugins(cmd.Context(), plugins, platform, args[0])
		},
	}
	fetch.Flags().StringVar(&configPath, "config", "",
		"only those that the clusters in this `FILE` use (default: every provider's)")
	fetch.Flags().StringVar(&platform, "platform", runtime.GOOS+"/"+runtime.GOARCH,
		"the `OS/ARCH` that they are to run on")
	root := &cobra.Command{Use: "plugins", Short: "Manage the provider plugins"}
	root.AddCommand(fetch)
	return root
}

// pluginsOf lists the plugins that a config uses or, without one, every pin.
func pluginsOf(configPath string) (plugins []cloud.Plugin, _ error) {
	if configPath == "" {
		for _, name := range programs.Names() {
			plugins = append(plugins, programs.For(name).Plugin)
		}
		return plugins, nil
	}
	c, err := config.Source{Path: configPath, Lookup: os.LookupEnv}.Load()
	if err != nil {
		return nil, err
	}
	for _, name := range c.ClusterNames() {
		plugin := c.Clusters[name].Program().PluginFor(c.Clusters[name].Cloud())
		if i := slices.IndexFunc(plugins, func(p cloud.Plugin) bool { return p.Name == plugin.Name }); i < 0 {
			plugins = append(plugins, plugin)
		} else if plugins[i].Version != plugin.Version {
			return nil, fmt.Errorf("the clusters use both %s %s and %s, and a plugin directory holds one version of each",
				plugin.Name, plugins[i].Version, plugin.Version)
		}
	}
	return plugins, nil
}

func fetchPlugins(ctx context.Context, plugins []cloud.Plugin, platform, dir string) error {
	syscall.Umask(0o022) // Plugins are no secret, and the service may run as someone else.
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	goos, goarch, _ := strings.Cut(platform, "/")
	for _, plugin := range plugins {
		if err := (engine.Release{Plugin: plugin, OS: goos, Arch: goarch}).Fetch(ctx, dir, dir); err != nil {
			return fmt.Errorf("fetch %s %s: %w", plugin.Name, plugin.Version, err)
		}
		fmt.Printf("Fetched %s %s for %s.\n", plugin.Name, plugin.Version, platform)
	}
	return nil
}
