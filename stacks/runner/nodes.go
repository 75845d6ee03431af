package runner

import (
	"context"

	"poolkeeper/programs/cloud"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/driver"
	"poolkeeper/stacks/kube"
	"poolkeeper/stacks/pool"
	"poolkeeper/stacks/run"
)

// withKubernetes does nothing for a generation that the cloud does not have, or once the operator has
// taken the kubeconfig away, which is how a run gets past a cluster that is gone for good.
func (x *execution) withKubernetes(g *pool.Generation, work func(driver.Kubernetes) error) error {
	if !g.Exists() || x.Cluster.Kubeconfig == "" {
		return nil
	}
	kubernetes, err := x.Driver.Kubernetes(x.Cluster)
	if err != nil {
		return err
	}
	return work(kubernetes)
}

// checkKubeconfig keeps a surge from going on blind, unless it is past going back.
func (x *execution) checkKubeconfig() error {
	if x.Cluster.Kubeconfig == "" && x.Run.Work.CanRollBack(x.Pool) {
		return api.Errorf(api.KubernetesError, "cluster %s no longer has a kubeconfig, and a surge needs one", x.Cluster.Name)
	}
	return nil
}

// checkDrainable keeps a surge from creating anything unless Kubernetes lists the old pool's nodes.
func (x *execution) checkDrainable(ctx context.Context, old *pool.Generation) error {
	if err := x.checkKubeconfig(); err != nil {
		return err
	}
	return x.withKubernetes(old, func(kubernetes driver.Kubernetes) error {
		nodes, err := kubernetes.Nodes(ctx, old.Live)
		if status := old.Live.Status; err == nil && len(nodes[0]) == 0 && status.Size > 0 {
			return api.Errorf(api.ReplacementRefused, "pool %s has %d nodes and Kubernetes has none with %s, "+
				"so a surge could not drain them: have the cluster's kubeconfig and poolLabel checked",
				x.Pool.Name, status.Size, kube.SelectorOf(x.Cluster, old.CloudName, status))
		}
		return err
	})
}

func (x *execution) awaitNodes(ctx context.Context, g *pool.Generation) error {
	if err := x.checkKubeconfig(); err != nil {
		return err
	}
	return x.withKubernetes(g, func(kubernetes driver.Kubernetes) error {
		// A record from a backup may not know of a rollback that has begun to drain these nodes.
		if x.Run.Work.Steps.Touched(api.StepDrain) {
			if err := kubernetes.Uncordon(ctx, g.Live); err != nil {
				return err
			}
		}
		want := *x.Run.Work.Create.Size
		if bounds := g.Live.Spec.Autoscaling; bounds != nil {
			// The autoscaler may be taking idle nodes away already, but one has to prove that they work.
			want = min(want, max(bounds.Min, *g.Live.Spec.Size, 1))
		}
		return kubernetes.AwaitReady(ctx, x.kubePool(g), want, x.journal.narrate)
	})
}

func (x *execution) drain(ctx context.Context, step *run.Step, g *pool.Generation) error {
	return x.withKubernetes(g, func(kubernetes driver.Kubernetes) error {
		return kubernetes.Drain(ctx, kube.Drain{
			Pool: x.kubePool(g), Narrate: x.journal.narrate, MayNotHaveJoined: g == x.Pool.Next,
			Begin: func() error { return x.start(ctx, step) },
		})
	})
}

func (x *execution) uncordon(ctx context.Context, g *pool.Generation) error {
	return x.withKubernetes(g, func(kubernetes driver.Kubernetes) error { return kubernetes.Uncordon(ctx, g.Live) })
}

// kubePool has no nodes once the cloud has lost the generation.
func (x *execution) kubePool(g *pool.Generation) kube.Pool {
	return kube.Pool{CloudName: g.Live.CloudName, Status: func(ctx context.Context) (cloud.Status, error) {
		status, err := x.session.Status(ctx, g.Ref())
		if status == nil {
			return cloud.Status{}, err
		}
		status.Size = pool.CurrentSize(*status, g.Outputs)
		return *status, nil
	}}
}

// listNodes records a generation's nodes as Kubernetes has them, or why it did not say.
func (x *execution) listNodes(ctx context.Context, g *pool.Generation) {
	if nodes, err := driver.ListNodes(ctx, x.Driver, x.Cluster, g.Live); err != nil {
		g.Outputs.Error = x.Scheduler.Explain(err)
	} else if nodes != nil {
		g.SetNodes(nodes[0])
	}
}
