package harness

import (
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"

	"poolkeeper/stacks/api"
)

// Cloud is one provider's cloud, seen from outside the service.
type Cloud interface {
	Pools() []CloudPool
	PlacementGroups() []CloudPool
	// Add creates a plain pool of the bed's first machine type, and returns its ID.
	Add(name string, size int) string
	Resize(name string, size int)
	Remove(name string)
	// Stock is the most nodes that a pool can grow to, or negative for no limit.
	Stock(nodes int)
	// Break has the cloud report a pool in error. An empty reason mends it.
	Break(name, reason string)
	// Busy has the cluster upgrading, on a cloud whose Traits have Upgrades.
	Busy(bool)
	// Writes lists the changes received so far, each as create, update or delete.
	Writes() []string
	// Forbid takes the credentials' rights away, or gives them back.
	Forbid(bool)
	// Fail sets the one fault in force. The zero Fault clears it.
	Fail(Fault)
	// Hold stops the next operation that gets to a point such as "before create" or "after delete".
	Hold(point string) *Gate
}

// CloudPool is a pool as its cloud has it.
type CloudPool struct {
	ID, Name string
	Size     int
}

// Fault makes an operation fail.
type Fault struct {
	// Op is create, update, delete or read.
	Op      string
	Message string
	// After lets it take effect first.
	After bool
	// Times is 0 for always.
	Times int
}

// Gate is a point at which the cloud waits for the test.
type Gate struct {
	tb               testing.TB
	point            string
	reached, release chan struct{}
	once             sync.Once
	// Release lets the operation go on. It may be called more than once.
	Release func()
}

func newGate(tb testing.TB, point string) *Gate {
	g := &Gate{tb: tb, point: point, reached: make(chan struct{}), release: make(chan struct{})}
	g.Release = sync.OnceFunc(func() { close(g.release) })
	tb.Cleanup(g.Release)
	return g
}

// Await returns once an operation is waiting at the gate.
func (g *Gate) Await() { g.tb.Helper(); Receive(g.tb, g.reached, "the cloud to get to "+g.point) }

// pass blocks the first operation that gets to the gate's point.
func (g *Gate) pass(point string) {
	first := false
	if g != nil && point == g.point {
		g.once.Do(func() { first = true })
	}
	if first {
		close(g.reached)
		<-g.release
	}
}

// Bed is a running service with one cluster under test.
type Bed struct {
	*Service
	Cloud
	Traits
	// Provider is also the cluster's name.
	Provider string
}

// Traits are what tests need to know about a provider.
type Traits struct {
	// Machine is a machine type, and Replacing a patch that replaces a pool of it.
	Machine, Replacing string
	// Label is a patch that changes one thing in place, other than the size. UpCloud and Magnum have none.
	Label                string
	Autoscales, Upgrades bool
}

var traits = map[string]Traits{
	"scaleway":  {Machine: "gp1_xs", Replacing: "machineType: gp1_s", Label: "labels: {team: ml}", Autoscales: true, Upgrades: true},
	"upcloud":   {Machine: "2xCPU-4GB", Replacing: "machineType: 4xCPU-8GB"},
	"gcp":       {Machine: "e2-medium", Replacing: "gcp: {nodeConfig: {spot: true}}", Label: "labels: {team: ml}", Autoscales: true, Upgrades: true},
	"openstack": {Machine: "m1.large", Replacing: "machineType: m1.xlarge", Autoscales: true, Upgrades: true},
	"rancher2":  {Machine: "cattle-global-nt:nt-abc12", Replacing: "machineType: cattle-global-nt:nt-def34", Label: "rancher2: {labels: {team: ml}}"},
}

// TraitsOf returns a provider's traits.
func TraitsOf(provider string) Traits { return traits[provider] }

// Settings add YAML lines to a bed's config file.
type Settings struct {
	// Top goes at the top level, and Cluster, as flow-style entries, into the cluster.
	Top, Cluster string
}

// Maker starts a bed for a provider.
type Maker func(tb testing.TB, provider string, settings Settings) *Bed

// P is the path of a pool.
func (b *Bed) P(name string) string { return "/v1/clusters/" + b.Provider + "/pools/" + name }

// Spec is a plain spec of that size. GKE's two zones need it even.
func (b *Bed) Spec(size int) string {
	return fmt.Sprintf("size: %d\nmachineType: %s\n", size, b.Machine)
}

// Put applies a spec, and must succeed.
func (b *Bed) Put(name, spec string) api.Run {
	b.TB.Helper()
	return b.Wait(http.MethodPut, b.P(name), spec).OK()
}

// Patch applies a patch, and must succeed.
func (b *Bed) Patch(name, patch string) api.Run {
	b.TB.Helper()
	return b.Wait(http.MethodPatch, b.P(name), patch).OK()
}

// Pool returns a pool's record.
func (b *Bed) Pool(name string) api.Pool {
	b.TB.Helper()
	return Decode[api.Pool](b.Get(b.P(name)), http.StatusOK)
}

// InCloud returns the cloud's pool of that name. There must be exactly one.
func (b *Bed) InCloud(name string) CloudPool {
	b.TB.Helper()
	named := slices.DeleteFunc(b.Pools(), func(p CloudPool) bool { return p.Name != name })
	if len(named) != 1 {
		b.TB.Fatalf("the cloud has %d pools named %s, want 1", len(named), name)
	}
	return named[0]
}

// Untouched runs steps, and fails if the cloud receives any change meanwhile.
func (b *Bed) Untouched(steps func()) {
	b.TB.Helper()
	before := len(b.Writes())
	steps()
	if writes := b.Writes()[before:]; len(writes) > 0 {
		b.TB.Errorf("the cloud received %v, want no change", writes)
	}
}

// Equal fails the test, and goes on, unless got is want.
func Equal[T comparable](tb testing.TB, what string, got, want T) {
	tb.Helper()
	if got != want {
		tb.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// For returns the same bed, reporting to a subtest.
func (b *Bed) For(tb testing.TB) *Bed {
	service, bed := *b.Service, *b
	service.TB, bed.Service = tb, &service
	return &bed
}

// Reset mends the cloud, and empties it and the service's records.
func (b *Bed) Reset() {
	b.Forbid(false)
	b.Fail(Fault{})
	b.Stock(-1)
	b.Busy(false)
	for _, pool := range b.Pools() {
		b.Remove(pool.Name)
	}
	for _, pool := range Decode[api.Page[api.Pool]](b.Get("/v1/pools?cluster="+b.Provider), http.StatusOK).Items {
		b.Wait(http.MethodPost, b.P(pool.Name)+"/refresh", "").OK()
		b.Wait(http.MethodDelete, b.P(pool.Name), "").OK()
	}
}
