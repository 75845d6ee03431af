// Package cloud is the contract between poolkeeper and the package of each cloud.
package cloud

import (
	"encoding/json"
	"regexp"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"poolkeeper/programs/schema"
	"poolkeeper/programs/spec"
)

// Cloud knows one provider's node pool resource.
type Cloud interface {
	Describe() Description

	// CheckCluster validates a cluster's entry in the config file.
	CheckCluster(Cluster) schema.Problems
	// Complete returns the pool's spec with defaults filled in and values spelled
	// as Observe spells them, and whatever the cloud would reject later.
	Complete(Pool) (spec.Spec, schema.Problems)
	// Observe turns the resources' outputs back into a spec.
	Observe(Cluster, Reading) (Live, error)

	// Declare registers the resources of a completed pool. Where a cloud cannot get there
	// in one step, it declares the next one, and is called again with the result as Pool.Live.
	Declare(Program, Pool) (pulumi.CustomResource, pulumi.MapOutput, error)
	// Connect returns a client of the cloud's own API. It sends nothing yet.
	Connect(Cluster, *Connection) (Client, error)
}

// PartOwner is a Cloud whose pools can have parts other than Main.
type PartOwner interface {
	OwnsParts(spec.Spec) bool
	// LocateParts gives the IDs of those that exist, going by name.
	LocateParts(Program, Pool) (map[Part]string, error)
}

// NodeDescriber is a Cloud whose provider knows more about a pool's nodes than its client does.
type NodeDescriber interface {
	DescribeNodes(nodes []spec.Node, outputs json.RawMessage) error
}

// Deriver is a Cloud whose observed spec holds something that a user may not write.
type Deriver interface {
	Derive(observed spec.Spec) spec.Spec
}

// Description is the facts about a cloud that need no code.
type Description struct {
	Title  string
	Plugin Plugin
	Types  map[Part]Type
	// Block is the schema of the provider's block in a spec.
	Block *schema.Schema
	// Rules cover the common fields and the block.
	Rules spec.Rules
	// Refused explains, by path, the common fields that this cloud lacks and
	// upstream's names for what lives elsewhere here.
	Refused map[string]string
	// OwnBounds are the fields of the block that give autoscaling bounds another way.
	OwnBounds []string
	// ID matches a pool's ID, and IDFormat describes it.
	ID       *regexp.Regexp
	IDFormat string
	// IDReuse is set on a cloud whose IDs are made of names, so that a later pool can have a deleted one's.
	IDReuse *IDReuse
	Errors  ErrorPatterns
	// NodeLabels are the labels in which the cloud gives a node its pool's name, if it has any.
	NodeLabels []string
	Waits      Waits
	// Concurrency is how many changes a cluster takes at once; 0 means the default.
	Concurrency int
}

// Plugin is a pinned release of a Pulumi provider.
type Plugin struct {
	Name        string
	Version     string
	DownloadURL string
	// Env is set for the plugin unless the cluster sets the same name.
	Env map[string]string
}

// Type is a Pulumi resource type, with the former token that upstream's SDK aliases.
type Type struct{ Token, Alias string }

// Part names one of the resources that make up a pool.
type Part string

// Main is the node pool resource itself.
const Main Part = "pool"

// Cluster is an existing Kubernetes cluster, without its credentials.
type Cluster struct {
	Provider      string
	ID            string
	Zones         []string
	Autoscaler    bool
	PluginVersion string
	// Timeout is how long the provider may wait for a change. 0 leaves it its own limits.
	Timeout time.Duration
}

// Pool is a node pool as it should be.
type Pool struct {
	Cluster   Cluster
	CloudName string
	// DefaultZones are the cluster's zones on the day the pool was created.
	DefaultZones []string
	Spec         spec.Spec
	// Mark is the value of MarkKey that the pool is created with. It is empty until a create has been decided on.
	Mark string
	// Live is nil until the pool exists.
	Live *Live
}

// Resource is one resource's state.
type Resource struct {
	ID      string          `json:"id"`
	Outputs json.RawMessage `json:"outputs"`
}

// Reading is what the engine found in the cloud.
type Reading struct {
	Parts map[Part]Resource `json:"parts"`
	// Status comes from the cloud's own API. Its key is the one in stored records.
	Status Status `json:"census"`
}

// Live is a node pool as it is.
type Live struct {
	Reading
	CloudName string    `json:"cloudName"`
	ClusterID string    `json:"clusterId"`
	Spec      spec.Spec `json:"spec"`
	// Mark is the value of the pool's MarkKey, if it has one. Spec leaves it out, so it is never drift.
	Mark string `json:"mark,omitempty"`
}

// UUID is a pattern for the IDs that most clouds use.
const UUID = `[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`

// IDs returns the ID of each part that was found.
func (r Reading) IDs() map[Part]string {
	ids := map[Part]string{}
	for part, resource := range r.Parts {
		ids[part] = resource.ID
	}
	return ids
}
