package render

import (
	"fmt"
	"strings"

	"poolkeeper/stacks/api"
	"poolkeeper/stacks/words"
)

func subjectOf(pool api.Pool) string {
	return Line(pool.Cluster + "/" + pool.Name + sandboxMark(pool.Sandbox))
}

// Summary puts in words, as YAML comments, what a pool's record leaves its reader to work out.
func Summary(pool api.Pool) (text string) {
	add := func(line string) { text += "# " + Line(line) + "\n" }
	if pool.Outputs != nil {
		add(words.Size(pool.Outputs) + ", read on " + words.Time(pool.Outputs.ObservedAt))
	}
	if pool.Override != nil {
		add(words.Override(pool))
	}
	if pool.NextFiring != nil {
		add("Next: " + words.Firing(*pool.NextFiring))
	}
	if pool.Expiry != nil {
		add("Expires on " + words.Time(pool.Expiry.At))
	}
	return text
}

// Warnings lists what needs someone's attention in a pool.
func Warnings(pool api.Pool) (warnings []string) {
	if pool.Status == api.PoolDegraded {
		warnings = append(warnings, fmt.Sprintf("%s is degraded: %s", subjectOf(pool), pool.Error.Message))
	}
	if pool.Expiry != nil && pool.Expiry.Warned {
		warnings = append(warnings, fmt.Sprintf("%s %s on %s; to keep it: poolctl extend %s/%s",
			subjectOf(pool), words.ExpiryEffect(pool), words.Time(pool.Expiry.At), pool.Cluster, pool.Name))
	}
	if pool.TimersHeld != "" {
		warnings = append(warnings, fmt.Sprintf("%s: %s An admin releases them with: poolctl release %s/%s",
			subjectOf(pool), words.Held(pool), pool.Cluster, pool.Name))
	}
	if outputs := pool.Outputs; outputs != nil && outputs.Error != nil {
		warnings = append(warnings, fmt.Sprintf("%s could not be read, so its figures may be old: %s",
			subjectOf(pool), outputs.Error.Message))
	}
	return warnings
}

// Expiry shows when a pool deletes itself.
func Expiry(pool api.Pool) string {
	if pool.Expiry == nil {
		return subjectOf(pool) + ": does not expire\n"
	}
	return subjectOf(pool) + ": expires on " + words.Time(pool.Expiry.At) + "\n"
}

// Drift shows how the cloud's pool differs from its spec.
func Drift(pool api.Pool) string {
	subject := subjectOf(pool)
	switch {
	case pool.Outputs == nil:
		return subject + ": the cloud does not have this pool\n"
	case len(pool.Drift) == 0:
		return subject + ": no drift\n"
	}
	var text strings.Builder
	text.WriteString(subject + ": drifted\n")
	for _, c := range pool.Drift {
		line := fmt.Sprintf("  %s: the cloud has %s, the spec says %s", c.Field, value(c.From), value(c.To))
		text.WriteString(Line(line) + "\n")
	}
	return text.String()
}
