package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	opCreate = "create"
	opUpdate = "update"
	opDelete = "delete"
	opRead   = "read"
)

// Faults make a cloud slow or broken. The plugin's previews never meet them,
// and a data source or a call to the cloud's own API counts as a read.
type Faults struct {
	// Delay is how long each change takes after it has reached the cloud. Cancel ends the
	// wait; a create then returns partial state with its ID, or on UpCloud no ID.
	Delay time.Duration

	// Settle is how long nodes take to follow a change, after the provider has returned.
	Settle time.Duration
	// Stock, if set, is the most nodes that a pool can grow to. One that is asked for more fails.
	Stock *int
	// Upgrading makes the cluster busy.
	Upgrading bool
	// IgnoreDeletes has the cloud accept a delete and keep the pool.
	IgnoreDeletes bool

	Fail    string // create, update, delete or read: that operation fails...
	Message string // ...with this text, wrapped as the provider wraps a cloud's error
	After   bool   // ...after taking effect, and without returning an ID
	Times   int    // ...this many times; 0 is until cleared

	// Forbidden means that the credentials lost their rights.
	Forbidden bool

	// Gate is a loopback host:port. Before and after each operation takes effect, the plugin
	// connects, sends a line such as "before create" or "after read", and waits until the
	// peer closes. Nothing else ends that wait: a Cancel meanwhile acts once it is over.
	Gate string
}

// SetFaults replaces the faults; the zero value clears them. Running plugins see them at once.
func (c *Cloud) SetFaults(f Faults) error {
	if !slices.Contains([]string{"", opCreate, opUpdate, opDelete, opRead}, f.Fail) {
		return fmt.Errorf("cannot fail %q: choose create, update, delete or read", f.Fail)
	}
	negativeCount := f.Times < 0 || f.Stock != nil && *f.Stock < 0
	if f.Delay < 0 || f.Settle < 0 || negativeCount {
		return errors.New("a fault's durations and counts cannot be negative")
	}
	if f.Gate != "" {
		if _, err := gateAddress(f.Gate); err != nil {
			return err
		}
	}
	return c.locked(func() error { return c.store(c.faultsPath(), f) })
}

func (c *Cloud) faultsPath() string { return filepath.Join(c.dir, "faults.json") }

func (c *Cloud) faults() (Faults, error) {
	f, err := load[Faults](c.faultsPath())
	if f == nil {
		return Faults{}, err
	}
	return *f, nil
}

// takeFaults returns the faults that one operation meets, and uses up one of its failures.
func (c *Cloud) takeFaults(op string) (Faults, error) {
	f, err := c.faults()
	if err != nil || f.Fail != op {
		return f, err
	}
	err = c.locked(func() error {
		if f, err = c.faults(); err != nil || f.Fail != op || f.Times == 0 {
			return err
		}
		rest := f
		if rest.Times--; rest.Times == 0 {
			rest.Fail = ""
		}
		return c.store(c.faultsPath(), rest)
	})
	return f, err
}

func (f Faults) failure() error { return refusal(cmp.Or(f.Message, "the sandbox was told to fail")) }

// gateAddress looks up no names, so that a gate cannot lead off this machine.
func gateAddress(gate string) (netip.AddrPort, error) {
	address, err := netip.ParseAddrPort(strings.Replace(gate, "localhost:", "127.0.0.1:", 1))
	if err != nil || !address.Addr().IsLoopback() {
		return address, fmt.Errorf("gate %q is not a loopback host:port", gate)
	}
	return address, nil
}

func (f Faults) passGate(ctx context.Context, line string) error {
	if f.Gate == "" {
		return nil
	}
	address, err := gateAddress(f.Gate)
	if err != nil {
		return err
	}
	conn, err := net.Dial("tcp", address.String())
	if err != nil {
		return fmt.Errorf("reach gate: %w", err)
	}
	defer context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Now()) })() // it may be closed by then
	if _, err = fmt.Fprintln(conn, line); err == nil {
		_, err = io.Copy(io.Discard, conn)
	}
	// A peer that closes without reading the line resets the connection.
	if errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE) {
		err = nil
	}
	return errors.Join(err, conn.Close())
}
