package pool

import (
	"slices"
	"time"

	"poolkeeper/programs/spec"
	"poolkeeper/stacks/api"
)

// Timer is something that poolkeeper does to a pool unasked.
type Timer string

// The timers, most urgent first.
const (
	Warning     Timer = "warning"
	Expiry      Timer = "expiry"
	Schedule    Timer = "schedule"
	OverrideEnd Timer = "timer"
	Repair      Timer = "repair"
)

var timers = []Timer{Warning, Expiry, Schedule, OverrideEnd, Repair}

// Why a pool's timers are held.
const (
	heldRestored = "its record came from a backup, and its spec may be out of date"
	heldUnproven = "none of its nodes is one that poolkeeper has seen, so it may be another pool of the same name"
)

// Timers is what a pool's timers remember.
type Timers struct {
	// NotBefore holds back a timer whose last try has not been seen to succeed.
	NotBefore map[Timer]time.Time `json:"notBefore,omitempty"`
	// Return is what a timed override ends in: the one that it began from, or what the schedules have asked for since.
	Return *spec.Override `json:"scheduled,omitempty"`
	// SizeBefore and SizeAsked outlast a scale that failed, which may have resized the pool all the same.
	SizeBefore *int `json:"sizeBefore,omitempty"`
	SizeAsked  *int `json:"sizeAsked,omitempty"`
	// ExtensionKey is the retry key of the last extension, if it had one.
	ExtensionKey string `json:"extensionKey,omitempty"`
	// Restored is when a restored record's pool was last read. Until a later reading agrees
	// with the record, the record may be what is out of date, so nothing is repaired.
	Restored time.Time `json:"restored,omitzero"`
}

// Delay stops a timer from firing before a time.
func (t *Timers) Delay(timer Timer, until time.Time) {
	if t.NotBefore == nil {
		t.NotBefore = map[Timer]time.Time{}
	}
	t.NotBefore[timer] = until
}

// RetryAfter is how long the timer waits after a try that has not succeeded.
func (t Timer) RetryAfter() time.Duration {
	if t == Repair {
		return time.Hour
	}
	return 5 * time.Minute
}

// IntendedSpec is the applied spec or, until there is one, the spec that the pool was being created with.
func (p *Pool) IntendedSpec() spec.Spec {
	if p.Spec == nil && p.Current != nil {
		return p.Current.Spec
	}
	return p.LastSpec()
}

// HasTimers reports whether anything is set to happen to the pool unasked.
func (p *Pool) HasTimers() bool {
	s := p.IntendedSpec()
	return s.Lifetime() > 0 || len(s.Schedules) > 0 || s.RepairDrift || p.Override.IsTimed()
}

// firesAt is the time at which a timer fires, or zero.
func (p *Pool) firesAt(timer Timer) (at time.Time) {
	switch {
	case p.TimersHeld != "":
		return at
	case timer == Warning && p.Expiry != nil && !p.Expiry.Warned:
		at = p.Expiry.At.Add(-p.notice())
	case timer == Expiry && p.Expiry != nil && p.Expiry.Warned:
		at = p.Expiry.At
	case !p.Current.Exists():
		return at // The others change a pool, and never bring one back.
	case timer == Schedule && p.NextFiring != nil:
		at = p.NextFiring.At
	case timer == OverrideEnd && p.Override.IsTimed():
		at = *p.Override.Until
	case timer == Repair && p.needsRepair():
		at = p.Current.Outputs.ObservedAt
	default:
		return at
	}
	return latest(at, p.Timers.NotBefore[timer])
}

func (p *Pool) needsRepair() bool {
	status, _ := p.Status()
	return p.LastSpec().RepairDrift && len(p.Drift) > 0 && status == api.PoolReady && p.Timers.Restored.IsZero()
}

// DueTimer returns the most urgent timer whose time has come, or "".
func (p *Pool) DueTimer(now time.Time) Timer {
	for _, timer := range timers {
		if at := p.firesAt(timer); !at.IsZero() && !at.After(now) {
			return timer
		}
	}
	return ""
}

// NextDue is when the first timer fires, or zero.
func (p *Pool) NextDue() (first time.Time) {
	for _, timer := range timers {
		if at := p.firesAt(timer); !at.IsZero() && (first.IsZero() || at.Before(first)) {
			first = at
		}
	}
	return first
}

// ScheduledOverride is the override that the timers call for by a time. Of several missed firings, the last counts.
func (p *Pool) ScheduledOverride(by time.Time) *spec.Override {
	if p.NextFiring != nil {
		if missed := spec.LastFiring(p.Spec.Schedules, p.NextFiring.At, by); missed != nil {
			return missed.Schedule.Override()
		}
	}
	return p.Timers.Return
}

// HoldTimers is for a restored record: any of its timers may have been changed or removed after the backup.
func (p *Pool) HoldTimers() {
	if p.HasTimers() {
		p.TimersHeld = heldRestored
	}
	if p.Current.Exists() {
		p.Timers.Restored = p.Current.Outputs.ObservedAt
	}
}

// ReleaseTimers lets held timers act again. The ttl starts afresh, and firings that were missed are skipped.
func (p *Pool) ReleaseTimers(now time.Time) {
	if p.TimersHeld = ""; p.Expiry != nil {
		p.Expiry = &api.Expiry{At: latest(p.Expiry.At, now.Add(p.IntendedSpec().Lifetime()))}
	}
	if p.NextFiring != nil {
		p.NextFiring = spec.NextFiring(p.Spec.Schedules, now)
	}
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }
