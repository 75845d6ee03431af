package worker

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/auto"
	"github.com/pulumi/pulumi/sdk/v3/go/auto/optdestroy"
	"github.com/pulumi/pulumi/sdk/v3/go/auto/optimport"
	"github.com/pulumi/pulumi/sdk/v3/go/auto/optpreview"
	"github.com/pulumi/pulumi/sdk/v3/go/auto/optrefresh"
	"github.com/pulumi/pulumi/sdk/v3/go/auto/optup"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"poolkeeper/localbackend"
	"poolkeeper/programs"
	"poolkeeper/programs/cloud"
	"poolkeeper/programs/spec"
)

// BatchParallelism is how many resources a RefreshBatch reads at once.
const BatchParallelism = 8

// session is what a worker keeps between requests.
type session struct {
	dir   string
	key   localbackend.Key
	cli   *cli
	relay *relay
	// checked is what every relay remembers.
	checked     sync.Map
	interrupted context.Context
	answers     chan []*cloud.Status
	copy        localbackend.Copy
	// project is the stack whose files the workspace has.
	project localbackend.Stack
}

func (s *session) serve(r Request) (reply Reply) {
	// Never canceled: that would abandon a create in flight. Runs are stopped by SIGINT.
	ctx := context.Background()
	s.cli.failure = nil
	stack, err := s.open(ctx, r)
	if err == nil {
		err = s.operate(ctx, stack, r, &reply)
		if r.Keep {
			var unread error
			reply.Update, unread = s.copy.Outcome(ctx)
			err = errors.Join(err, unread)
		}
	}
	if err == nil {
		return reply
	}
	if s.cli.failure != nil {
		err = s.cli.failure
	}
	reply.Error, reply.Cause = err.Error(), causeOf(err)
	return reply
}

func (s *session) operate(ctx context.Context, stack auto.Stack, r Request, reply *Reply) (err error) {
	provider := programs.For(r.Pool.Cluster.Provider)
	run := func(program pulumi.RunFunc) { stack.Workspace().SetProgram(s.unlessInterrupted(program)) }
	switch r.Op {
	case Preview:
		run(provider.Declare(r.Pool, r.Generation, s.statusOf))
		_, err = stack.Preview(ctx, optpreview.SuppressOutputs(), optpreview.Exclude(r.Excluded))
	case Up:
		run(provider.Declare(r.Pool, r.Generation, s.statusOf))
		_, err = stack.Up(ctx, optup.SuppressOutputs(), optup.Exclude(r.Excluded))
	case Refresh:
		run(provider.Refresh(r.Pool.Cluster, r.Generation, slices.Sorted(maps.Keys(r.IDs)), s.statusOf))
		_, err = stack.Refresh(ctx, optrefresh.RunProgram(true), optrefresh.ClearPendingCreates(),
			optrefresh.SuppressOutputs(), optrefresh.Exclude(r.Excluded))
	case Destroy:
		_, err = stack.Destroy(ctx, optdestroy.Exclude(r.Excluded))
	case Import:
		_, err = stack.ImportResources(ctx, optimport.GenerateCode(false), optimport.Resources(imports(provider, r)))
	case Locate:
		run(provider.LocateParts(r.Pool, func(ids map[cloud.Part]string) { reply.IDs = ids }))
		_, err = stack.Preview(ctx)
	case RefreshBatch:
		reply.Readings = map[int]cloud.Reading{}
		run(provider.RefreshBatch(r.Pool.Cluster, r.Pools, s.statusOf, func(i int, reading cloud.Reading) {
			reply.Readings[i] = reading
		}))
		// Not a preview, in which the SDK hides the outputs of a resource that has a null among them.
		_, err = stack.Refresh(ctx, optrefresh.RunProgram(true), optrefresh.Parallel(BatchParallelism))
	default:
		err = fmt.Errorf("unknown operation %q", r.Op)
	}
	return err
}

// statusOf is a programs.StatusOf that asks the service.
func (s *session) statusOf(ids []string) []*cloud.Status {
	fmt.Printf("\n%s%s\n", Question, spec.MustJSON(ids))
	return <-s.answers
}

// unlessInterrupted catches an interrupt that came before the engine listened for it.
func (s *session) unlessInterrupted(program pulumi.RunFunc) pulumi.RunFunc {
	return func(ctx *pulumi.Context) error {
		if s.interrupted.Err() != nil {
			return errors.New("interrupted")
		}
		return program(ctx)
	}
}

func imports(provider *programs.Provider, r Request) []*optimport.ImportResource {
	plugin := provider.PluginFor(r.Pool.Cluster)
	var resources []*optimport.ImportResource
	for part, id := range r.IDs {
		resources = append(resources, &optimport.ImportResource{
			ID: id, Type: provider.Types[part].Token, Name: cloud.ResourceName(part, r.Generation),
			Version: plugin.Version, PluginDownloadURL: plugin.DownloadURL,
		})
	}
	return resources
}
