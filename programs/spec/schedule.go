package spec

import (
	"errors"
	"regexp"
	"strings"
	"time"
	_ "time/tzdata" // for machines that have none

	"github.com/robfig/cron/v3"

	"poolkeeper/programs/schema"
)

// Schedule scales a pool at set times.
type Schedule struct {
	Cron        string  `json:"cron" maxLength:"200" doc:"Minute, hour, day, month and weekday, such as 0 20 * * MON-FRI."`
	TimeZone    string  `json:"timeZone" maxLength:"60" doc:"An IANA name, such as Europe/Paris or UTC."`
	Size        *int    `json:"size,omitempty" minimum:"0" maximum:"10000" doc:"The size to set."`
	Autoscaling *Bounds `json:"autoscaling,omitempty" doc:"The bounds to set, instead of a size."`
	Reset       bool    `json:"reset,omitempty" doc:"Go back to the spec's own size, instead."`
}

// Firing is one time at which a schedule acts.
type Firing struct {
	At       time.Time `json:"at"`
	Schedule Schedule  `json:"schedule"`
}

// Override is what the schedule lays over the spec: nil if it resets.
func (s Schedule) Override() *Override {
	if s.Reset {
		return nil
	}
	return &Override{Size: s.Size, Bounds: s.Autoscaling, Scheduled: true}
}

// NextFiring returns the first firing after a time, or nil. Of two at the same
// moment, the one listed last wins.
func NextFiring(schedules []Schedule, after time.Time) (first *Firing) {
	for _, s := range schedules {
		if c, err := s.calendar(); err == nil {
			if at := c.next(after); !at.IsZero() && (first == nil || !at.After(first.At)) {
				first = &Firing{at, s}
			}
		}
	}
	return first
}

// LastFiring returns the latest firing from one time to another, inclusive, or nil.
func LastFiring(schedules []Schedule, from, to time.Time) (last *Firing) {
	for _, s := range schedules {
		c, err := s.calendar()
		if err != nil {
			continue
		}
		if at := c.last(from, to); !at.IsZero() && (last == nil || !at.Before(last.At)) {
			last = &Firing{at, s}
		}
	}
	return last
}

func (s Schedule) check() (problems schema.Problems) {
	_, err := s.calendar()
	problems, _ = errors.AsType[schema.Problems](err)
	if sets := s.Size != nil || s.Autoscaling != nil; sets == s.Reset || s.Size != nil && s.Autoscaling != nil {
		problems.Addf("size", "give one of size, autoscaling and reset")
	}
	return problems
}

var wordStart = regexp.MustCompile(`(^|[/_])[a-z]`)

// Zone is the schedule's time zone. IANA's names are found only with their capitals, so the usual ones are tried too.
func (s Schedule) Zone() (zone *time.Location, err error) {
	capitalized := wordStart.ReplaceAllStringFunc(strings.ToLower(s.TimeZone), strings.ToUpper)
	for _, name := range []string{s.TimeZone, capitalized, strings.ToUpper(s.TimeZone)} {
		if zone, err = time.LoadLocation(name); err == nil {
			break
		}
	}
	return zone, err
}

// calendar matches the cron expression against a wall clock that has no daylight
// saving, written in UTC. Left to itself, cron skips an hour in spring and repeats one in autumn.
type calendar struct {
	wall cron.Schedule
	zone *time.Location
}

func (s Schedule) calendar() (c calendar, err error) {
	if c.zone, err = s.Zone(); err != nil || s.TimeZone == "" || c.zone == time.Local {
		return c, schema.Invalid("timeZone",
			"%q is not a time zone: write one as IANA does, such as Europe/Paris or UTC", s.TimeZone)
	}
	if c.wall, err = parseCron(s.Cron); err != nil {
		return c, schema.Invalid("cron", "expected minute, hour, day, month and weekday (0 to 7, or SUN to SAT): %v",
			err)
	}
	if c.wall.Next(time.Unix(0, 0)).IsZero() {
		return c, schema.Invalid("cron", "no date matches %q", s.Cron)
	}
	return c, nil
}

func (c calendar) next(after time.Time) time.Time {
	for wall := c.wall.Next(c.wallAt(after)); !wall.IsZero(); wall = c.wall.Next(wall) {
		if at := c.firstReaching(wall); at.After(after) {
			return at.UTC()
		}
	}
	return time.Time{}
}

// last is zero if nothing fires from one time to the other. It bisects, since there may be years of firings.
func (c calendar) last(from, to time.Time) time.Time {
	found := c.next(from.Add(-time.Nanosecond))
	if found.IsZero() || found.After(to) {
		return time.Time{}
	}
	for limit := to; limit.Sub(found) >= time.Second; {
		middle := found.Add(limit.Sub(found) / 2)
		if at := c.next(middle); !at.IsZero() && !at.After(to) {
			found = at
		} else {
			limit = middle
		}
	}
	return found
}

func (c calendar) wallAt(t time.Time) time.Time {
	_, offset := t.In(c.zone).Zone()
	return t.Add(time.Duration(offset) * time.Second).UTC()
}

// firstReaching is the first moment at which the zone's clocks show wall, or jump past it.
func (c calendar) firstReaching(wall time.Time) time.Time {
	// No zone is a day from UTC, so this starts before the answer.
	for t := wall.Add(-24 * time.Hour); ; {
		_, change := t.In(c.zone).ZoneBounds()
		at := t.Add(max(0, wall.Sub(c.wallAt(t))))
		if change.IsZero() || at.Before(change) || !change.After(t) {
			return at
		}
		t = change
	}
}
