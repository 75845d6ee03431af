// Package scenarios is what every cloud must do. The same table runs on the
// sandbox and on upstream's provider code, which is what keeps the sandbox honest.
package scenarios

import (
	"slices"
	"testing"

	"poolkeeper/tests/harness"
)

type scenario struct {
	name string
	run  func(*testing.T, *harness.Bed)
	// applies is nil for a scenario that fits every provider.
	applies func(provider string) bool
}

func autoscales(provider string) bool { return harness.TraitsOf(provider).Autoscales }

func upgrades(provider string) bool { return harness.TraitsOf(provider).Upgrades }

func on(only string) func(string) bool {
	return func(provider string) bool { return provider == only }
}

var table = []scenario{
	{"a pool's life", life, nil},
	{"replacement", replacement, nil},
	{"zero nodes", zeroNodes, nil},
	{"ignoring size changes", ignoringSizeChanges, nil},
	{"a patch beside drift", patchBesideDrift, nil},
	{"autoscaling", autoscaling, autoscales},
	{"deletion policies", deletionPolicies, nil},
	{"deleted outside", deletedOutside, nil},
	{"lost permission", lostPermission, nil},
	{"abandoning what cannot be read", abandoningUnread, nil},
	{"a stranger's pool", strangersPool, nil},
	{"a namesake with the same settings", namesake, nil},
	{"the mark of a pool that is imported again", markAfterImport, nil},
	{"import", importing, nil},
	{"a refused create", refusedCreate, nil},
	{"a create that failed after all went through", createWithLostAnswer, nil},
	{"a refused update", refusedUpdate, nil},
	{"changes that failed after all went through", updateWithLostAnswer, nil},
	{"a resize that runs out of stock", resizeOutOfStock, nil},
	{"a create that runs out of stock", createOutOfStock, nil},
	{"a pool that breaks", brokenOutside, nil},
	{"a cluster that is upgrading", upgradingCluster, upgrades},
	{"rolling back a failed replacement", rollbackOfFailedReplacement, nil},
	{"bounds per zone", boundsPerZone, on("gcp")},
	{"an owned placement group", ownedPlacementGroup, on("scaleway")},
}

// Part is a share of the pairs of a scenario and a provider that it applies to.
type Part int

const (
	// Sample has each scenario once, and takes the providers in turn.
	Sample Part = 1 << iota
	// Rest has every other pair.
	Rest
	// All has both.
	All = Sample | Rest
)

// has reports whether the part pairs the table's ith scenario with one of the providers.
func (p Part) has(i int, provider string, providers []string) bool {
	if applies := table[i].applies; applies != nil {
		providers = slices.DeleteFunc(slices.Clone(providers), func(other string) bool { return !applies(other) })
	}
	switch turn := slices.Index(providers, provider); {
	case turn < 0:
		return false
	case turn == i%len(providers):
		return p&Sample != 0
	default:
		return p&Rest != 0
	}
}

// Run runs a part of the table. A provider's scenarios share one service, and each leaves the cloud as it found it.
func Run(t *testing.T, part Part, providers []string, start harness.Maker) {
	for _, provider := range providers {
		t.Run(provider, func(t *testing.T) {
			t.Parallel()
			shared := start(t, provider, harness.Settings{})
			for i, s := range table {
				if !part.has(i, provider, providers) {
					continue
				}
				t.Run(s.name, func(t *testing.T) {
					bed := shared.For(t)
					t.Cleanup(bed.Reset)
					s.run(t, bed)
				})
			}
		})
	}
}
