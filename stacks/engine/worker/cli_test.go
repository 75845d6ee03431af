package worker

import (
	"os"
	"slices"
	"strings"
	"testing"
)

func TestEngineVersionMatchesGoMod(t *testing.T) {
	got, err := engineVersion()
	check(t, err)
	goMod, err := os.ReadFile("../../../go.mod")
	check(t, err)
	words := strings.Fields(string(goMod))
	if want := words[slices.Index(words, engineModule)+1]; "v"+got.String() != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
