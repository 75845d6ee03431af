//go:build integration

package integration

import (
	"encoding/json"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"poolkeeper/stacks/api"
	. "poolkeeper/tests/harness"
	"poolkeeper/tests/kubebed"
	"poolkeeper/tests/released"
)

// drainedPools each have a run that the release paused, for the budget of a pod that is named after the pool.
var drainedPools = []string{"onward", "back", "leaving"}

func TestReleasedData(t *testing.T) {
	k := startKubernetes(t)
	for _, backend := range []released.Backend{released.SQLite, released.PostgreSQL} {
		var f *released.Fixture
		unpack := func(tb testing.TB, provider string, settings Settings) *Bed {
			f = released.Unpack(tb, backend, settings.Cluster)
			return f.Bed(provider)
		}
		k.on(unpack, "scaleway", string(backend), Settings{}, func(_ *testing.T, b *kubebed.Bed) {
			recreateCordons(b, f)
			f.Start()
			f.CheckRecords()
			if backend == released.SQLite { // tests/released has the rest, which needs no Kubernetes
				finishPausedRuns(b, f)
				f.CheckAtRest("scaleway")
				return
			}
			f.CheckObserving()
			f.FinishRuns()
			finishPausedRuns(b, f)
			f.Mend()
			f.Stop()
			f.Start()
			f.CheckAtRest(Providers...)
			f.CheckTimers()
		})
	}
}

func blockDrains(b *kubebed.Bed) {
	for _, pool := range drainedPools {
		b.Place(pool, pool)
		b.Protect(pool)
	}
}

// recreateCordons puts Kubernetes as the release left it.
func recreateCordons(b *kubebed.Bed, f *released.Fixture) {
	blockDrains(b)
	nodes := b.Admin.CoreV1().Nodes()
	for node, annotations := range f.Cordons {
		patch, err := json.Marshal(map[string]any{
			"metadata": map[string]any{"annotations": annotations},
			"spec":     map[string]any{"unschedulable": true},
		})
		Check(b.TB, err)
		_, err = nodes.Patch(b.TB.Context(), node, types.MergePatchType, patch, metav1.PatchOptions{})
		Check(b.TB, err)
	}
}

func finishPausedRuns(b *kubebed.Bed, f *released.Fixture) {
	t := b.TB
	f.Wrote("scaleway", "")
	Equal(t, "changes to Kubernetes before anyone decides", b.Changes.Load(), 0)

	old := b.InCloud("back").ID
	b.Place("moved", "back-g2")
	steer(b, f.Run("surge to roll back"), "rollback")
	isRolledBack(b, f.Run("surge to roll back"))
	back := b.Pool("back")
	Equal(t, "the pool that is back in service", b.InCloud("back").ID, old)
	Equal(t, "its machineType", back.Spec.MachineType, b.Machine)
	Equal(t, "its revision", back.Revision, 1)
	lists(t, "cordoned nodes", b.Cordoned(), "scw-leaving-1 scw-leaving-2 scw-onward-1 scw-onward-2")

	successor := b.InCloud("onward-g2").ID
	b.Unprotect("onward")
	steer(b, f.Run("surge to continue"), "continue")
	ends(b, f.Run("surge to continue"), api.RunSucceeded)
	ends(b, f.Run("queued behind a pause"), api.RunSucceeded)
	Equal(t, "the new pool", b.InCloud("onward-g2"), CloudPool{ID: successor, Name: "onward-g2", Size: 3})
	Equal(t, "its machineType", b.Pool("onward").Spec.MachineType, "gp1_s")

	b.Unprotect("leaving")
	steer(b, f.Run("delete"), "continue")
	ends(b, f.Run("delete"), api.RunSucceeded)
	b.Get(b.P("leaving")).Refused(api.NotFound)

	f.Wrote("scaleway", "delete delete update delete")
	lists(t, "pools in the cloud", names(b.Pools()), "back nightly onward-g2 web")
	lists(t, "cordoned nodes", b.Cordoned(), "")
	lists(t, "pods", b.Pods(), "back")
	lists(t, "lost pods", b.Lost(), "")
}
