package programs

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"

	"poolkeeper/programs/cloud"
	"poolkeeper/programs/spec"
)

// StatusOf gives a program the cloud's own status of each pool, by ID. An entry
// is nil if there is none to give, and whoever runs the program knows why.
type StatusOf func(ids []string) []*cloud.Status

func (p *Provider) program(ctx *pulumi.Context, cluster cloud.Cluster, generation int) cloud.Program {
	program := cloud.Program{Ctx: ctx, Description: p.Description, Generation: generation, Timeout: cluster.Timeout}
	program.Plugin = p.PluginFor(cluster)
	return program
}

// Declare is the program that makes the cloud match a completed pool.
func (p *Provider) Declare(pool cloud.Pool, generation int, statusOf StatusOf) pulumi.RunFunc {
	return func(ctx *pulumi.Context) error {
		program := p.program(ctx, pool.Cluster, generation)
		resource, outputs, err := p.cloud.Declare(program, pool)
		if err != nil || ctx.DryRun() {
			return err
		}
		return p.export(program, resource, outputs, statusOf)
	}
}

// Refresh is the program of a refresh. It names the parts that are in the state
// and exports them again, since a refresh by itself leaves a stack's outputs stale.
func (p *Provider) Refresh(
	cluster cloud.Cluster, generation int, parts []cloud.Part, statusOf StatusOf,
) pulumi.RunFunc {
	return func(ctx *pulumi.Context) error {
		program := p.program(ctx, cluster, generation)
		// The state's dependencies, and so the order of deletion, come from here too.
		var needs []pulumi.Resource
		for _, part := range parts {
			if part == cloud.Main {
				continue
			}
			resource, err := program.Register(part, nil)
			if err != nil {
				return err
			}
			if outputs, err := await(program, resource.Outputs); err != nil {
				return err
			} else if outputs != nil {
				needs = append(needs, resource)
			}
		}
		if !slices.Contains(parts, cloud.Main) {
			return nil
		}
		resource, err := program.Register(cloud.Main, nil, pulumi.DependsOn(needs))
		if err != nil {
			return err
		}
		return p.export(program, resource, resource.Outputs, statusOf)
	}
}

// LocateParts is a program that reports the IDs of a pool's parts other than Main, going by name.
// It is only for a pool that OwnsParts.
func (p *Provider) LocateParts(pool cloud.Pool, report func(map[cloud.Part]string)) pulumi.RunFunc {
	return func(ctx *pulumi.Context) error {
		ids, err := p.cloud.(cloud.PartOwner).LocateParts(p.program(ctx, pool.Cluster, 0), pool)
		maps.DeleteFunc(ids, func(_ cloud.Part, id string) bool { return id == "" })
		report(ids)
		return err
	}
}

// export makes the pool's status the stack's outputs: id, currentSize, targetSize, nodes and the rest.
func (p *Provider) export(
	program cloud.Program, resource pulumi.CustomResource, outputs pulumi.MapOutput, statusOf StatusOf,
) error {
	raw, err := await(program, outputs)
	if err != nil || raw == nil {
		return err
	}
	id, err := internals.UnsafeAwaitOutput(program.Ctx.Context(), resource.ID())
	if err != nil {
		return err
	}
	status := statusOf([]string{fmt.Sprint(id.Value)})[0]
	if status == nil {
		return nil
	}
	if err := p.describeNodes(status, raw); err != nil {
		return err
	}
	for name, value := range cloud.Properties(status) {
		// The SDK drops a null, as nodes may be, unless it depends on a resource.
		program.Ctx.Export(name, resource.URN().ApplyT(func(pulumi.URN) any { return value }))
	}
	return nil
}

func (p *Provider) describeNodes(status *cloud.Status, outputs json.RawMessage) error {
	if describer, ok := p.cloud.(cloud.NodeDescriber); ok {
		return describer.DescribeNodes(status.Nodes, outputs)
	}
	return nil
}

// await returns a resource's outputs, or nil if it turned out not to exist.
// Waiting keeps our code on the program's goroutine, where a panic is an error;
// in an ApplyT it would end the process.
func await(program cloud.Program, outputs pulumi.MapOutput) (json.RawMessage, error) {
	result, err := internals.UnsafeAwaitOutput(program.Ctx.Context(), outputs)
	if values, _ := result.Value.(map[string]any); err != nil || !result.Known || len(values) == 0 {
		return nil, err
	}
	return spec.MustJSON(result.Value), nil
}
