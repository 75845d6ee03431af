//go:build conformance

package bench

import (
	"encoding/json"
	"fmt"
	"os"
	"path"
	"strings"
	"testing"

	"poolkeeper/programs/spec"
	"poolkeeper/stacks/pool"
	"poolkeeper/stacks/store"
	. "poolkeeper/tests/harness"
)

// original is the pool that a fleet is copied from. No other text contains its name.
const original = "the-original"

// fleet fills a service with copies of one pool, far faster than runs could.
type fleet struct {
	*Bed
	run string
	// inCloud gives each copy a pool of its own in the cloud.
	inCloud bool
	// runs is how many runs each copy has on record.
	runs, size int
}

func newFleet(bed *Bed) *fleet {
	return &fleet{Bed: bed, run: bed.Put(original, bed.Spec(2)).ID, runs: 10, size: 1}
}

func copyName(i int) string { return fmt.Sprint("pool-", i) }

// grow restarts the service with that many pools, each with its record and its stack.
func (f *fleet) grow(b *testing.B, size int) *fleet {
	f.Stop()
	defer f.Start()
	checkpointOf := func(name string) string {
		return f.Path("data", "state", ".pulumi", "stacks", f.Provider, name+".json")
	}
	checkpoint, err := os.ReadFile(checkpointOf(original))
	Check(b, err)
	db, err := store.Open(b.Context(), f.Path("data", "records.db"))
	Check(b, err)
	Check(b, db.Write(b.Context(), func(tx *store.Tx) error {
		p, err := tx.Pool(f.Provider, original)
		Check(b, err)
		run, err := tx.Run(f.run)
		Check(b, err)
		for record := string(spec.MustJSON(p)); f.size < size; f.size++ {
			name, id := copyName(f.size), p.Outputs().ID
			if f.inCloud {
				id = f.Add(name, 2)
			}
			rename := strings.NewReplacer(original, name, path.Base(p.Outputs().ID), path.Base(id)).Replace
			var copied pool.Pool
			Check(b, json.Unmarshal([]byte(rename(record)), &copied))
			Check(b, tx.SavePool(&copied))
			Check(b, os.WriteFile(checkpointOf(name), []byte(rename(string(checkpoint))), 0o600))
			for j := range f.runs {
				run.ID, run.Pool = fmt.Sprint("run-", f.size, "-", j), name
				Check(b, tx.SaveRun(run))
			}
		}
		return nil
	}))
	Check(b, db.Close())
	return f
}
