package programs

import (
	"errors"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"poolkeeper/programs/cloud"
)

// RefreshBatch is the program of a refresh that reads many pools from one merged
// stack, where each has its index as its generation. It reports every pool that
// it could read; one that the provider takes for gone has no Main part.
func (p *Provider) RefreshBatch(
	cluster cloud.Cluster, pools []map[cloud.Part]string, statusOf StatusOf,
	report func(index int, reading cloud.Reading),
) pulumi.RunFunc {
	return func(ctx *pulumi.Context) (err error) {
		// All are registered before any is awaited, so that the engine reads them side by side.
		registered := make([]map[cloud.Part]*cloud.Registered, len(pools))
		for i, ids := range pools {
			registered[i] = map[cloud.Part]*cloud.Registered{}
			for part := range ids {
				if registered[i][part], err = p.program(ctx, cluster, i).Register(part, nil); err != nil {
					return err
				}
			}
		}
		poolIDs := make([]string, len(pools))
		for i, ids := range pools {
			poolIDs[i] = ids[cloud.Main]
		}
		statuses := statusOf(poolIDs)
		for i, ids := range pools {
			reading, failure := collect(p.program(ctx, cluster, i), ids, registered[i])
			if main, exists := reading.Parts[cloud.Main]; exists && failure == nil && statuses[i] != nil {
				failure = p.describeNodes(statuses[i], main.Outputs)
				reading.Status = *statuses[i]
			}
			if err = errors.Join(err, failure); failure == nil {
				report(i, reading)
			}
		}
		return err
	}
}

func collect(
	program cloud.Program, ids map[cloud.Part]string, parts map[cloud.Part]*cloud.Registered,
) (cloud.Reading, error) {
	reading := cloud.Reading{Parts: map[cloud.Part]cloud.Resource{}}
	for part, resource := range parts {
		outputs, err := await(program, resource.Outputs)
		if err != nil {
			return reading, err
		}
		if outputs != nil {
			reading.Parts[part] = cloud.Resource{ID: ids[part], Outputs: outputs}
		}
	}
	return reading, nil
}
