package simulation

import (
	"fmt"
	"strings"

	"pgregory.net/rapid"

	"poolkeeper/stacks"
	"poolkeeper/stacks/api"
)

func pick[T any](w *world, label string, from ...T) T {
	return rapid.SampledFrom(from).Draw(w.t, label)
}

// theme is what a history is mostly about. Without one, most histories would never get two features to meet.
type theme struct {
	// requests are each an action and its body, in which N stands for any size.
	requests []string
	// settings are what a whole spec may add to its size and machine type.
	settings []string
}

const schedules = `schedules:
  - {cron: "10,40 * * * *", timeZone: UTC, size: 1}
  - {cron: "25,55 * * * *", timeZone: UTC, size: 3}`

var themes = map[string]theme{
	"scaling": {
		[]string{"scale {size: N, for: 40m}", "scale size: N", "scale {size: N, for: 5m}", "patch size: N", "scale by: 2",
			"scale by: -1", "unscale", "rollback revision: 2"},
		[]string{schedules, "repairDrift: true"},
	},
	"replacing": {
		[]string{"patch machineType: large", "patch machineType: small", "put", "rollback revision: 1", "delete"},
		[]string{"", schedules, "ttl: 16m"},
	},
	"expiring": {
		[]string{"patch ttl: null", "patch size: N", "put", "delete", "patch ttl: 16m", "patch deletionPolicy: prevent"},
		[]string{"ttl: 16m"},
	},
	"protecting": {
		[]string{"put", "delete", "patch deletionPolicy: delete", "patch machineType: large", "rollback revision: 1",
			"rollback revision: 3", "patch {}", "reapply", "refresh", "patch repairDrift: true"},
		[]string{"deletionPolicy: prevent", "", "repairDrift: true"},
	},
}

func (w *world) anyTheme() theme {
	return themes[pick(w, "theme", "replacing", "scaling", "expiring", "protecting")]
}
func (w *world) anyPool() string { return pick(w, "pool", "web", "web", "web", "web", "db") }
func (w *world) anySize() int    { return pick(w, "size", 2, 4, 1, 5, 3, 6, 0) }

// anyRequest may well be one that is refused.
func (w *world) anyRequest() stacks.Submission {
	from := w.theme
	if pick(w, "strays", false, false, false, true) {
		from = w.anyTheme()
	}
	action, body, _ := strings.Cut(pick(w, "request", from.requests...), " ")
	sub := stacks.Submission{Cluster: cluster, Pool: w.anyPool(), Action: api.Action(action), Revive: true}
	if sub.Pool == "db" && pick(w, "creates", true, false) {
		sub.Action = api.ActionPut
	}
	if sub.Action == api.ActionPut {
		body = w.anySpec()
	} else if strings.Contains(body, "N") {
		body = strings.Replace(body, "N", fmt.Sprint(w.anySize()), 1)
	}
	if sub.Body = []byte(body); sub.Action != api.ActionScale && sub.Action != api.ActionUnscale {
		sub.Replace = pick(w, "replace", api.Surge, api.Recreate, api.Surge, "")
	}
	return sub
}

func (w *world) anySpec() string {
	return fmt.Sprintf("size: %d\nmachineType: %s\n%s",
		w.anySize(), pick(w, "machine", "small", "large"), pick(w, "setting", w.theme.settings...))
}
