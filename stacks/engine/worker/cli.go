package worker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/blang/semver"
	"github.com/pulumi/pulumi/pkg/v3/cmd/pulumi/hints"
	"github.com/pulumi/pulumi/pkg/v3/cmd/pulumi/operations"
	"github.com/pulumi/pulumi/sdk/v3/go/common/util/cmdutil"
	"github.com/pulumi/pulumi/sdk/v3/go/common/version"
	"github.com/spf13/cobra"
)

const engineModule = "github.com/pulumi/pulumi/pkg/v3"

// engineVersion returns the release of Pulumi that this binary links.
func engineVersion() (semver.Version, error) {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range info.Deps {
			if module.Path == engineModule {
				return semver.ParseTolerant(module.Version)
			}
		}
	}
	return semver.Version{}, errors.New("the binary's build information does not list " + engineModule)
}

var commands = map[string]func(*hints.Manager) *cobra.Command{
	"preview": operations.NewPreviewCmd,
	"up":      operations.NewUpCmd,
	"refresh": operations.NewRefreshCmd,
	"destroy": operations.NewDestroyCmd,
	"import":  operations.NewImportCmd,
}

// skipped are the commands that the Automation API runs around an operation to
// fill in its result, with their empty answers. The service reads the checkpoint instead.
var skipped = map[string]string{"stack select": "", "stack output": "{}", "stack history": "[]"}

// offline keeps the engine from reaching for anything but the attached plugin.
var offline = []string{
	"PULUMI_SKIP_UPDATE_CHECK=true",
	"PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION=true",
	"PULUMI_DISABLE_REGISTRY_RESOLVE=true",
	"PULUMI_DISABLE_CI_DETECTION=true",
	"PULUMI_IGNORE_AMBIENT_PLUGINS=true",
	"PULUMI_CREDENTIAL_HELPER=none",
	// Left unset, the engine would ask D-Bus to keep the machine awake.
	"DBUS_SESSION_BUS_ADDRESS=disabled:",
	"DBUS_SYSTEM_BUS_ADDRESS=disabled:",
	// A lock names its user, and a container's may have no name.
	"USER=poolkeeper",
}

// lean leaves out work whose result nobody would read.
var lean = []string{
	"PULUMI_SKIP_CHECKPOINTS=true", // Only an operation's last checkpoint leaves this process.
	"PULUMI_DIY_BACKEND_DISABLE_CHECKPOINT_BACKUPS=true",
	"PULUMI_DIY_BACKEND_NO_LEGACY_WARNING=true",
	// A refresh then compares outputs, and does not have the provider plan a change.
	"PULUMI_ENABLE_LEGACY_REFRESH_DIFF=true",
}

// cli is an auto.PulumiCommand that runs Pulumi's own commands in this process.
// Their output goes to the process's own, which the service reads.
type cli struct {
	version semver.Version
	baseEnv []string
	// failure is the last command's error, before the Automation API wraps it.
	failure error
}

func newCLI() (*cli, error) {
	linked, err := engineVersion()
	if err != nil {
		return nil, fmt.Errorf("read the engine's version: %w", err)
	}
	version.Version = linked.String()
	cmdutil.DisableInteractive = true
	return &cli{version: linked, baseEnv: slices.Concat(os.Environ(), offline, lean)}, nil
}

// Version implements auto.PulumiCommand.
func (c *cli) Version() semver.Version { return c.version }

// Run implements auto.PulumiCommand.
func (c *cli) Run(
	ctx context.Context, workdir string, _ io.Reader, _, _ []io.Writer, env []string, args ...string,
) (string, string, int, error) {
	if answer, ok := skipped[strings.Join(args[:2], " ")]; ok {
		return answer, "", 0, nil
	}
	if args[0] == "destroy" {
		// The only place where Protect is lifted. The Automation API has no option for it.
		args = append(args, "--ignore-protect")
	}
	if c.failure = c.execute(ctx, workdir, env, args); c.failure != nil {
		return "", c.failure.Error(), 1, c.failure
	}
	return "", "", 0, nil
}

func (c *cli) execute(ctx context.Context, workdir string, env, args []string) error {
	// Nothing of one stack's command may be left for the next.
	os.Clearenv()
	if err := os.Chdir(workdir); err != nil {
		return err
	}
	if err := cmdutil.SetGlobalColorization("never"); err != nil {
		return fmt.Errorf("turn colors off: %w", err)
	}
	for _, variable := range slices.Concat(c.baseEnv, env) {
		name, value, _ := strings.Cut(variable, "=")
		if err := os.Setenv(name, value); err != nil {
			return fmt.Errorf("set %s: %w", name, err)
		}
	}
	root := &cobra.Command{Use: "pulumi", SilenceErrors: true, SilenceUsage: true}
	root.AddCommand(commands[args[0]](nil)) // without hints, which are for a terminal
	root.SetArgs(args)
	return root.ExecuteContext(ctx)
}
