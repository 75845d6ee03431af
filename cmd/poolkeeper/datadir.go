package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"poolkeeper/localbackend"
	"poolkeeper/stacks"
	"poolkeeper/stacks/auth"
)

// dataFlag is --data, made absolute.
type dataFlag struct{ localbackend.DataDir }

func (d *dataFlag) addTo(cmd *cobra.Command) {
	cobra.CheckErr(d.Set("data"))
	cmd.PersistentFlags().Var(d, "data", "the data directory")
}

func (d *dataFlag) Set(path string) error {
	absolute, err := filepath.Abs(path)
	d.DataDir = localbackend.DataDir(absolute)
	return err
}

func (d *dataFlag) String() string { return string(d.DataDir) }
func (*dataFlag) Type() string     { return "DIR" }

// addSecrets takes the passphrase and the admin token from the environment. A service
// that is alone generates and keeps those that are not there.
func (d *dataFlag) addSecrets(options *stacks.Options) (err error) {
	options.Key.Passphrase = os.Getenv("POOLKEEPER_PASSPHRASE")
	options.AdminToken = strings.TrimSpace(os.Getenv("POOLKEEPER_ADMIN_TOKEN"))
	if options.DatabaseURL != "" {
		if options.Key.Passphrase == "" || options.AdminToken == "" {
			return errors.New("with POOLKEEPER_DATABASE_URL, set POOLKEEPER_PASSPHRASE and POOLKEEPER_ADMIN_TOKEN too: all replicas need the same")
		}
		return d.UseShared()
	}
	if err := d.CheckAlone(); err != nil {
		return err
	}
	if options.Key, err = d.Unlock(options.Key.Passphrase); err == nil && options.AdminToken == "" {
		options.AdminToken, err = d.Keep(adminTokenFile, auth.NewSecret)
	}
	return err
}
