// Package check tests that a cluster can be reached, without changing anything.
package check

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"poolkeeper/localbackend"
	"poolkeeper/programs/cloud"
	"poolkeeper/programs/spec"
	"poolkeeper/stacks/config"
	"poolkeeper/stacks/driver"
	"poolkeeper/stacks/engine"
	"poolkeeper/stacks/kube"
)

// Verdict is the outcome of one check of a cluster.
type Verdict struct {
	// Subject is plugin, cloud or kubeconfig.
	Subject string
	// Passed says what was shown, unless Err is set.
	Passed string
	Err    error
}

// Cluster tests a cluster's plugin, credentials and kubeconfig, and gives each of
// them limit to answer. It only reads, and needs no service.
func Cluster(
	ctx context.Context, e *engine.Engine, cluster *config.Cluster, limit time.Duration, report func(Verdict),
) (err error) {
	try := func(subject string, check func(context.Context) (string, error)) bool {
		ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("no answer within %s", limit))
		defer cancel()
		passed, err := check(ctx)
		report(Verdict{subject, passed, err})
		return err == nil
	}
	var session *engine.Session
	started := try("plugin", func(ctx context.Context) (_ string, err error) {
		target := engine.Target{Stack: localbackend.Stack{Project: cluster.Name, Name: "check"},
			DryRun: true, Grace: time.Second, Log: func(string) {}}
		if session, err = (driver.Real{Engine: e}).OpenEngine(ctx, cluster, target); err != nil {
			return "", err
		}
		return checkPlugin(ctx, session, cluster)
	})
	if started {
		try("cloud", func(ctx context.Context) (string, error) { return checkCloud(ctx, session) })
	}
	if session != nil {
		err = session.Close()
	}
	if cluster.Kubeconfig != "" {
		try("kubeconfig", func(ctx context.Context) (string, error) { return checkKubeconfig(ctx, cluster) })
	}
	return err
}

func checkPlugin(ctx context.Context, session *engine.Session, cluster *config.Cluster) (string, error) {
	version, err := session.PluginVersion(ctx)
	version, pin := strings.TrimPrefix(version, "v"), cluster.Program().PluginFor(cluster.Cloud())
	switch {
	case err != nil:
		return "", err
	case cluster.IsSandbox():
		return "the sandbox's stand-in for " + pin.Name, nil
	case version != pin.Version:
		return "", fmt.Errorf("found %s %s instead of %s: fetch the plugins again, or set pluginVersion",
			pin.Name, cmp.Or(version, "without a version"), pin.Version)
	}
	return pin.Name + " " + version, nil
}

func checkCloud(ctx context.Context, session *engine.Session) (string, error) {
	if _, err := session.ClusterBusyWith(ctx, spec.Spec{}); err != nil {
		return "", err
	}
	// No pool need have this name. Asking takes the right to read pools.
	_, err := session.Status(ctx, cloud.Ref{Name: "poolkeeper-check"})
	return "the credentials work, and the cluster exists", err
}

func checkKubeconfig(ctx context.Context, cluster *config.Cluster) (string, error) {
	kubernetes, err := kube.Connect(cluster)
	if err == nil {
		_, err = kubernetes.Nodes(ctx)
	}
	return "Kubernetes lists the nodes", err
}
