package worker

import (
	"context"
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
	if err := os.RemoveAll(work); err != nil {
		return fmt.Errorf("clear the workspace: %w", err)
	}
	// Each command lists every folder upwards until it meets a .git.
	if err := os.MkdirAll(filepath.Join(work, ".git"), 0o700); err != nil {
		return fmt.Errorf("create the workspace: %w", err)
	}
	for name, text := range map[string]string{
		"Pulumi.yaml":                    fmt.Sprintf("name: %q\n", stack.Project),
		"Pulumi." + stack.Name + ".yaml": fmt.Sprintf("encryptionsalt: %q\n", s.key.Salt),
	} {
		if err := os.WriteFile(filepath.Join(work, name), []byte(text), 0o600); err != nil {
			return fmt.Errorf("write the project: %w", err)
		}
	}
	s.project = stack
	return nil
}
