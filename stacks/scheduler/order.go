package scheduler

import (
	"cmp"
	"slices"

	"poolkeeper/stacks/api"
	"poolkeeper/stacks/run"
)

// Limits say how many runs may be running at once.
type Limits struct {
	// Runs covers everything but previews, which have their own allowance so
	// that slow changes cannot hold them up.
	Runs, Previews int
	// Changes gives each cluster's limit on runs that write to its cloud.
	Changes func(cluster string) int
}

// Order shares the slots out: among teams on each cluster, and for previews among callers. Each has a lane of
// its own, and a free slot goes to the lane that has gone longest without one. The zero Order is ready, and
// one that is lost only costs a round. It is not safe for concurrent use.
type Order struct {
	// served is when each lane last got a slot, by clock.
	served map[lane]int
	clock  int
}

// lane holds runs that need the same slots, in the order in which they came.
type lane struct {
	party, cluster string
	writes         bool
}

func laneOf(r run.Open) lane {
	if r.DryRun {
		return lane{party: r.RequestedBy}
	}
	return lane{r.Team, r.Cluster, writes(r)}
}

func (o *Order) serve(l lane) {
	if o.served == nil {
		o.served = map[lane]int{}
	}
	o.clock++
	o.served[l] = o.clock
}

// Blockers takes the open runs, oldest first, and gives for each queued one the run that it
// waits for, or "" if it may start. That is the one just ahead, so it seldom changes.
func (o *Order) Blockers(open []run.Open, limits Limits) map[string]string {
	held := holders{}
	for _, r := range open {
		if r.Status == api.RunRunning {
			held.add(r, slotsOf(r, limits)...)
		}
		// One that has paused half-way keeps its pool, which nothing else may change until it has finished.
		if (r.Status == api.RunRunning || r.Begun) && !r.DryRun {
			held.add(r, turnOf(r))
		}
	}
	blockers, waiting := map[string]string{}, map[lane][]run.Open{}
	var lanes []lane
	for _, r := range open {
		if r.Status != api.RunQueued {
			continue
		}
		if !r.DryRun && !r.Begun {
			blockers[r.ID] = held.blocker(turnOf(r))
			held.add(r, turnOf(r))
		}
		if l := laneOf(r); blockers[r.ID] == "" {
			if waiting[l] = append(waiting[l], r); len(waiting[l]) == 1 {
				lanes = append(lanes, l)
			}
		}
	}
	slices.SortStableFunc(lanes, func(a, b lane) int { return cmp.Compare(o.served[a], o.served[b]) })
	for len(lanes) > 0 {
		l := lanes[0]
		runs, slots := waiting[l], slotsOf(waiting[l][0], limits)
		lanes = lanes[1:]
		if ahead := held.blocker(slots...); ahead != "" {
			for _, r := range runs {
				blockers[r.ID], ahead = ahead, r.ID
			}
			continue
		}
		blockers[runs[0].ID] = ""
		held.add(runs[0], slots...)
		o.serve(l)
		if waiting[l] = runs[1:]; len(runs) > 1 {
			lanes = append(lanes, l)
		}
	}
	return blockers
}

// holders are the runs in each slot.
type holders map[slot][]string

func (h holders) add(r run.Open, slots ...slot) {
	for _, s := range slots {
		h[s] = append(h[s], r.ID)
	}
}

// blocker is the last holder of the first slot that is full, or "".
func (h holders) blocker(slots ...slot) string {
	for _, s := range slots {
		if held := h[s]; len(held) >= s.capacity {
			return held[len(held)-1]
		}
	}
	return ""
}

// slot is something that a limited number of runs can hold.
type slot struct {
	name     string
	capacity int
}

func turnOf(r run.Open) slot { return slot{"pool " + r.Cluster + "/" + r.Pool, 1} }

func slotsOf(r run.Open, limits Limits) []slot {
	switch {
	case r.DryRun:
		return []slot{{"previews", limits.Previews}}
	case writes(r):
		return []slot{{"cluster " + r.Cluster, limits.Changes(r.Cluster)}, {"runs", limits.Runs}}
	}
	return []slot{{"runs", limits.Runs}}
}

func writes(r run.Open) bool { return r.Kind == api.KindUp || r.Kind == api.KindDestroy }
