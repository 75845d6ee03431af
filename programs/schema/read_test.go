package schema_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"

	"poolkeeper/programs/schema"
)

type sample struct {
	MachineType string            `json:"machineType"`
	Size        *int              `json:"size,omitempty" minimum:"0"`
	Spot        bool              `json:"spot,omitempty"`
	Labels      map[string]string `json:"labels,omitempty"`
	Taints      []struct {
		Effect string   `json:"effect" enum:"NoSchedule,NoExecute"`
		Keys   []string `json:"keys,omitempty"`
	} `json:"taints,omitempty"`
}

var reader = schema.Reader{
	Schema: schema.Of[sample](), Refused: map[string]string{"nodeCount": "write size", "taints[].when": "not stored"},
}

const (
	clean = "machineType: gp1\nsize: 10\nspot: true\nlabels:\n  Team: ml\ntaints:\n  - effect: NoSchedule\n"
	want  = `{"labels":{"Team":"ml"},"machineType":"gp1","size":10,"spot":true,"taints":[{"effect":"NoSchedule"}]}`
)

func TestDocumentsAsPeopleSaveThem(t *testing.T) {
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(clean)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for name, text := range map[string]string{
		"clean":          clean,
		"JSON":           want,
		"JSON with tabs": strings.ReplaceAll(want, ",", ",\n\t"),
		"JSON with BOM":  "\ufeff" + want,
		"BOM":            "\ufeff" + clean,
		"UTF-16":         string(wide),
		"CRLF":           strings.ReplaceAll(clean, "\n", "\r\n"),
		"blank lines":    "\n\n" + strings.ReplaceAll(clean, "\n", "\n\n"),
		"separators":     "# pool\n---\n" + clean + "---\n",
		"letter case": strings.NewReplacer("machineType", "MACHINETYPE", "NoSchedule", "noschedule",
			"true", "True").Replace(clean),
		"yes":          strings.ReplaceAll(clean, "true", "yes"),
		"leading zero": strings.ReplaceAll(clean, "10", "010"),
		"merge list": "<<: [{size: 1}, {spot: true}, {Spot: false}]\n" +
			strings.ReplaceAll(clean, "spot: true\n", ""),
		"merge key": "<<: {size: 1, spot: true}\n" + strings.ReplaceAll(clean, "spot: true\n", ""),
	} {
		if doc, err := reader.Read([]byte(text)); err != nil || string(doc.JSON) != want {
			t.Errorf("%s: got %s, %v", name, doc.JSON, err)
		}
	}
}

func TestMistakesNameTheirFieldAndLine(t *testing.T) {
	for text, want := range map[string]string{
		"sise: 1":                               `2 sise: unknown field; did you mean "size"?`,
		"<<: [{size: 1}, 2]":                    `2 << takes an object or a list of objects`,
		"colour: red":                           `2 colour: unknown field`,
		"NodeCount: 1":                          `2 NodeCount: write size`,
		"taints: [{effect: NoExecute, when: }]": `2 taints[0].when: not stored`,
		"size: three":                           `2 size: expected a whole number, found text`,
		`size: "3"`:                             `2 size: expected a whole number, found text`,
		"size: 1.5":                             `2 size: expected integer`,
		"size: 1e30":                            `2 size: expected a whole number, found 1e30`,
		"\nsize: -1":                            `3 size: expected number >= 0`,
		"size: 1\nSize: 2":                      `3 size: given twice`,
		`spot: "no"`:                            `2 spot: expected true or false, found text`,
		"labels: {gpu: 1.10}":                   `2 labels.gpu: expected text: put 1.10 in quotes`,
		"labels: {gpu: }":                       `2 labels.gpu: has no value: give it one, or leave it out`,
		"taints: {effect: NoExecute}":           `2 taints: expected a list, found an object`,
		"taints: [{}]":                          `2 taints[0].effect: required`,
		"taints: [{effect: Never}]": `2 taints[0].effect: ` +
			`expected value to be one of "NoSchedule, NoExecute"`,
		"---\nsize: 1": `3 expected one document, found a second`,
	} {
		_, err := reader.Read([]byte("machineType: gp1\n" + text))
		problems, _ := errors.AsType[schema.Problems](err)
		if len(problems) != 1 || fmt.Sprint(problems[0].Line, " ", problems[0]) != want {
			t.Errorf("%q: got %#v, want %s", text, problems, want)
		}
	}
}

func TestJSONTextComesThroughUnchanged(t *testing.T) {
	for literal, want := range map[string]string{
		`a\/b`: "a/b", `\ud83d\ude00`: "😀", `\\ud83d\u00e9\n\"`: `\ud83d` + "é\n\"",
		"a\x7fb\u0085c\uffff": "a\x7fb\u0085c\uffff",
	} {
		var got sample
		if _, err := reader.Decode([]byte(`{"machineType": "`+literal+`"}`), &got); err != nil ||
			got.MachineType != want {
			t.Errorf("%s: got %q, %v; want %q", literal, got.MachineType, err, want)
		}
	}
}

func TestPatchKeepsNullsAndNeedsNoField(t *testing.T) {
	patch := reader
	patch.Patch = true
	const want = `{"labels":{"a":null},"size":null}`
	if doc, err := patch.Read([]byte("{SIZE: null, labels: {a: null}}")); err != nil || string(doc.JSON) != want {
		t.Errorf("got %s, %v; want %s", doc.JSON, err, want)
	}
}

func TestSizeAndNestingAreBounded(t *testing.T) {
	aliases := "machineType: a\ntaints: [&t {effect: NoExecute, keys: [" + strings.Repeat("k,", 999) + "k]}" +
		strings.Repeat(",*t", 999) + "]"
	for text, want := range map[string]string{
		aliases:                    "more than 20000 values",
		"&a {<<: [{}, *a, *a]}":    "larger than 4 MiB",
		"&a {<<: *a}":              "larger than 4 MiB",
		strings.Repeat("[", 60000): "not valid YAML or JSON",
		"labels: " + strings.Repeat("{a: ", 5000) + strings.Repeat("}", 5000): "labels.a: " +
			"expected text, found an object",
	} {
		if _, err := reader.Read([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30s: got %.200v, want %s", text, err, want)
		}
	}
}

// FuzzRead checks that a document is either refused with Problems or fits its type.
func FuzzRead(f *testing.F) {
	f.Add([]byte(clean))
	f.Add([]byte(want))
	f.Add([]byte("&a {machineType: &b x, labels: {*b : *b}}"))
	f.Fuzz(func(t *testing.T, text []byte) {
		doc, err := reader.Read(text)
		if err != nil {
			if _, ok := errors.AsType[schema.Problems](err); !ok {
				t.Fatalf("got a %T, want Problems", err)
			}
			return
		}
		if err := json.Unmarshal(doc.JSON, new(sample)); err != nil {
			t.Fatalf("%s does not fit its type: %v", doc.JSON, err)
		}
	})
}
