package simulation

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"poolkeeper/programs/spec"
	"poolkeeper/tests/harness"
)

var withFaults = flag.Bool("faults", false, "build the service with each known fault, and require that a history finds it")

// edit replaces a text in a file of the product.
type edit struct{ file, old, new string }

// knownFaults were all in the first release. Each comes with the violation that should give it away.
var knownFaults = map[string]struct {
	violation string
	edits     []edit
}{
	"a restored ttl deletes the pool": {"rule 1: .* by a timer from a backup", []edit{
		{"stacks/maintenance/backup.go", "p.HoldTimers()", ""},
	}},
	"an expiry overtakes a request that awaits approval": {"rule 1: .* while a request for it was waiting", []edit{
		{"stacks/run/open.go", "r.Kind != api.KindRefresh && r.RequestedBy != access.System", "access.System == \"\""},
		{"stacks/plan/fire.go", "len(queue) > 0 &&", "false &&"},
	}},
	"a paused expiry is extended, and deletes all the same": {"rule 1: .* although it was extended", []edit{
		{"stacks/timers.go", "case deleting != nil:", "case false:"},
	}},
	"a firing ends a timed scale": {"rule 1: .* before the end of its timed scale", []edit{
		{"stacks/plan/fire.go", "timer == pool.Schedule && p.Override.IsTimed()", "false"},
	}},
	"an unmanaged namesake is taken for ours": {"rule (2: |3: .* owner: )", []edit{
		{"stacks/pool/observe.go", "identity == programs.AnotherPool", "false"},
	}},
	"a delete that fails after its drain leaves the cordons": {"rule 7: .* is cordoned", []edit{
		{"stacks/run/failure.go", "return cordoned", "return cordoned && false"},
	}},
}

// TestKnownFaults shows that the histories can fail.
func TestKnownFaults(t *testing.T) {
	if !*withFaults {
		t.Skip("builds the service once for each fault: give -faults")
	}
	for name, fault := range knownFaults {
		t.Run(name, func(t *testing.T) {
			dir, replaced := t.TempDir(), map[string]string{}
			for _, e := range fault.edits {
				path := filepath.Join(harness.Root(), e.file)
				source, err := os.ReadFile(path)
				harness.Check(t, err)
				harness.Equal(t, "places of "+e.old, strings.Count(string(source), e.old), 1)
				replaced[path] = filepath.Join(dir, filepath.Base(path))
				harness.Check(t, os.WriteFile(replaced[path], []byte(strings.Replace(string(source), e.old, e.new, 1)), 0o600))
			}
			overlay := filepath.Join(dir, "overlay.json")
			harness.Check(t, os.WriteFile(overlay, spec.MustJSON(map[string]any{"Replace": replaced}), 0o600))
			output, _ := exec.Command("go", "test", "-vet=off", "-overlay", overlay, "-timeout", "0", "-run", "TestHistories",
				"-rapid.checks", "20000", "-rapid.shrinktime", "1ns").CombinedOutput() // it has to fail
			found := regexp.MustCompile(`failed after \d+ tests: \S+ ` + fault.violation + `.*`).Find(output)
			if t.Logf("%s", found); found == nil {
				t.Errorf("no history met %q:\n%.3000s", fault.violation, output)
			}
		})
	}
}
