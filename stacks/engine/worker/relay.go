package worker

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"strings"
	"sync"
	"sync/atomic"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/types/known/emptypb"
)

// window is fixed, since gRPC would otherwise follow each call with a ping to measure the network.
const window = 1 << 20

// Plugin is the provider process that serves a request.
type Plugin struct {
	// ID is unique to the process, and Launch is shared by those with the same command and environment.
	ID, Launch string
	Port, PID  int
}

// relay stands between one plugin process and the engines of a run's commands. Each engine sets
// its plugin up from the start; through the relay, the plugin is set up once and sees one engine.
type relay struct {
	Plugin
	address *net.TCPAddr
	server  *grpc.Server
	plugin  *grpc.ClientConn
	engine  atomic.Pointer[grpc.ClientConn]
	// checked holds CheckConfig's answers by launch and configuration. It outlives the relay.
	checked *sync.Map

	settingUp sync.Mutex
	attached  bool
	// configured is the plugin's answer to configuration, the last that it accepted.
	configured    *pulumirpc.ConfigureResponse
	configuration string
}

func newRelay(plugin Plugin, checked *sync.Map) (_ *relay, err error) {
	r := &relay{Plugin: plugin, checked: checked}
	if r.plugin, err = dial(fmt.Sprint("127.0.0.1:", plugin.Port)); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, errors.Join(err, r.plugin.Close())
	}
	r.plugin.Connect() // while the engine starts
	r.address = listener.Addr().(*net.TCPAddr)
	r.server = grpc.NewServer(grpc.UnknownServiceHandler(r.handle), grpc.MaxRecvMsgSize(math.MaxInt32),
		grpc.NumStreamWorkers(2), grpc.StaticStreamWindowSize(window), grpc.StaticConnWindowSize(window))
	go func() { _ = r.server.Serve(listener) }() // until close
	return r, nil
}

// close also keeps whatever the plugin still says out of the next run's log.
func (r *relay) close() {
	r.server.Stop()
	closeConn(r.plugin)
	closeConn(r.engine.Load())
}

// dial connects when the first call is made.
func dial(address string) (*grpc.ClientConn, error) {
	return grpc.NewClient("passthrough:///"+address, grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithStaticStreamWindowSize(window), grpc.WithStaticConnWindowSize(window),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32)))
}

func closeConn(conn *grpc.ClientConn) {
	if conn != nil {
		_ = conn.Close() // fails only if it is closed already
	}
}

func (r *relay) handle(_ any, stream grpc.ServerStream) error {
	method, _ := grpc.MethodFromServerStream(stream)
	to := r.plugin
	if strings.HasPrefix(method, "/"+pulumirpc.Engine_ServiceDesc.ServiceName+"/") {
		if to = r.engine.Load(); to == nil {
			return errors.New("no engine has attached yet")
		}
	}
	switch method {
	case pulumirpc.ResourceProvider_Attach_FullMethodName:
		return respond(stream, r.attach)
	case pulumirpc.ResourceProvider_CheckConfig_FullMethodName:
		return respond(stream, r.checkConfig)
	case pulumirpc.ResourceProvider_Configure_FullMethodName:
		return respond(stream, r.configure)
	case pulumirpc.Engine_Log_FullMethodName:
		return respond(stream, r.log)
	}
	// An Empty keeps the fields that it does not know, so it carries any message unread.
	return respond(stream, func(ctx context.Context, request *emptypb.Empty) (*emptypb.Empty, error) {
		reply := &emptypb.Empty{}
		return reply, to.Invoke(ctx, method, request, reply)
	})
}

func respond[Request, Reply any](stream grpc.ServerStream, call func(context.Context, *Request) (*Reply, error)) error {
	var request Request
	if err := stream.RecvMsg(&request); err != nil {
		return err
	}
	reply, err := call(stream.Context(), &request)
	if err != nil {
		return err
	}
	return stream.SendMsg(reply)
}
