// Package e2e drives the built service over HTTP, on the sandbox.
package e2e

import (
	"testing"

	"poolkeeper/tests/harness"
	"poolkeeper/tests/scenarios"
)

func TestScenarios(t *testing.T) {
	t.Parallel()
	scenarios.Run(t, scenarios.Sample, harness.Providers, harness.SlowSandbox)
}

func TestScenariosOnTheOtherClouds(t *testing.T) {
	t.Parallel()
	scenarios.Run(t, scenarios.Rest, harness.Providers, harness.SlowSandbox)
}
