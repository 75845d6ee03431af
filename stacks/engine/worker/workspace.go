package worker

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	"github.com/pulumi/pulumi/sdk/v3/go/auto"
	"gocloud.dev/blob"

	"poolkeeper/localbackend"
)

// copyScheme is the kind of backend URL that leads the engine to the request's copy.
const copyScheme = "copy"

// OpenBucketURL implements blob.BucketURLOpener.
func (s *session) OpenBucketURL(context.Context, *url.URL) (*blob.Bucket, error) {
	return s.copy.Bucket, nil
}

// open gives the request a workspace and a backend of its own.
func (s *session) open(ctx context.Context, r Request) (_ auto.Stack, err error) {
	if err := s.connectRelay(r.Plugin); err != nil {
		return auto.Stack{}, err
	}
	work := filepath.Join(s.dir, "work")
	if s.copy, err = localbackend.NewCopy(ctx, r.Stack, r.Checkpoint); err == nil && s.project != r.Stack {
		err = s.writeProject(work, r.Stack)
	}
	if err != nil {
		return auto.Stack{}, err
	}
	env := map[string]string{
		"PULUMI_BACKEND_URL":       copyScheme + "://",
		"PULUMI_CONFIG_PASSPHRASE": s.key.Passphrase,
		"PULUMI_DEBUG_PROVIDERS":   fmt.Sprintf("%s:%d", r.Pool.Cluster.Provider, s.relay.address.Port),
	}
	workspace, err := auto.NewLocalWorkspace(ctx,
		auto.WorkDir(work), auto.PulumiHome(filepath.Join(s.dir, "pulumi")), auto.Pulumi(s.cli), auto.EnvVars(env))
	if err != nil {
		return auto.Stack{}, err
	}
	return auto.SelectStack(ctx, r.Stack.String(), workspace)
}

// connectRelay gives the session a relay to the plugin, unless it has one.
func (s *session) connectRelay(plugin Plugin) (err error) {
	if s.relay != nil {
		if s.relay.Plugin == plugin {
			return nil
		}
		s.relay.close()
	}
	s.relay, err = newRelay(plugin, &s.checked)
	return err
}

// writeProject names no runtime, so that no operation looks for a language plugin.
func (s *session) writeProject(work string, stack localbackend.Stack) error {
	s.project = localbackend.Stack{}
	err := errors.Join(
		os.RemoveAll(work),
		os.MkdirAll(filepath.Join(work, ".git"), 0o700), // Each command lists every folder upwards until it meets one.
		os.WriteFile(filepath.Join(work, "Pulumi.yaml"), fmt.Appendf(nil, "name: %q\n", stack.Project), 0o600),
		os.WriteFile(filepath.Join(work, "Pulumi."+stack.Name+".yaml"), fmt.Appendf(nil, "encryptionsalt: %q\n", s.key.Salt), 0o600),
	)
	if err == nil {
		s.project = stack
	}
	return err
}
