// Package config reads the operator's config file.
package config

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"poolkeeper/programs"
	"poolkeeper/programs/cloud"
	"poolkeeper/stacks/api"
)

// Config is the whole file, with defaults filled in. It is never changed once loaded.
type Config struct {
	// ObserveEvery is 0 for never.
	ObserveEvery   *api.Duration `json:"observeEvery,omitempty"`
	MaxRuns        int           `json:"maxRuns,omitempty" minimum:"1" maximum:"500"`
	MaxPreviews    int           `json:"maxPreviews,omitempty" minimum:"1" maximum:"500"`
	RunTimeout     api.Duration  `json:"runTimeout,omitempty"`
	InterruptGrace api.Duration  `json:"interruptGrace,omitempty"`
	ShutdownGrace  api.Duration  `json:"shutdownGrace,omitempty"`
	KeepRunsFor    api.Duration  `json:"keepRunsFor,omitempty"`
	RateLimit      RateLimit     `json:"rateLimit,omitzero"`
	Currency       string        `json:"currency,omitempty" maxLength:"10"`
	// PublicURL is where people reach the service, for links and redirects.
	PublicURL string              `json:"publicUrl,omitempty" pattern:"^https?://[^/?#\\s]+$" patternDescription:"a URL without a path, such as https://pools.example.com"`
	SignIn    *SignIn             `json:"signIn,omitempty"`
	Chat      Chat                `json:"chat,omitzero"`
	Pipelines []Pipeline          `json:"pipelines,omitempty"`
	Webhooks  []Webhook           `json:"webhooks,omitempty"`
	Clusters  map[string]*Cluster `json:"clusters,omitempty"`
	// Sandbox gives the sandbox's clusters a policy, to try one out.
	Sandbox map[string]Policy `json:"sandbox,omitempty"`
}

// RateLimit applies to each caller.
type RateLimit struct {
	RequestsPerSecond int `json:"requestsPerSecond,omitempty" minimum:"1"`
	RunsPerMinute     int `json:"runsPerMinute,omitempty" minimum:"1"`
}

// Cluster is an existing Kubernetes cluster that poolkeeper may put pools in.
type Cluster struct {
	Provider      string            `json:"provider"`
	ID            string            `json:"id"`
	Zones         []string          `json:"zones,omitempty"`
	Env           map[string]string `json:"env,omitempty"`
	EnvFile       string            `json:"envFile,omitempty"`
	PluginVersion string            `json:"pluginVersion,omitempty" pattern:"^[0-9]+\\.[0-9]+\\.[0-9]+$" patternDescription:"a version such as 1.53.0"`
	Autoscaler    bool              `json:"autoscaler,omitempty"`
	Policy

	Name string `json:"-"`
	// RunTimeout is the config's.
	RunTimeout time.Duration `json:"-"`
	// SandboxPlugin is the command that serves a sandbox cluster. No file can set it.
	SandboxPlugin []string `json:"-"`
}

// Policy is what may be done on a cluster.
type Policy struct {
	Kubernetes
	Concurrency     int                        `json:"concurrency,omitempty" minimum:"1" maximum:"500"`
	Approval        api.ApprovalPolicy         `json:"approval,omitempty" enum:"never,destructive,always"`
	ApprovalTimeout api.Duration               `json:"approvalTimeout,omitempty"`
	Guardrails      api.Guardrails             `json:"guardrails,omitzero"`
	Presets         map[string]json.RawMessage `json:"presets,omitempty"`
	Prices          map[string]float64         `json:"prices,omitempty"`
}

// IsSandbox reports whether the cluster exists only in the sandbox.
func (c *Cluster) IsSandbox() bool { return c.SandboxPlugin != nil }

// Program returns the cluster's provider.
func (c *Cluster) Program() *programs.Provider { return programs.For(c.Provider) }

// Cloud returns the cluster as programs see it, without credentials.
func (c *Cluster) Cloud() cloud.Cluster {
	return cloud.Cluster{
		Provider: c.Provider, ID: c.ID, Zones: c.Zones, Autoscaler: c.Autoscaler,
		PluginVersion: c.PluginVersion, Timeout: c.RunTimeout,
	}
}

// ClusterNames lists the clusters in order.
func (c *Config) ClusterNames() []string { return slices.Sorted(maps.Keys(c.Clusters)) }

func (c *Config) fillDefaults() {
	c.ObserveEvery = cmp.Or(c.ObserveEvery, new(api.Duration(5*time.Minute)))
	c.MaxRuns = cmp.Or(c.MaxRuns, 16)
	c.MaxPreviews = cmp.Or(c.MaxPreviews, 4)
	c.RunTimeout = cmp.Or(c.RunTimeout, api.Duration(2*time.Hour))
	c.InterruptGrace = cmp.Or(c.InterruptGrace, api.Duration(time.Minute))
	c.ShutdownGrace = cmp.Or(c.ShutdownGrace, api.Duration(5*time.Minute))
	c.KeepRunsFor = cmp.Or(c.KeepRunsFor, api.Duration(90*24*time.Hour))
	c.RateLimit.RequestsPerSecond = cmp.Or(c.RateLimit.RequestsPerSecond, 1000)
	c.RateLimit.RunsPerMinute = cmp.Or(c.RateLimit.RunsPerMinute, 600)
	c.Currency = cmp.Or(c.Currency, "EUR")
	for name, cluster := range c.Clusters {
		cluster.Name, cluster.RunTimeout = name, time.Duration(c.RunTimeout)
		cluster.Concurrency = cmp.Or(cluster.Concurrency, cluster.Program().Concurrency, 4)
		cluster.Approval = cmp.Or(cluster.Approval, api.ApproveNever)
		cluster.ApprovalTimeout = cmp.Or(cluster.ApprovalTimeout, api.Duration(24*time.Hour))
		if cluster.Guardrails.AdminFields == nil {
			cluster.Guardrails.AdminFields = cluster.Program().AdminFields()
		}
	}
}
