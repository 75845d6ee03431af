package driver

import (
	"context"
	"time"

	"poolkeeper/programs/cloud"
	"poolkeeper/programs/spec"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/config"
)

// listLimit bounds a list of nodes, so that a cluster that is down holds up no run for long.
const listLimit = 10 * time.Second

// ListNodes asks Kubernetes for each pool's nodes, even if ctx has ended. Without a kubeconfig it returns nothing.
func ListNodes(ctx context.Context, d Driver, cluster *config.Cluster, pools ...*cloud.Live) ([][]spec.Node, error) {
	if cluster.Kubeconfig == "" {
		return nil, nil
	}
	ctx, cancel := context.WithTimeoutCause(context.WithoutCancel(ctx), listLimit,
		api.Errorf(api.KubernetesError, "Kubernetes did not list the nodes within %s", listLimit))
	defer cancel()
	kubernetes, err := d.Kubernetes(cluster)
	if err != nil {
		return nil, err
	}
	return kubernetes.Nodes(ctx, pools...)
}
