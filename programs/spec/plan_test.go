package spec_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"poolkeeper/programs/spec"
)

var rules = spec.Rules{
	"type":    {Effect: spec.Replaces},
	"image":   {Effect: spec.RollsNodes},
	"policy":  {Effect: spec.Recorded},
	"group":   {Effect: spec.ReplacesOnToggle},
	"disk":    {Omitted: spec.Kept},
	"volume":  {Effect: spec.Replaces, Omitted: spec.Kept},
	"version": {Omitted: spec.Unmanaged},
	"keys":    {Unordered: true},
	"gpus":    {Partial: true},
	"plan":    {Unreported: true},
}

func TestPlans(t *testing.T) {
	for _, c := range []struct{ name, was, want, have, plan string }{
		{"nothing", `{"size":1}`, `{"size":1}`, `{"size":1}`, "none none"},
		{"drift", `{"size":1}`, `{"size":1}`, `{"size":2}`, "update none size"},
		{"false is absent", `{}`, `{"spot":false,"tags":[]}`, `{}`, "none none"},
		{"empty text is a value", `{}`, `{"labels":{"a":""}}`, `{}`, "update none labels.a"},
		{"removal clears", `{"tags":["a"]}`, `{}`, `{"tags":["a"]}`, "update none tags"},
		{"order counts", `{}`, `{"tags":["a","b"]}`, `{"tags":["b","a"]}`, "update none tags"},
		{"unless it does not", `{}`, `{"keys":["a","b"]}`, `{"keys":["b","a"]}`, "none none"},
		{"rolling", `{}`, `{"image":"b"}`, `{"image":"a"}`, "update rolls-nodes image"},
		{"replacing", `{}`, `{"type":"b","image":"b"}`, `{"type":"a"}`, "replace replaces image type"},
		{"recorded", `{"policy":"a"}`, `{"policy":"a"}`, `{}`, "none none"},
		{"adding a group", `{}`, `{"group":{"mode":"a"}}`, `{}`, "replace replaces group.mode"},
		{"editing a group", `{}`, `{"group":{"mode":"a"}}`, `{"group":{"mode":"b"}}`, "update none group.mode"},
		{"the cloud's choice", `{}`, `{}`, `{"disk":20}`, "none none"},
		{"a removal that would not take", `{"disk":20}`, `{}`, `{"disk":20}`, "refused"},
		{"a removal by replacement", `{"volume":20}`, `{}`, `{"volume":20}`, "replace replaces volume"},
		{"letting a version go", `{"version":"1"}`, `{}`, `{"version":"1"}`, "none none"},
		{"fields that the cloud adds", `{"gpus":[{"n":1}]}`, `{"gpus":[{"n":1}]}`,
			`{"gpus":[{"n":1,"d":"x"}]}`, "none none"},
		{"a field taken out of a list", `{"gpus":[{"n":1,"d":"x"}]}`, `{"gpus":[{"n":1}]}`,
			`{"gpus":[{"n":1,"d":"x"}]}`, "update none gpus"},
		{"unreported", `{"plan":{"gb":1}}`, `{"plan":{"gb":1}}`, `{}`, "none none"},
	} {
		fields := func(text string) spec.Fields { return spec.Flatten(json.RawMessage(text)) }
		plan, err := rules.Update(rules.Diff(fields(c.was), fields(c.want), fields(c.have)), false)
		got := fmt.Sprint(plan.Action, " ", plan.Disruption)
		for _, change := range plan.Changes {
			got += " " + change.Field
		}
		if err != nil {
			got = "refused"
		}
		if got != c.plan {
			t.Errorf("%s: got %q, want %q", c.name, got, c.plan)
		}
	}
}

func TestNamesAreSafeInPathsAndArguments(t *testing.T) {
	for name, valid := range map[string]bool{
		"a": true, "gpu-2": true, strings.Repeat("a", 40): true,
		"": false, "..": false, "a/b": false, "-a": false, "a-": false, "2a": false, "A": false,
		"a_b": false, "a\n": false, strings.Repeat("a", 41): false,
	} {
		if err := spec.CheckName("pool", name); (err == nil) != valid {
			t.Errorf("%q: got %v, want valid=%v", name, err, valid)
		}
	}
}
