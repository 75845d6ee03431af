package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"poolkeeper/programs/schema"
	"poolkeeper/stacks/api"
)

// Kubernetes is how to reach a cluster's own API.
type Kubernetes struct {
	// Kubeconfig is a path, or empty.
	Kubeconfig  string `json:"kubeconfig,omitempty"`
	KubeContext string `json:"kubeContext,omitempty"`
	// PoolLabel is a node label that holds the pool's name in the cloud. It replaces the cloud's own mark.
	PoolLabel    string       `json:"poolLabel,omitempty"`
	ReadyTimeout api.Duration `json:"readyTimeout,omitempty"`
	DrainTimeout api.Duration `json:"drainTimeout,omitempty"`
}

func (s Source) completeKubernetes(k *Kubernetes) (problems schema.Problems) {
	k.ReadyTimeout = cmp.Or(k.ReadyTimeout, api.Duration(20*time.Minute))
	k.DrainTimeout = cmp.Or(k.DrainTimeout, api.Duration(10*time.Minute))
	if k.PoolLabel != "" && len(content.IsLabelKey(k.PoolLabel)) > 0 {
		problems.Addf("poolLabel", "expected the key of a Kubernetes label, such as example.com/pool")
	}
	if k.Kubeconfig = s.expand(&problems, "kubeconfig", k.Kubeconfig); k.Kubeconfig != "" {
		k.Kubeconfig = s.resolve(k.Kubeconfig)
		if _, _, err := k.ReadKubeconfig(); err != nil {
			problems.Addf("kubeconfig", "%v", err)
		}
	}
	return problems
}

// ReadKubeconfig reads the file as it is now. If its user signs in through one of
// GKE's helpers, the result has no credentials, and needs a token from Google.
func (k Kubernetes) ReadKubeconfig() (client *rest.Config, needsGoogle bool, err error) {
	file, err := clientcmd.LoadFromFile(k.Kubeconfig)
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
		return nil, false, err
	}
	if err != nil || clientcmd.ResolveLocalPaths(file) != nil {
		// The parser's error may quote the file, and so its credentials.
		return nil, false, fmt.Errorf("%s is not a kubeconfig", k.Kubeconfig)
	}
	name := cmp.Or(k.KubeContext, file.CurrentContext)
	context := file.Contexts[name]
	if context == nil {
		return nil, false, fmt.Errorf("%s has no context %q: set kubeContext to one that it has", k.Kubeconfig, name)
	}
	user := file.AuthInfos[context.AuthInfo]
	switch {
	case user == nil || file.Clusters[context.Cluster] == nil:
		return nil, false, fmt.Errorf("%s lacks the user or the cluster of context %q", k.Kubeconfig, name)
	case usesGoogleHelper(user):
		user.Exec, user.AuthProvider, needsGoogle = nil, nil, true
	case user.Exec != nil || user.AuthProvider != nil:
		// client-go would hand it the service's environment, passphrase included.
		return nil, false, fmt.Errorf("user %q of %s signs in through a helper, and poolkeeper runs none: "+
			"give it a token, a tokenFile or a client certificate", context.AuthInfo, k.Kubeconfig)
	}
	client, err = clientcmd.NewNonInteractiveClientConfig(*file, name, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err != nil {
		return nil, false, err
	}
	// Connections are pooled by these bytes, so a new certificate gets a new one.
	err = rest.LoadTLSFiles(client)
	client.CertFile, client.KeyFile, client.CAFile = "", "", ""
	return client, needsGoogle, err
}

func usesGoogleHelper(user *clientcmdapi.AuthInfo) bool {
	return user.Exec != nil && filepath.Base(user.Exec.Command) == "gke-gcloud-auth-plugin" ||
		user.AuthProvider != nil && user.AuthProvider.Name == "gcp"
}
