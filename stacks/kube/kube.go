// Package kube lists, awaits and drains a pool's nodes through the cluster's own API.
// Its errors are *api.Error, the cause of a context that has ended, or those of the caller's own functions.
package kube

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"golang.org/x/oauth2"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"poolkeeper/stacks/api"
	"poolkeeper/stacks/config"
)

const requestLimit = 30 * time.Second

// Waiting starts a narrated line that says what is in the way.
const Waiting = "waiting: "

// Whatever client-go would log, it also returns. The zero logger discards.
var disableKlog = sync.OnceFunc(func() { klog.SetLogger(klog.Logger{}) })

// Cluster is a connection to Kubernetes, for one goroutine.
type Cluster struct {
	config *config.Cluster
	client kubernetes.Interface
}

// Connect reads the cluster's kubeconfig and credentials as they are now.
func Connect(cluster *config.Cluster) (*Cluster, error) {
	disableKlog()
	client, err := newClient(cluster)
	if err != nil {
		return nil, api.Errorf(api.KubernetesError, "cannot use the cluster's kubeconfig: %v", err)
	}
	return &Cluster{cluster, client}, nil
}

func newClient(cluster *config.Cluster) (kubernetes.Interface, error) {
	settings, needsGoogle, err := cluster.ReadKubeconfig()
	if err != nil {
		return nil, err
	}
	// Requests go one at a time, which is throttle enough.
	settings.QPS, settings.Timeout = -1, requestLimit
	settings.UserAgent, settings.WarningHandler = "poolkeeper", rest.NoWarnings{}
	settings.Wrap(func(next http.RoundTripper) http.RoundTripper { return errorTransport{next} })
	if needsGoogle {
		tokens, err := googleTokens(cluster)
		if err != nil {
			return nil, err
		}
		settings.Wrap(func(next http.RoundTripper) http.RoundTripper { return &oauth2.Transport{Source: tokens, Base: next} })
	}
	return kubernetes.NewForConfig(settings)
}

// failure gives a request's error the form that this package returns.
func failure(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return api.Errorf(api.KubernetesError, "Kubernetes: %v", err)
}

// permanentError is an error that is not Kubernetes's, so poll does not retry it.
type permanentError struct{ error }

// poll repeats check until it finds no obstacle, and reports each new one. At the limit it
// returns what the last check found. That check is never cut short, so its result is complete.
func (c *Cluster) poll(
	ctx context.Context, limit api.Duration, narrate func(string), check func() (obstacle string, err error),
) (string, error) {
	deadline, reported := time.Now().Add(time.Duration(limit)), ""
	for pause := 100 * time.Millisecond; ; pause = min(pause*3/2, 5*time.Second) {
		obstacle, err := check()
		if stop, isFinal := errors.AsType[permanentError](err); isFinal {
			return "", stop.error
		}
		if err != nil {
			err = failure(ctx, err)
			obstacle = err.Error()
			// The credentials may have been replaced during a long wait.
			if fresh, err := newClient(c.config); err == nil {
				c.client = fresh
			}
		}
		if canceled := err != nil && ctx.Err() != nil; canceled || obstacle == "" || time.Now().After(deadline) {
			return obstacle, err
		}
		if obstacle != reported {
			narrate(Waiting + obstacle)
			reported = obstacle
		}
		select {
		case <-time.After(min(pause, time.Until(deadline))):
		case <-ctx.Done():
			return obstacle, context.Cause(ctx)
		}
	}
}
