// Package spec is what a user asks of a node pool, in words common to every
// cloud, and how two such requests differ. It imports no Pulumi code.
package spec

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"sync"
	"time"

	"poolkeeper/programs/schema"
)

// MaxSize is the most nodes that a pool may have.
const MaxSize = 10000

// Spec describes one node pool.
type Spec struct {
	Preset            string            `json:"preset,omitempty" doc:"A preset of the cluster, which supplies the fields that this spec leaves out."`
	Size              *int              `json:"size,omitempty" minimum:"0" maximum:"10000" doc:"Nodes in the whole pool. With autoscaling, only the starting size. Left out, an existing pool keeps the size it has."`
	MachineType       string            `json:"machineType,omitempty" minLength:"1" maxLength:"200" pattern:"^[!-~]([ -~]*[!-~])?$" patternDescription:"plain ASCII, without curly quotes, invisible characters or spaces at either end" doc:"The cloud's name for the kind of node. Required."`
	Autoscaling       *Bounds           `json:"autoscaling,omitempty" doc:"Turns autoscaling on, with bounds for the whole pool."`
	IgnoreSizeChanges bool              `json:"ignoreSizeChanges,omitempty" doc:"Lets a resize made outside poolkeeper stay. A changed size is still applied."`
	Labels            map[string]string `json:"labels,omitempty" doc:"Kubernetes node labels."`
	Taints            []Taint           `json:"taints,omitempty" doc:"Kubernetes node taints."`
	DeletionPolicy    DeletionPolicy    `json:"deletionPolicy,omitempty" enum:"delete,prevent,abandon" doc:"delete (the default); prevent, which refuses deletion and replacement; or abandon, which makes a delete forget the pool and leave it running. Left out, the pool keeps its policy."`
	RepairDrift       bool              `json:"repairDrift,omitempty" doc:"Undoes changes made outside poolkeeper, where that replaces neither the pool nor its nodes."`
	Schedules         []Schedule        `json:"schedules,omitempty" maxItems:"20" doc:"Times at which to scale the pool."`
	TTL               Duration          `json:"ttl,omitempty" doc:"How long until the pool deletes itself, such as 8h. It counts from when this value is first applied."`
	// Block is written beside the other fields, under its provider's name.
	Block Block `json:"-"`
}

// Lifetime is the ttl, or 0 if the pool is never to delete itself.
func (s Spec) Lifetime() time.Duration {
	if s.DeletionPolicy == Prevent {
		return 0
	}
	return time.Duration(s.TTL)
}

// Bounds are autoscaling limits for the whole pool.
type Bounds struct {
	Min int `json:"min" minimum:"0" maximum:"10000" doc:"Fewest nodes."`
	Max int `json:"max" minimum:"1" maximum:"10000" doc:"Most nodes."`
}

// Taint is a Kubernetes node taint.
type Taint struct {
	Key       string `json:"key" doc:"The taint's key."`
	Value     string `json:"value" required:"false" doc:"The taint's value; may be empty."`
	Effect    string `json:"effect" enum:"NoSchedule,PreferNoSchedule,NoExecute" doc:"What happens to pods that do not tolerate it."`
	TimeAdded string `json:"timeAdded,omitempty" format:"date-time" doc:"When the taint was added. Normally left to the server."`
}

// DeletionPolicy says what deleting a pool does.
type DeletionPolicy string

// The deletion policies. An empty one means Delete.
const (
	Delete  DeletionPolicy = "delete"
	Prevent DeletionPolicy = "prevent"
	Abandon DeletionPolicy = "abandon"
)

// Block holds the settings that only one provider has. Its package types them.
type Block struct {
	Provider string
	JSON     json.RawMessage
}

// NewBlock encodes a provider's settings. Empty settings give the zero Block.
func NewBlock(provider string, settings any) Block {
	encoded := MustJSON(settings)
	if string(encoded) == "{}" {
		return Block{}
	}
	return Block{Provider: provider, JSON: encoded}
}

// Settings decodes a block that has passed its provider's schema.
func Settings[T any](b Block) T { return MustDecode[T](b.JSON) }

// MustDecode decodes JSON that is known to fit T. No JSON gives the zero value.
func MustDecode[T any](encoded json.RawMessage) (value T) {
	if len(encoded) > 0 {
		if err := json.Unmarshal(encoded, &value); err != nil {
			panic(err)
		}
	}
	return value
}

// MustJSON encodes a value made only of types that always encode.
func MustJSON(value any) json.RawMessage {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return encoded
}

// SameJSON reports whether two values encode alike.
func SameJSON[T any](a, b T) bool { return bytes.Equal(MustJSON(a), MustJSON(b)) }

// common is Spec without its JSON methods.
type common Spec

// CommonSchema returns a fresh schema of the fields that every cloud shares.
func CommonSchema() *schema.Schema { return schema.Of[common]() }

var commonFields = sync.OnceValue(CommonSchema)

// MarshalJSON writes the block under its provider's name.
func (s Spec) MarshalJSON() ([]byte, error) {
	encoded, err := json.Marshal(common(s))
	if err != nil || s.Block.Provider == "" {
		return encoded, err
	}
	encoded = encoded[:len(encoded)-1]
	if len(encoded) > 1 {
		encoded = append(encoded, ',')
	}
	return fmt.Appendf(encoded, "%s:%s}", MustJSON(s.Block.Provider), s.Block.JSON), nil
}

// UnmarshalJSON takes the one name that is not a common field as the block's.
func (s *Spec) UnmarshalJSON(data []byte) error {
	*s = Spec{}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(data, &fields); err != nil {
		return err
	}
	maps.DeleteFunc(fields, func(name string, _ json.RawMessage) bool { return commonFields().Properties[name] != nil })
	if len(fields) > 1 {
		return fmt.Errorf("a spec has one provider block, found %d", len(fields))
	}
	for provider, settings := range fields {
		s.Block = NewBlock(provider, settings)
	}
	return json.Unmarshal(data, (*common)(s))
}
