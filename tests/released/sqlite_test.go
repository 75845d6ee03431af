package released_test

import (
	"testing"

	"poolkeeper/tests/released"
)

// TestSQLite leaves the paused runs as they are. They need Kubernetes, so tests/integration ends them.
func TestSQLite(t *testing.T) {
	f := released.Unpack(t, released.SQLite, "")
	f.Start()
	f.CheckRecords()
	f.CheckObserving()
	f.FinishRuns()
	f.Mend()

	// Whatever the first start has converted must open again.
	f.Stop()
	f.Start()
	f.CheckAtRest("upcloud", "gcp", "openstack", "rancher2")
	for _, name := range []string{"web", "nightly"} {
		f.PlansNothing(f.Bed("scaleway"), name)
	}
	f.Wrote("scaleway", "")
	f.CheckTimers()
}
