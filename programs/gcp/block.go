package gcp

import (
	"cmp"
	"math"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"github.com/pulumi/pulumi-gcp/sdk/v8/go/gcp/container"

	"poolkeeper/programs/schema"
)

// block is the gcp block of a spec. The SDK's types have no JSON tags, but
// encoding/json matches their field names, so a block decodes into it. It is
// never encoded: what is sent is the validated document.
type block struct {
	Autoscaling         *container.NodePoolAutoscaling        `pulumi:"autoscaling"`
	MaintenancePolicies []maintenancePolicy                   `pulumi:"maintenancePolicies"`
	Management          *container.NodePoolManagement         `pulumi:"management"`
	MaxPodsPerNode      *int                                  `pulumi:"maxPodsPerNode"`
	NetworkConfig       *container.NodePoolNetworkConfig      `pulumi:"networkConfig"`
	NodeConfig          *container.NodePoolNodeConfig         `pulumi:"nodeConfig"`
	NodeDrainConfigs    []nodeDrainConfig                     `pulumi:"nodeDrainConfigs"`
	NodeLocations       []string                              `pulumi:"nodeLocations"`
	PlacementPolicy     *container.NodePoolPlacementPolicy    `pulumi:"placementPolicy"`
	QueuedProvisioning  *container.NodePoolQueuedProvisioning `pulumi:"queuedProvisioning"`
	UpgradeSettings     *container.NodePoolUpgradeSettings    `pulumi:"upgradeSettings"`
	Version             *string                               `pulumi:"version"`
}

// The pinned plugin has these two; the SDK is older.
type (
	nodeDrainConfig struct {
		GraceTerminationDuration         *string `pulumi:"graceTerminationDuration"`
		PdbTimeoutDuration               *string `pulumi:"pdbTimeoutDuration"`
		RespectPdbDuringNodePoolDeletion *bool   `pulumi:"respectPdbDuringNodePoolDeletion"`
	}
	maintenancePolicy struct {
		ExclusionUntilEndOfSupports []struct {
			Enabled *bool `pulumi:"enabled"`
		} `pulumi:"exclusionUntilEndOfSupports"`
	}
)

var blockSchema = sync.OnceValue(newBlockSchema)

func newBlockSchema() *schema.Schema {
	s := schemaOf(reflect.TypeFor[block]())
	for _, path := range commonPaths {
		parent, name, _ := strings.Cut(path, ".")
		delete(s.Properties[parent].Properties, name)
	}
	addProperties(s, schema.Of[additions]())
	// Optional in the pinned plugin.
	schema.At(s, "nodeConfig.sandboxConfig").Required = nil
	schema.At(s, "nodeConfig.kubeletConfig").Required = nil
	schema.At(s, "upgradeSettings.blueGreenSettings").Required = nil
	// GKE needs no type beside a policy's name.
	schema.At(s, "placementPolicy").Required = nil
	schema.At(s, "nodeConfig.diskSizeGb").Minimum = new(10.0)
	schema.At(s, "maxPodsPerNode").Minimum = new(8.0)
	schema.At(s, rollout+".batchNodeCount").Minimum = new(1.0)
	share := schema.At(s, rollout+".batchPercentage")
	share.Minimum, share.Maximum = new(0.01), new(1.0)
	version := schema.At(s, "version")
	version.Pattern = `^[0-9]+\.[0-9]+\.[0-9]+-gke\.[0-9]+$`
	version.PatternDescription = "a full version such as 1.33.4-gke.1134000"
	schema.Walk(s, func(path string, property *schema.Schema) {
		property.Description = cmp.Or(fields[path].doc, details[path], property.Description,
			commonDetails[path[strings.LastIndex(path, ".")+1:]])
		if values, listed := enums[path]; listed {
			property.Enum = values
		}
		if property.Type == huma.TypeInteger && property.Maximum == nil {
			property.Maximum = new(float64(math.MaxInt32))
		}
		if strings.HasSuffix(path, "Duration") {
			// GKE answers in this form, so no other would ever compare equal.
			property.Pattern, property.PatternDescription = `^(0|[1-9][0-9]*)s$`, "whole seconds, such as 600s"
		}
		property.PrecomputeMessages()
	})
	s.PrecomputeMessages()
	return s
}

// addProperties gives s, at every depth, the properties that only more has.
func addProperties(s, more *schema.Schema) {
	for name, property := range more.Properties {
		if own := s.Properties[name]; own != nil {
			addProperties(own, property)
		} else {
			s.Properties[name] = property
		}
	}
}

// schemaOf derives a schema from pulumi tags. The SDK makes optional fields
// pointers, lists or maps.
func schemaOf(t reflect.Type) *schema.Schema {
	switch t.Kind() {
	case reflect.Pointer:
		return schemaOf(t.Elem())
	case reflect.Slice:
		return &schema.Schema{Type: huma.TypeArray, Items: schemaOf(t.Elem())}
	case reflect.Map:
		return &schema.Schema{Type: huma.TypeObject, AdditionalProperties: schemaOf(t.Elem())}
	case reflect.Struct:
		s := &schema.Schema{Type: huma.TypeObject, Properties: map[string]*schema.Schema{}, AdditionalProperties: false}
		for field := range t.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("pulumi"), ",")
			s.Properties[name] = schemaOf(field.Type)
			if !slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Slice, reflect.Map}, field.Type.Kind()) {
				s.Required = append(s.Required, name)
			}
		}
		return s
	case reflect.Bool:
		return &schema.Schema{Type: huma.TypeBoolean}
	case reflect.Int:
		return &schema.Schema{Type: huma.TypeInteger, Minimum: new(0.0)}
	case reflect.Float64:
		return &schema.Schema{Type: huma.TypeNumber, Minimum: new(0.0)}
	default:
		return &schema.Schema{Type: huma.TypeString}
	}
}
