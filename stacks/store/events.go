package store

import (
	"slices"
	"strings"

	"poolkeeper/stacks/api"
)

// AddEvents appends events to a run, numbering them.
func (tx *Tx) AddEvents(run string, events ...api.Event) error {
	if len(events) == 0 {
		return nil
	}
	var last int
	err := scalars(tx.Queries, []any{&last}, `SELECT COALESCE(MAX(seq), 0) FROM events WHERE run = $1`, run)
	if err != nil {
		return err
	}
	tx.Signal(run)
	for batch := range slices.Chunk(events, 100) {
		var f filter
		var rows []string
		for _, event := range batch {
			last++
			event.Seq = last
			rows = append(rows, "("+f.arg(run)+", "+f.arg(last)+", "+f.arg(encode(event))+")")
		}
		if err := tx.exec(`INSERT INTO events (run, seq, doc) VALUES `+strings.Join(rows, ", "), f.args...); err != nil {
			return err
		}
	}
	return nil
}

// Events returns a run's events after a sequence number, in order.
func (q Queries) Events(run string, after int) ([]api.Event, error) {
	return all[api.Event](q, `SELECT doc FROM events WHERE run = $1 AND seq > $2 ORDER BY seq`, run, after)
}
