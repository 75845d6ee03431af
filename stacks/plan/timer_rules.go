package plan

import (
	"fmt"

	"poolkeeper/programs/schema"
	"poolkeeper/programs/spec"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/pool"
	"poolkeeper/stacks/run"
)

// checkSchedules refuses now what a firing would be refused for at night. A schedule that
// was already impossible stands in the way of nothing but its own firing.
func (f Facts) checkSchedules(d *Decision) error {
	return f.scheduleProblems(*d.Spec).Without(f.scheduleProblems(f.Pool.LastSpec())).Err()
}

func (f Facts) scheduleProblems(desired spec.Spec) (problems schema.Problems) {
	for i, schedule := range desired.Schedules {
		at := fmt.Sprintf("schedules[%d]", i)
		switch reason, refused := f.Provider().Refused["autoscaling"]; {
		case schedule.Reset:
		case schedule.Autoscaling != nil && refused:
			problems.Addf(at+".autoscaling", "%s", reason)
		case schedule.Size != nil && f.Autoscales(desired):
			problems.AddUnder(at, errSizeOfAutoscaled)
		default:
			scaled := f.Overridden(desired, schedule.Override())
			problems.AddUnder(at, f.Provider().CheckSize(f.NewTarget(f.Pool.Current, scaled)).Err())
		}
	}
	return problems
}

// checkReturn refuses a spec whose faults only its override hides, since that could then never end.
func (f Facts) checkReturn(d *Decision) error {
	if d.Work.Override == nil || spec.SameJSON(d.Spec, f.Pool.Spec) {
		return nil
	}
	_, err := f.Provider().Plan(f.Goal(f.Pool.Current, *d.Spec, run.Work{Kept: d.Work.Kept}))
	return err
}

// checkControlPlaneTimers refuses what would later need a person's consent, with nobody there to give it.
func (f Facts) checkControlPlaneTimers(d *Decision) error {
	var field string
	switch {
	case len(d.Spec.Schedules) > 0:
		field = "schedules"
	case deletesItself(*d.Spec):
		field = "ttl"
	case d.Work.Override.IsTimed():
		field = "for"
	default:
		return nil
	}
	if roles := f.Provider().ControlPlaneFields(f.Completed(*d.Spec)); len(roles) > 0 {
		return schema.Invalid(field,
			"these nodes are part of the control plane (%s), so only a person may take any away", roles[0])
	}
	return nil
}

func deletesItself(s spec.Spec) bool { return s.Lifetime() > 0 && s.DeletionPolicy != spec.Abandon }

// checkTimer refuses a timer's run that is no longer called for, or would go too far.
func (f Facts) checkTimer(d Decision) *api.Error {
	p, timer, asked := f.Pool, f.Run.Timer, f.Queue.Requested()
	switch {
	case timer == "":
	case p.TimersHeld != "":
		return api.Errorf(api.Conflict, "the timers of pool %s are held, since %s", p.Name, p.TimersHeld)
	case timer == pool.Expiry && (p.Expiry == nil || p.Expiry.At.After(f.Now) || !p.Expiry.Warned):
		return api.Errorf(api.Conflict, "pool %s has been given longer to live", p.Name)
	case d.Work.Create != nil || d.Plan.Disruption == spec.DisruptionRolls:
		return api.Errorf(api.ReplacementRefused,
			"making pool %s match its spec takes new nodes throughout, which is left to a person", p.Name)
	case takesAway(d.Plan) && asked != nil:
		return api.Errorf(api.Conflict,
			"%s has asked for a change to pool %s, which comes first (%s)", asked.RequestedBy, p.Name, asked.ID)
	}
	return nil
}

// armsTimers reports whether a decision sets up a later deletion or scaling, which then needs no approval of its own.
func (f Facts) armsTimers(d Decision) bool {
	if d.Spec == nil {
		return false
	}
	next, last := *d.Spec, f.Pool.LastSpec()
	expires := next.Lifetime() > 0 && next.Lifetime() != last.Lifetime() || deletesItself(next) && !deletesItself(last)
	return expires || len(next.Schedules) > 0 && f.reschedules(next) || f.shrinksLater(d)
}

// shrinksLater reports whether a timed scale will take away nodes that the pool has now, and would have kept longer.
func (f Facts) shrinksLater(d Decision) bool {
	p, next := f.Pool, d.Work.Override
	if !next.IsTimed() || !p.Current.Exists() {
		return false
	}
	then := f.Overridden(*d.Spec, d.Work.Return)
	endsNoSooner := p.Override.IsTimed() && !next.Until.Before(*p.Override.Until)
	if endsNoSooner && f.MaxNodes(then) >= f.MaxNodes(f.Overridden(p.LastSpec(), p.Timers.Return)) {
		return false // That much was agreed.
	}
	_, now := p.Current.Live.Spec.Largest()
	return (then.Size != nil || f.Autoscales(then)) && f.MaxNodes(then) < now
}

func (f Facts) reschedules(next spec.Spec) bool {
	return !spec.SameJSON(next.Schedules, f.Pool.LastSpec().Schedules)
}
