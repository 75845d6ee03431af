package worker

import (
	"context"
	"errors"
	"net"
	"strings"
	"sync"
	"testing"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/structpb"
)

// peer is a plugin and an engine that note what reaches them.
type peer struct {
	pulumirpc.UnimplementedResourceProviderServer
	pulumirpc.UnimplementedEngineServer
	address *net.TCPAddr

	mu    sync.Mutex
	heard []string
	host  string
}

func startPeer(t *testing.T) *peer {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	p, server := &peer{address: listener.Addr().(*net.TCPAddr)}, grpc.NewServer()
	pulumirpc.RegisterResourceProviderServer(server, p)
	pulumirpc.RegisterEngineServer(server, p)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return p
}

func (p *peer) hear(what string, config *structpb.Struct) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.heard = append(p.heard, what); config.GetFields()["region"].GetStringValue() == "nowhere" {
		return status.Error(codes.InvalidArgument, "no such region")
	}
	return nil
}

// expect compares what was heard since its last call.
func (p *peer) expect(t *testing.T, want string) {
	t.Helper()
	p.mu.Lock()
	defer p.mu.Unlock()
	if got := strings.Join(p.heard, " "); got != want {
		t.Errorf("heard %q, want %q", got, want)
	}
	p.heard = nil
}

func (p *peer) Attach(_ context.Context, r *pulumirpc.PluginAttach) (*emptypb.Empty, error) {
	p.host = r.Address
	return &emptypb.Empty{}, p.hear("attach", nil)
}

func (p *peer) CheckConfig(_ context.Context, r *pulumirpc.CheckRequest) (*pulumirpc.CheckResponse, error) {
	return &pulumirpc.CheckResponse{Inputs: r.News}, p.hear("check", r.News)
}

func (p *peer) Configure(_ context.Context, r *pulumirpc.ConfigureRequest) (*pulumirpc.ConfigureResponse, error) {
	return &pulumirpc.ConfigureResponse{SupportsPreview: true}, p.hear("configure", r.Args)
}

func (p *peer) Read(_ context.Context, r *pulumirpc.ReadRequest) (*pulumirpc.ReadResponse, error) {
	return &pulumirpc.ReadResponse{Id: r.Id}, p.hear("read", r.Inputs)
}

func (p *peer) Log(_ context.Context, r *pulumirpc.LogRequest) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, p.hear(r.Message, nil)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func connect(t *testing.T, address string) *grpc.ClientConn {
	conn, err := dial(address)
	check(t, err)
	t.Cleanup(func() { closeConn(conn) })
	return conn
}

func startRelay(t *testing.T, launch string, checked *sync.Map) (*relay, *peer) {
	plugin := startPeer(t)
	r, err := newRelay(Plugin{Launch: launch, Port: plugin.address.Port}, checked)
	check(t, err)
	t.Cleanup(r.close)
	return r, plugin
}

// command does what a new engine does, and returns it with the errors that it got.
func command(t *testing.T, r *relay, region string) (*peer, error) {
	ctx, engine := t.Context(), startPeer(t)
	client := pulumirpc.NewResourceProviderClient(connect(t, r.address.String()))
	config, err := structpb.NewStruct(map[string]any{"region": region})
	check(t, err)
	_, err = client.Attach(ctx, &pulumirpc.PluginAttach{Address: engine.address.String()})
	check(t, err)
	checked, checkErr := client.CheckConfig(ctx, &pulumirpc.CheckRequest{News: config})
	configured, configureErr := client.Configure(ctx, &pulumirpc.ConfigureRequest{Args: config})
	read, readErr := client.Read(ctx, &pulumirpc.ReadRequest{Id: "web", Inputs: config})
	err = errors.Join(checkErr, configureErr, readErr)
	if err == nil && (checked.Inputs.AsMap()["region"] != region || !configured.SupportsPreview || read.Id != "web") {
		t.Errorf("the engine got %v, %v and %v", checked, configured, read)
	}
	return engine, err
}

func TestAPluginIsSetUpOnlyForWhatIsNew(t *testing.T) {
	var (
		checked sync.Map
		r       *relay
		plugin  *peer
	)
	for _, step := range []struct{ newProcessOf, region, heard string }{
		{"paris", "fr-par", "attach check configure read"},
		{"", "fr-par", "read"},
		{"", "nl-ams", "check configure read"},
		{"", "nowhere", "check configure read"},
		{"", "nowhere", "check configure read"},
		{"", "nl-ams", "configure read"},
		{"paris", "fr-par", "attach configure read"},
		{"paris, with a rotated key", "fr-par", "attach check configure read"},
	} {
		if step.newProcessOf != "" {
			r, plugin = startRelay(t, step.newProcessOf, &checked)
		}
		_, err := command(t, r, step.region)
		if plugin.expect(t, step.heard); step.region != "nowhere" {
			check(t, err)
		} else if refusals := strings.Count(err.Error(),
			"code = InvalidArgument desc = no such region"); refusals != 3 {
			t.Errorf("got %v, want the plugin's refusal of all three calls", err)
		}
	}
}

func TestAPluginsWarningsReachOnlyTheCurrentCommand(t *testing.T) {
	r, plugin := startRelay(t, "paris", &sync.Map{})
	first, err := command(t, r, "fr-par")
	check(t, err)
	plugin.expect(t, "attach check configure read")
	host := pulumirpc.NewEngineClient(connect(t, plugin.host))
	say := func(severity pulumirpc.LogSeverity, message string) error {
		_, err := host.Log(t.Context(), &pulumirpc.LogRequest{Severity: severity, Message: message})
		return err
	}
	check(t, errors.Join(say(pulumirpc.LogSeverity_DEBUG, "noise"), say(pulumirpc.LogSeverity_WARNING, "one")))
	second, err := command(t, r, "fr-par")
	check(t, errors.Join(err, say(pulumirpc.LogSeverity_WARNING, "two")))
	if r.close(); say(pulumirpc.LogSeverity_WARNING, "late") == nil {
		t.Error("a closed relay took a line")
	}
	first.expect(t, "one")
	second.expect(t, "two")
}
