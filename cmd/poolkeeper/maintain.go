package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"poolkeeper/localbackend"
	"poolkeeper/stacks"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/maintenance"
)

func backupCommand() *cobra.Command {
	var data dataFlag
	cmd := &cobra.Command{
		Use: "backup FILE", Short: "Write the records and state to a new archive, even while serving",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if databaseURL() != "" || data.IsShared() {
				return errors.New("the records and the state are in PostgreSQL: back that database up with pg_dump")
			}
			if err := maintenance.Backup(cmd.Context(), data.DataDir, args[0]); err != nil {
				return err
			}
			fmt.Printf("Wrote %s. Restoring it takes the passphrase, which it does not hold: keep that somewhere else.\n",
				args[0])
			return nil
		},
	}
	data.addTo(cmd)
	return cmd
}

func restoreCommand() *cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{
		Use:   "restore [FILE]",
		Short: "Restore a backup into an empty data directory, or take up a restored database, and compare it with the clouds",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch shared := databaseURL() != ""; {
			case shared && len(args) > 0:
				return errors.New("with POOLKEEPER_DATABASE_URL, restore the database with pg_restore, and then run this command without a file")
			case shared:
				return f.restore(cmd.Context(), "")
			case len(args) == 0:
				return errors.New("name the archive to restore")
			}
			return f.restore(cmd.Context(), args[0])
		},
	}
	f.data.addTo(cmd)
	f.addClusterFlags(cmd)
	return cmd
}

func (f serveFlags) restore(ctx context.Context, archive string) (err error) {
	options, err := f.standalone(nil)
	if err != nil {
		return err
	}
	release, err := f.data.Acquire()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, release()) }()
	options.DatabaseURL = databaseURL()
	canceled, err := f.restoreRecords(ctx, archive, &options)
	if err != nil {
		return err
	}
	fmt.Print("Reading the clouds...\n\n")
	service, err := stacks.Start(ctx, options)
	if err != nil {
		return err
	}
	findings, err := service.RefreshRestored(ctx)
	if err == nil {
		fmt.Print(maintenance.RestoreReport(canceled, findings))
	}
	service.Drain(ctx)
	return errors.Join(err, service.Shutdown())
}

// restoreRecords restores the archive or the shared database, completes options, and returns the runs that it cancels.
func (f serveFlags) restoreRecords(ctx context.Context, archive string, options *stacks.Options) ([]api.Run, error) {
	if options.DatabaseURL != "" {
		if err := f.complete(options); err != nil {
			return nil, err
		}
		return maintenance.RestoreShared(ctx, options.DatabaseURL, options.Key.Passphrase, options.Config)
	}
	canceled, err := maintenance.Restore(ctx, f.data.DataDir, archive, os.Getenv("POOLKEEPER_PASSPHRASE"), options.Config)
	if err != nil {
		return nil, err
	}
	fmt.Printf("Restored %s into %s. ", archive, f.data.DataDir)
	return canceled, f.complete(options)
}

func rekeyCommand() *cobra.Command {
	var data dataFlag
	cmd := &cobra.Command{
		Use:   "rekey",
		Short: "Change the passphrase, to POOLKEEPER_NEW_PASSPHRASE or a generated one, with the service stopped",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return data.rekey(cmd.Context()) },
	}
	data.addTo(cmd)
	return cmd
}

func (d *dataFlag) reencrypt(ctx context.Context, next string) (result localbackend.Rekeyed, err error) {
	if databaseURL() != "" {
		if next == "" {
			return result, errors.New("with POOLKEEPER_DATABASE_URL, set POOLKEEPER_NEW_PASSPHRASE too: there is nowhere to keep a generated one")
		}
		return maintenance.RekeyShared(ctx, databaseURL(), os.Getenv("POOLKEEPER_PASSPHRASE"), next)
	}
	if err := d.CheckAlone(); err != nil {
		return result, err
	}
	err = d.whileStopped(func(old localbackend.Key) error {
		result, err = d.Rekey(ctx, old, next)
		return err
	})
	return result, err
}

func (d *dataFlag) rekey(ctx context.Context) error {
	result, err := d.reencrypt(ctx, os.Getenv("POOLKEEPER_NEW_PASSPHRASE"))
	if err != nil {
		return err
	}
	for _, path := range result.Unreadable {
		fmt.Fprintf(os.Stderr, "warning: %s holds a secret that the old passphrase does not open; it is unchanged\n", path)
	}
	next := "Set POOLKEEPER_PASSPHRASE to the new passphrase"
	if result.PassphraseFile != "" {
		next = "The new passphrase is in " + result.PassphraseFile +
			". Copy it somewhere safe, and unset POOLKEEPER_PASSPHRASE"
	}
	fmt.Printf("Encrypted %d secrets again. %s before starting the service. Earlier backups still take the old passphrase.\n", result.Secrets, next)
	return nil
}
