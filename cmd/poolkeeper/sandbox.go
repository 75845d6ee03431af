package main

import (
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"poolkeeper/localbackend/sandbox"
	"poolkeeper/programs/spec"
)

// sandboxCommand is the sandbox clouds' console: it changes them behind the service's back.
func sandboxCommand() *cobra.Command {
	var data dataFlag
	root := &cobra.Command{Use: "sandbox", Short: "Change a sandbox cloud from outside poolkeeper"}
	data.addTo(root)
	add := func(use, short string, arguments int, run func(cloud *sandbox.Cloud, args []string) error) *cobra.Command {
		cmd := &cobra.Command{Use: use, Short: short, Args: cobra.ExactArgs(arguments),
			RunE: func(_ *cobra.Command, args []string) error {
				cloud, err := sandbox.Open(data.Sandbox(), args[0])
				if err != nil {
					return err
				}
				return run(cloud, args[1:])
			}}
		root.AddCommand(cmd)
		return cmd
	}
	add("list CLOUD", "List the pools that the cloud has", 1, func(cloud *sandbox.Cloud, _ []string) error {
		pools, err := cloud.Pools()
		for _, pool := range pools {
			fmt.Printf("%s\t%d\t%s\n", pool.Name, pool.Size, pool.ID)
		}
		return err
	})
	add("resize CLOUD POOL SIZE", "Resize a pool", 3, func(cloud *sandbox.Cloud, args []string) error {
		size, err := strconv.Atoi(args[1])
		if err != nil {
			return fmt.Errorf("the size %q is not a whole number", args[1])
		}
		return cloud.Resize(args[0], size)
	})
	add("remove CLOUD POOL", "Delete a pool", 2,
		func(cloud *sandbox.Cloud, args []string) error { return cloud.Remove(args[0]) })
	add("break CLOUD POOL REASON", "Have the cloud report a pool in error; an empty reason mends it", 3,
		func(cloud *sandbox.Cloud, args []string) error { return cloud.Break(args[0], args[1]) })
	root.AddCommand(&cobra.Command{
		Use: "skip DURATION", Short: "Put the clock forward, to try out schedules and expiry", Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			clock := sandbox.Clock(data.Sandbox())
			var by spec.Duration
			err := by.UnmarshalText([]byte(args[0]))
			if err == nil {
				err = clock.Advance(time.Duration(by))
			}
			if err == nil {
				fmt.Println("In the sandbox it is now", time.Now().Add(clock.Ahead()).Format(time.RFC1123))
			}
			return err
		},
	})

	var (
		faults sandbox.Faults
		stock  int
	)
	flags := add("faults CLOUD", "Make the cloud slow or broken; without flags, mend it", 1,
		func(cloud *sandbox.Cloud, _ []string) error {
			if stock >= 0 {
				faults.Stock = &stock
			}
			return cloud.SetFaults(faults)
		}).Flags()
	flags.DurationVar(&faults.Delay, "delay", 0, "how long each change takes")
	flags.DurationVar(&faults.Settle, "settle", 0, "how long nodes take to follow a change that the provider has finished")
	flags.IntVar(&stock, "stock", -1, "the most `NODES` that a pool can grow to; negative for no limit")
	flags.BoolVar(&faults.Upgrading, "upgrading", false, "make the cluster busy")
	flags.BoolVar(&faults.IgnoreDeletes, "ignore-deletes", false, "accept deletes, and keep the pools")
	flags.StringVar(&faults.Fail, "fail", "", "the `OPERATION` that fails: create, update, delete or read")
	flags.StringVar(&faults.Message, "message", "quota exceeded", "the failure's text")
	flags.BoolVar(&faults.After, "after", false, "fail only after taking effect")
	flags.IntVar(&faults.Times, "times", 0, "fail this many times (default: until mended)")
	flags.BoolVar(&faults.Forbidden, "forbidden", false, "take the credentials' rights away")
	return root
}
