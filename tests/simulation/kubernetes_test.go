package simulation

import (
	"context"
	"time"

	"poolkeeper/programs/cloud"
	"poolkeeper/programs/spec"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/config"
	"poolkeeper/stacks/driver"
	"poolkeeper/stacks/kube"
)

// kubernetesPatience stands for readyTimeout and drainTimeout.
const kubernetesPatience = 20 * time.Second

var errKubernetesDown = api.Errorf(api.KubernetesError, "Kubernetes does not answer")

// kubernetes keeps the contracts of package kube. A group's nodes are cordoned all together.
type kubernetes struct{ *process }

func (p *process) Kubernetes(*config.Cluster) (driver.Kubernetes, error) { return kubernetes{p}, nil }

func (k kubernetes) isDown() bool { return time.Now().Before(k.cloud.kubernetesDownUntil) }

func (k kubernetes) Nodes(_ context.Context, pools ...*cloud.Live) (lists [][]spec.Node, _ error) {
	defer k.lock()()
	if k.isDown() {
		return nil, errKubernetesDown
	}
	for _, pool := range pools {
		nodes := []spec.Node{}
		for _, node := range pool.Status.Nodes {
			nodes = append(nodes, spec.Node{Name: node.Name, Ready: new(true)})
		}
		lists = append(lists, nodes)
	}
	return lists, nil
}

// poll asks the cloud and then Kubernetes, until done holds for the pool's group, which may be nil.
func (k kubernetes) poll(ctx context.Context, pool kube.Pool, late error, before func() error, done func(*group) bool) error {
	for deadline := time.Now().Add(kubernetesPatience); ; {
		status, err := pool.Status(ctx)
		if err != nil {
			return err
		}
		unlock := k.lock()
		down := k.isDown()
		unlock()
		if !down && status.Size > 0 {
			if err := before(); err != nil {
				return err
			}
		}
		finished := false
		if err := k.call(ctx, func() error {
			if g := k.cloud.groups[pool.CloudName]; status.Size == 0 {
				finished = !down && done(nil)
			} else {
				finished = !down && done(g)
			}
			return nil
		}); err != nil || finished {
			return err
		}
		if time.Now().After(deadline) && down {
			return errKubernetesDown
		} else if time.Now().After(deadline) {
			return late
		}
	}
}

func (k kubernetes) AwaitReady(ctx context.Context, pool kube.Pool, want int, _ func(string)) error {
	late := api.Errorf(api.NodesNotReady, "the nodes are not Ready")
	return k.poll(ctx, pool, late, func() error { return nil }, func(g *group) bool {
		return want == 0 || g != nil && g.nodes >= want && !g.cordoned
	})
}

func (k kubernetes) Drain(ctx context.Context, job kube.Drain) error {
	return k.poll(ctx, job.Pool, api.Errorf(api.DrainBlocked, "a pod will not go"), job.Begin, func(g *group) bool {
		if g != nil && !g.cordoned {
			k.checkOwned(runOf(ctx), g, "cordoned")
			g.cordoned = true
		}
		return g == nil || !g.blocked
	})
}

func (k kubernetes) Uncordon(ctx context.Context, pool *cloud.Live) error {
	return k.call(ctx, func() error {
		if k.isDown() {
			return errKubernetesDown
		}
		if g := k.cloud.groups[pool.CloudName]; g != nil {
			g.cordoned = false
		}
		return nil
	})
}
