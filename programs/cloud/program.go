package cloud

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"poolkeeper/programs/spec"
)

// Program is a running inline program for one generation of one pool.
// It is the boundary between our typed structs and Pulumi's property maps.
type Program struct {
	Ctx *pulumi.Context
	Description
	Generation int
	// Timeout is that of the cluster.
	Timeout time.Duration
}

// ResourceName is a part's name in Pulumi's state.
func ResourceName(part Part, generation int) string {
	return fmt.Sprintf("%s-%d", part, generation)
}

// PartOf is the inverse of ResourceName.
func PartOf(resourceName string) Part {
	part, _, _ := strings.Cut(resourceName, "-")
	return Part(part)
}

// Registered is a resource of any type, with all of its outputs.
type Registered struct {
	pulumi.CustomResourceState
	Outputs pulumi.MapOutput `pulumi:""`
}

// Options are the resource options of every part. Protect makes the engine
// itself refuse to replace or delete it.
func (p Program) Options(part Part, more ...pulumi.ResourceOption) []pulumi.ResourceOption {
	options := append(more, pulumi.Protect(true), pulumi.DeleteBeforeReplace(true),
		pulumi.Version(p.Plugin.Version), pulumi.PluginDownloadURL(p.Plugin.DownloadURL))
	if limit := p.Timeout.String(); p.Timeout > 0 {
		options = append(options, pulumi.Timeouts(&pulumi.CustomTimeouts{Create: limit, Update: limit, Delete: limit}))
	}
	if alias := p.Types[part].Alias; alias != "" {
		options = append(options, pulumi.Aliases([]pulumi.Alias{{Type: pulumi.String(alias)}}))
	}
	return options
}

// Register declares a part, as a generated SDK's constructor would.
func (p Program) Register(part Part, inputs pulumi.Map, more ...pulumi.ResourceOption) (*Registered, error) {
	var resource Registered
	name := ResourceName(part, p.Generation)
	return &resource, p.Ctx.RegisterResource(p.Types[part].Token, name, inputs, &resource, p.Options(part, more...)...)
}

// RegisterMain declares the pool resource and answers as Cloud.Declare does.
func (p Program) RegisterMain(inputs pulumi.Map, ignored ...string) (pulumi.CustomResource, pulumi.MapOutput, error) {
	resource, err := p.Register(Main, inputs, pulumi.IgnoreChanges(ignored))
	return resource, resource.Outputs, err
}

// Invoke calls a provider function. args and result are structs with JSON tags.
func (p Program) Invoke(token string, args, result any) error {
	var returned map[string]any
	err := p.Ctx.Invoke(token, Properties(args), &returned,
		pulumi.Version(p.Plugin.Version), pulumi.PluginDownloadURL(p.Plugin.DownloadURL))
	if err != nil {
		return err
	}
	return json.Unmarshal(spec.MustJSON(returned), result)
}

// FindID calls a look-up function and returns the ID it finds, or "" if the
// provider says that there is no such thing.
func (p Program) FindID(token string, args any) (string, error) {
	var found struct {
		ID string `json:"id"`
	}
	if err := p.Invoke(token, args, &found); err != nil && !p.Errors.NotFound.MatchString(err.Error()) {
		return "", err
	}
	return found.ID, nil
}

// Properties converts a struct with JSON tags to Pulumi properties. Going
// through JSON leaves omitted fields out, rather than sending them empty.
func Properties(value any) map[string]any {
	return spec.MustDecode[map[string]any](spec.MustJSON(value))
}

// Inputs converts a struct with JSON tags to resource inputs.
func Inputs(value any) pulumi.Map { return pulumi.ToMap(Properties(value)) }

// Decode reads a resource's outputs into their typed form.
func Decode[T any](outputs json.RawMessage) (T, error) {
	var typed T
	if err := json.Unmarshal(outputs, &typed); err != nil {
		return typed, fmt.Errorf("read the provider's outputs: %w", err)
	}
	return typed, nil
}

// Current returns the outputs that Observe has already decoded once, or the
// zero T for a pool that does not exist yet.
func Current[T any](pool Pool) (outputs T) {
	if pool.Live == nil {
		return outputs
	}
	return spec.MustDecode[T](pool.Live.Parts[Main].Outputs)
}
