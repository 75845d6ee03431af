package released

import (
	"fmt"
	"time"

	"poolkeeper/stacks/api"
	. "poolkeeper/tests/harness"
)

// CheckObserving has the periodic refresh read pools that only the release has read. It must find nothing amiss.
func (f *Fixture) CheckObserving() {
	f.TB.Helper()
	since := f.Now()
	f.Skip(Day)
	for _, provider := range Providers {
		pool := f.awaitPool(provider, "web", "been read", func(p api.Pool) bool {
			return p.Outputs != nil && p.Outputs.ObservedAt.After(since)
		})
		if pool.Status != api.PoolReady || len(pool.Drift) > 0 {
			f.TB.Errorf("the refresh found fault with %s/web: %s", provider, f.encode(pool))
		}
	}
}

// CheckTimers puts the clock past each timer that the release set, and waits for it to act.
func (f *Fixture) CheckTimers() {
	f.TB.Helper()
	gcp := f.Bed("gcp")
	expiry := gcp.Pool("trial").Expiry.At
	// This is past the schedule's reset and the override's end too.
	SkipTo(f.Service, expiry.Add(-time.Hour))
	for provider, name := range map[string]string{"scaleway": "nightly", "upcloud": "boosted"} {
		f.awaitPool(provider, name, "lost its override", func(p api.Pool) bool {
			return p.Override == nil && p.Status == api.PoolReady
		})
		Equal(f.TB, name+"'s size after its override", f.Bed(provider).InCloud(name).Size, 2)
	}

	// The expiry was approved when it was set, so it must not ask again.
	f.awaitPool("gcp", "trial", "been warned", func(p api.Pool) bool { return p.Expiry.Warned })
	SkipTo(f.Service, expiry.Add(time.Hour))
	Eventually(f.TB, func() string {
		if answer := f.Get(gcp.P("trial")); answer.StatusCode != 404 {
			return "trial has not expired: " + answer.Text
		}
		return ""
	})
	f.Wrote("gcp", "update delete")
}

// awaitPool polls, since a timer has no run to follow until it has acted.
func (f *Fixture) awaitPool(provider, name, what string, done func(api.Pool) bool) (pool api.Pool) {
	f.TB.Helper()
	b := f.Bed(provider)
	Eventually(f.TB, func() string {
		if pool = b.Pool(name); !done(pool) {
			return fmt.Sprintf("%s/%s has not %s: %s", provider, name, what, f.encode(pool))
		}
		return ""
	})
	return pool
}
