package pool

import (
	"cmp"
	"time"

	"poolkeeper/programs/schema"
	"poolkeeper/programs/spec"
	"poolkeeper/stacks/api"
)

// longestLife bounds how far off extensions can put an expiry.
const longestLife = 366 * 24 * time.Hour

// Expired is what is kept of a pool that has deleted itself.
type Expired struct {
	At      time.Time  `json:"at"`
	Spec    spec.Spec  `json:"spec"`
	LastPut *spec.Spec `json:"lastPut,omitempty"`
}

// notice is how long before its expiry a pool is warned.
func (p *Pool) notice() time.Duration {
	return min(time.Duration(p.IntendedSpec().TTL)/4, 24*time.Hour)
}

// LeastNotice is the time that even a late warning leaves.
func (p *Pool) LeastNotice() time.Duration { return min(15*time.Minute, p.notice()/2) }

// Warn records that the warning has been sent, and puts the expiry off if it would leave too little time.
func (p *Pool) Warn(now time.Time) {
	p.Expiry = &api.Expiry{At: latest(p.Expiry.At, now.Add(p.LeastNotice())), Warned: true}
}

// Extend puts off the expiry, which the pool must have. Given 0, it does so by the ttl.
func (p *Pool) Extend(by api.Duration, now time.Time) error {
	at := latest(p.Expiry.At, now).Add(time.Duration(cmp.Or(by, p.IntendedSpec().TTL)))
	if at.Sub(now) > longestLife {
		return schema.Invalid("for", "that is more than a year away: take ttl out of the spec instead")
	}
	// Someone who extends by less than the notice knows already.
	p.Expiry = &api.Expiry{At: at, Warned: at.Sub(now) <= p.notice()}
	delete(p.Timers.NotBefore, Expiry)
	return nil
}
