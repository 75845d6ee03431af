package plan

import (
	"time"

	"poolkeeper/programs/spec"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/pool"
	"poolkeeper/stacks/run"
)

// blockedRetry is how often a timer looks again while a freeze or a caller's request is in its way.
const blockedRetry = time.Minute

// DueTimer is the timer that may act on a pool now, or "". A run that awaits approval holds up an expiry and a
// repair, and the other timers only if they take nodes away, which their plan has to show.
func DueTimer(p *pool.Pool, queue run.Queue, now time.Time) pool.Timer {
	timer := p.DueTimer(now)
	if queue.Busy() || len(queue) > 0 && (timer == pool.Repair || timer == pool.Expiry) {
		return ""
	}
	return timer
}

// Fire acts on the pool's due timer, and updates the pool, which is to be stored. It returns the run that the timer
// asks for, if any, or reports that a warning is to go out. upSince is how long people have been able to reach the
// service: a warning is of no use to them while they cannot. f.Run is not used.
func Fire(f Facts, upSince time.Time) (r *run.Run, warn bool) {
	p := f.Pool
	timer := DueTimer(p, f.Queue, f.Now)
	switch {
	case timer == "":
		return nil, false
	case timer == pool.Warning || timer == pool.Expiry && p.Expiry.At.Sub(upSince) < p.LeastNotice():
		p.Warn(f.Now)
		return nil, true
	case timer == pool.Schedule && p.Override.IsTimed():
		// The timed scale outlasts the firing, and ends in what that asked for.
		p.Timers.Return, p.NextFiring = p.ScheduledOverride(f.Now), spec.NextFiring(p.Spec.Schedules, f.Now)
		return nil, false
	}
	f.Run = &run.Run{Timer: timer, Cluster: p.Cluster, Pool: p.Name, Request: requestOf(timer, p, f.Now)}
	if p.Spec != nil { // What a failed create has left has no version, and can still expire.
		f.Run.Request.IfVersion = p.Version()
	}
	_, tried := p.Timers.NotBefore[timer]
	switch {
	case f.Queue.Requested() != nil && f.wouldTakeAway():
		p.Timers.Delay(timer, f.Now.Add(blockedRetry))
		return nil, false
	case f.Freeze != nil:
		if p.Timers.Delay(timer, f.Now.Add(blockedRetry)); tried {
			return nil, false // One refusal in the audit log is enough.
		}
	default:
		p.Timers.Delay(timer, f.Now.Add(timer.RetryAfter()))
	}
	return f.Run, false
}

// wouldTakeAway leaves a request that cannot be planned to fail in a run.
func (f Facts) wouldTakeAway() bool {
	d, err := Decide(f)
	return err == nil && takesAway(d.Plan)
}

func requestOf(timer pool.Timer, p *pool.Pool, now time.Time) api.Request {
	switch timer {
	case pool.Expiry:
		return api.Request{Action: api.ActionDelete}
	case pool.Repair:
		return api.Request{Action: api.ActionReapply}
	}
	switch o := p.ScheduledOverride(now); {
	case o == nil:
		return api.Request{Action: api.ActionUnscale}
	case o.Bounds != nil:
		return api.Request{Action: api.ActionScale, Scale: &api.Scale{Min: &o.Bounds.Min, Max: &o.Bounds.Max}}
	default:
		return api.Request{Action: api.ActionScale, Scale: &api.Scale{Size: o.Size}}
	}
}
