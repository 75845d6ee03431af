package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"poolkeeper/localbackend"
	"poolkeeper/stacks/engine"
	"poolkeeper/stacks/maintenance"
)

// databaseURL has no flag, since any user of the machine can read a command line.
func databaseURL() string { return os.Getenv("POOLKEEPER_DATABASE_URL") }

func migrateCommand() *cobra.Command {
	var data dataFlag
	cmd := &cobra.Command{
		Use: "migrate", Short: "Move a stopped service's records and state to the empty database at POOLKEEPER_DATABASE_URL",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return data.migrate(cmd.Context()) },
	}
	data.addTo(cmd)
	return cmd
}

func (d *dataFlag) migrate(ctx context.Context) error {
	if databaseURL() == "" {
		return errors.New("set POOLKEEPER_DATABASE_URL to the database to move to")
	}
	if d.Check() != nil && d.IsShared() {
		return fmt.Errorf("the records of %s are in PostgreSQL already", d)
	}
	move := func(key localbackend.Key) error { return maintenance.Migrate(ctx, d.DataDir, key, databaseURL()) }
	if err := d.whileStopped(move); err != nil {
		return err
	}
	fmt.Printf("Moved the records and state of %s to PostgreSQL. Give every replica POOLKEEPER_DATABASE_URL, POOLKEEPER_PASSPHRASE and "+
		"POOLKEEPER_ADMIN_TOKEN. If the last two were generated, they are in that directory's files passphrase and %s.\n",
		d, adminTokenFile)
	return nil
}

// whileStopped works on a directory that a service has used, once nothing of that service runs.
func (d *dataFlag) whileStopped(work func(localbackend.Key) error) (err error) {
	if err := d.Check(); err != nil {
		return err
	}
	release, err := d.Acquire()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, release()) }()
	key, err := d.Unlock(os.Getenv("POOLKEEPER_PASSPHRASE"))
	if err != nil {
		return err
	}
	if err := engine.EndLeftovers(d.DataDir); err != nil {
		return err
	}
	return work(key)
}
