package spec_test

import (
	"testing"

	"poolkeeper/programs/spec"
)

func TestDurationsAreWrittenAsPeopleWould(t *testing.T) {
	for typed, want := range map[string]string{
		"8h": "8h", "90m": "1h30m", "7d": "168h", "1d12h": "36h", "1h0m10s": "1h0m10s", "20s": "20s", "0s": "0s",
		"6000d1h": "6000d1h",
	} {
		var d spec.Duration
		if err := d.UnmarshalText([]byte(typed)); err != nil || string(spec.MustJSON(d)) != `"`+want+`"` {
			t.Errorf("%s became %s, %v; want %s", typed, spec.MustJSON(d), err, want)
		}
	}
	for _, typed := range []string{"", "d", "7", "1h2d", "7days"} {
		if new(spec.Duration).UnmarshalText([]byte(typed)) == nil {
			t.Errorf("%q was accepted", typed)
		}
	}
}
