package cloud

import (
	"maps"

	"poolkeeper/programs/schema"
)

// MarkKey names the tag, label or annotation that proves which create a pool came from.
const MarkKey = "poolkeeper-id"

// MarkIsOurs refuses MarkKey in a spec.
const MarkIsOurs = "poolkeeper sets " + MarkKey + " itself, to tell its pools from others: leave it out"

// IDReuse says how to tell a pool from a later one that has the same ID.
type IDReuse struct {
	// FixedFields never change on a pool.
	FixedFields []string
	// FixedIdentity says that Status.Identity never does either.
	FixedIdentity bool
}

// DeclaredMark is the mark to send. An existing pool keeps the one it has, so a mark never causes an update.
func (p Pool) DeclaredMark() string {
	if p.Live != nil {
		return p.Live.Mark
	}
	return p.Mark
}

// Marked returns labels with the pool's mark among them.
func (p Pool) Marked(labels map[string]string) map[string]string {
	if p.DeclaredMark() == "" {
		return labels
	}
	marked := map[string]string{MarkKey: p.DeclaredMark()}
	maps.Copy(marked, labels)
	return marked
}

// TakeMark removes the mark from observed labels, and returns it.
func TakeMark(labels map[string]string) string {
	mark := labels[MarkKey]
	delete(labels, MarkKey)
	return mark
}

// RefuseMark refuses a field of a spec that would overwrite the mark.
func RefuseMark(field string, labels map[string]string) (problems schema.Problems) {
	if _, given := labels[MarkKey]; given {
		problems.Addf(field+"."+MarkKey, MarkIsOurs)
	}
	return problems
}
