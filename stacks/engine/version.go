package engine

import (
	"context"
	"fmt"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/types/known/emptypb"
)

// PluginVersion asks the plugin which release it is.
func (s *Session) PluginVersion(ctx context.Context) (string, error) {
	if err := s.awaitPlugin(ctx); err != nil {
		return "", err
	}
	connection, err := grpc.NewClient(fmt.Sprintf("127.0.0.1:%d", s.port),
		grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy())
	if err != nil {
		return "", err
	}
	defer closeAll(connection)
	info, err := pulumirpc.NewResourceProviderClient(connection).GetPluginInfo(ctx, &emptypb.Empty{})
	return info.GetVersion(), err
}
