package pool_test

import (
	"testing"
	"time"

	"poolkeeper/programs/cloud"
	"poolkeeper/programs/spec"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/config"
	"poolkeeper/stacks/pool"
)

var (
	noon    = time.Date(2027, 1, 8, 12, 0, 0, 0, time.UTC)
	failure = api.Errorf(api.CloudError, "refused")
)

func present(state pool.State) *pool.Generation {
	return &pool.Generation{N: 1, State: state, Live: &cloud.Live{}, Outputs: &api.Outputs{ObservedAt: noon}}
}

func TestStatus(t *testing.T) {
	gone, unconfirmed := &pool.Generation{State: pool.Gone}, &pool.Generation{State: pool.Intended}
	for rule, c := range map[string]struct {
		pool     pool.Pool
		want     api.PoolStatus
		hasError bool
	}{
		"a reserved name is creating":            {pool.Pool{}, api.PoolCreating, false},
		"a pool that has matched its spec":       {pool.Pool{Current: present(pool.Verified)}, api.PoolReady, false},
		"a run's work hides an earlier failure":  {pool.Pool{Current: gone, Failure: failure, Activity: api.PoolCreating}, api.PoolCreating, false},
		"one deleted outside is missing":         {pool.Pool{Current: gone}, api.PoolMissing, false},
		"one lost by a run is missing, with why": {pool.Pool{Current: gone, Failure: failure}, api.PoolMissing, true},
		"an unmanaged namesake does not count":   {pool.Pool{Current: &pool.Generation{State: pool.Foreign}}, api.PoolMissing, false},
		"an unconfirmed create is not missing":   {pool.Pool{Current: unconfirmed, Failure: failure}, api.PoolFailed, true},
		"a failed change":                        {pool.Pool{Current: present(pool.Verified), Failure: failure}, api.PoolFailed, true},
		"the cloud's verdict comes first":        {pool.Pool{Current: present(pool.Verified), Failure: failure, Degradation: "no stock"}, api.PoolDegraded, true},
		"one that no run has seen whole":         {pool.Pool{Current: present(pool.Created)}, api.PoolFailed, true},
	} {
		if got, why := c.pool.Status(); got != c.want || why != nil != c.hasError {
			t.Errorf("%s: got %s with %v, want %s", rule, got, why, c.want)
		}
	}
}

func TestWantedSize(t *testing.T) {
	cluster := &config.Cluster{Provider: "scaleway", Zones: []string{"fr-par-1"}}
	two, bounds := spec.Spec{Size: new(2)}, &spec.Bounds{Min: 1, Max: 9}
	for rule, c := range map[string]struct {
		spec     spec.Spec
		override *spec.Override
		want     string
	}{
		"the spec's":                       {two, nil, `{"size":2}`},
		"an override's instead":            {two, &spec.Override{Size: new(5)}, `{"size":5}`},
		"bounds leave the size to a cloud": {two, &spec.Override{Bounds: bounds}, `{"autoscaling":{"min":1,"max":9}}`},
		"none, if neither has one":         {spec.Spec{}, nil, `{}`},
	} {
		r := pool.Resolver{Pool: &pool.Pool{Spec: &c.spec, Override: c.override}, Cluster: cluster}
		if got := string(spec.MustJSON(r.Wanted())); got != c.want {
			t.Errorf("%s: got %s, want %s", rule, got, c.want)
		}
	}
}

func TestDueTimer(t *testing.T) {
	past, soon := noon.Add(-time.Second), noon.Add(time.Hour)
	firing, ended := &spec.Firing{At: past}, &spec.Override{Until: &past}
	for rule, c := range map[string]struct {
		edit func(*pool.Pool)
		want pool.Timer
	}{
		"nothing is set":                     {func(*pool.Pool) {}, ""},
		"a quarter of the ttl is the notice": {func(p *pool.Pool) { p.Expiry = &api.Expiry{At: soon} }, pool.Warning},
		"no expiry without a warning":        {func(p *pool.Pool) { p.Expiry = &api.Expiry{At: past} }, pool.Warning},
		"an expiry comes before a firing":    {func(p *pool.Pool) { p.Expiry, p.NextFiring = &api.Expiry{At: past, Warned: true}, firing }, pool.Expiry},
		"a timed override ends":              {func(p *pool.Pool) { p.Override = ended }, pool.OverrideEnd},
		"a retry waits":                      {func(p *pool.Pool) { p.Override = ended; p.Timers.Delay(pool.OverrideEnd, soon) }, ""},
		"no timer brings a pool back":        {func(p *pool.Pool) { p.NextFiring, p.Current = firing, &pool.Generation{State: pool.Gone} }, ""},
		"a restored record's are held":       {func(p *pool.Pool) { p.NextFiring = firing; p.HoldTimers() }, ""},
		"drift is repaired":                  {func(p *pool.Pool) { p.Drift = []spec.Change{{}} }, pool.Repair},
		"but not after a failed change":      {func(p *pool.Pool) { p.Drift, p.Failure = []spec.Change{{}}, failure }, ""},
	} {
		p := &pool.Pool{Spec: &spec.Spec{TTL: api.Duration(8 * time.Hour), RepairDrift: true}, Current: present(pool.Verified)}
		if c.edit(p); p.DueTimer(noon) != c.want {
			t.Errorf("%s: got %q, want %q", rule, p.DueTimer(noon), c.want)
		}
	}
}
