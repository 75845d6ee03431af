//go:build conformance

package conformance

import (
	"testing"

	"poolkeeper/tests/harness"
	"poolkeeper/tests/scenarios"
)

func TestScenarios(t *testing.T) {
	t.Parallel()
	scenarios.Run(t, scenarios.All, harness.RealProviders, harness.Real)
}

func TestFields(t *testing.T) {
	t.Parallel()
	runSamples(t, harness.RealProviders, harness.RealInstant)
}
