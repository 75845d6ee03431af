package worker

import (
	"context"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/types/known/emptypb"

	"poolkeeper/programs/spec"
)

// These are the calls that a relay does not always pass on.

func (r *relay) attach(ctx context.Context, request *pulumirpc.PluginAttach) (*emptypb.Empty, error) {
	r.settingUp.Lock()
	defer r.settingUp.Unlock()
	engine, err := dial(request.Address)
	if err != nil {
		return nil, err
	}
	if closeConn(r.engine.Swap(engine)); !r.attached {
		_, err = pulumirpc.NewResourceProviderClient(r.plugin).Attach(ctx,
			&pulumirpc.PluginAttach{Address: r.address.String()})
		r.attached = err == nil
	}
	return &emptypb.Empty{}, err
}

// checkConfig may leave a process unasked, as Pulumi's own refresh and destroy do. It drops what the
// plugin adds to the configuration: some copy their keys in from the environment, which they read
// by themselves anyway, and the engine would store those with the provider.
func (r *relay) checkConfig(ctx context.Context, request *pulumirpc.CheckRequest) (*pulumirpc.CheckResponse, error) {
	question := r.Launch + string(spec.MustJSON(request.News.AsMap()))
	if earlier, asked := r.checked.Load(question); asked {
		return earlier.(*pulumirpc.CheckResponse), nil
	}
	reply, err := pulumirpc.NewResourceProviderClient(r.plugin).CheckConfig(ctx, request)
	if err != nil {
		return nil, err
	}
	if reply.Inputs = request.News; len(reply.Failures) == 0 {
		r.checked.Store(question, reply)
	}
	return reply, nil
}

func (r *relay) configure(
	ctx context.Context, request *pulumirpc.ConfigureRequest,
) (_ *pulumirpc.ConfigureResponse, err error) {
	r.settingUp.Lock()
	defer r.settingUp.Unlock()
	settings := request.Args.AsMap()
	delete(settings, "version") // It only chooses the plugin, and a ReadResource leaves it out.
	if configuration := string(spec.MustJSON(settings)); r.configured == nil || configuration != r.configuration {
		r.configuration = configuration
		r.configured, err = pulumirpc.NewResourceProviderClient(r.plugin).Configure(ctx, request)
	}
	return r.configured, err
}

// log drops debug lines, which the engine would not show. A plugin sends dozens, and waits for each.
func (r *relay) log(ctx context.Context, line *pulumirpc.LogRequest) (*emptypb.Empty, error) {
	if line.Severity == pulumirpc.LogSeverity_DEBUG {
		return &emptypb.Empty{}, nil
	}
	return pulumirpc.NewEngineClient(r.engine.Load()).Log(ctx, line)
}
