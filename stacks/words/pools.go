// Package words holds the phrases and written forms that the web pages, chat and poolctl share.
// It imports no Pulumi code.
package words

import (
	"encoding/json"
	"fmt"
	"time"

	"poolkeeper/programs/spec"
	"poolkeeper/stacks/api"
)

const timeLayout = "Mon 2 Jan 15:04"

// Time writes a time in UTC.
func Time(t time.Time) string { return t.UTC().Format(timeLayout + " MST") }

// Nodes writes a number of nodes.
func Nodes(count int) string {
	if count == 1 {
		return "1 node"
	}
	return fmt.Sprintf("%d nodes", count)
}

// Size is a pool's current size, with its target if that is another, and how much of it is ready if that is known.
func Size(outputs *api.Outputs) string {
	text := Nodes(outputs.CurrentSize)
	if target := OtherTarget(outputs); target != nil {
		text = fmt.Sprintf("%d of %s", outputs.CurrentSize, Nodes(*target))
	}
	if outputs.ReadySize != nil {
		text += fmt.Sprintf(" (%d ready)", *outputs.ReadySize)
	}
	return text
}

// OtherTarget is the size that a pool's cloud is working towards, unless the pool has it.
func OtherTarget(outputs *api.Outputs) *int {
	if target := outputs.TargetSize; target != nil && *target != outputs.CurrentSize {
		return target
	}
	return nil
}

// Readiness is Kubernetes' word on a node, or else the cloud's.
func Readiness(node spec.Node) string {
	switch {
	case node.Ready == nil:
		return node.Status
	case *node.Ready:
		return "ready"
	}
	return "not ready"
}

func sizeOf(o *spec.Override) string {
	if o.Bounds != nil {
		return fmt.Sprintf("%d–%d nodes", o.Bounds.Min, o.Bounds.Max)
	}
	return Nodes(*o.Size)
}

// Override says what a pool with an override is scaled to, and until when.
func Override(pool api.Pool) string {
	o, text := pool.Override, "Scaled to "+sizeOf(pool.Override)
	switch next := pool.NextFiring; {
	case o.Scheduled:
		return text + " by a schedule"
	case next != nil && o.Until == nil:
		return text + " until the next schedule fires"
	case o.Until != nil:
		return text + " until " + Time(*o.Until)
	}
	return text + " until it is reset"
}

// Held says why a pool's timers do not act.
func Held(pool api.Pool) string { return "Its timers are held, since " + pool.TimersHeld + "." }

// ExpiryEffect says what happens to a pool when it expires.
func ExpiryEffect(pool api.Pool) string {
	if pool.Spec != nil && pool.Spec.DeletionPolicy == spec.Abandon {
		return "is forgotten and left running"
	}
	return "deletes itself"
}

// Effect is what a schedule scales to.
func Effect(s spec.Schedule) string {
	if s.Reset {
		return "the spec's size"
	}
	return sizeOf(s.Override())
}

// Schedule writes a schedule on one line.
func Schedule(s spec.Schedule) string {
	return fmt.Sprintf("%s (%s): %s", s.Cron, s.TimeZone, Effect(s))
}

// Firing says what a schedule does next, by the clocks of its own zone.
func Firing(f spec.Firing) string {
	zone, err := f.Schedule.Zone()
	if err != nil {
		zone = time.UTC // A client may be older than the zone.
	}
	return fmt.Sprintf("%s on %s %s", Effect(f.Schedule), f.At.In(zone).Format(timeLayout), zone)
}

// ScheduleChanges lists the schedules that a change takes away, each after a -, and those that
// it adds, after a +. It gives nothing for another field, or if only their order changes.
func ScheduleChanges(change spec.Change) (lines []string) {
	if change.Field != "schedules" {
		return nil
	}
	from, to := schedules(change.From), schedules(change.To)
	for _, schedule := range Without(from, to) {
		lines = append(lines, "- schedule "+schedule)
	}
	for _, schedule := range Without(to, from) {
		lines = append(lines, "+ schedule "+schedule)
	}
	return lines
}

// Without returns the items that the others lack, in order. Each of the others stands for one item only.
func Without(items, others []string) (rest []string) {
	unmatched := map[string]int{}
	for _, other := range others {
		unmatched[other]++
	}
	for _, item := range items {
		if unmatched[item]--; unmatched[item] < 0 {
			rest = append(rest, item)
		}
	}
	return rest
}

func schedules(list json.RawMessage) (lines []string) {
	var decoded []spec.Schedule
	_ = json.Unmarshal(list, &decoded) // a field that is not set has none
	for _, s := range decoded {
		lines = append(lines, Schedule(s))
	}
	return lines
}
