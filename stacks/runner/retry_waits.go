package runner

import (
	"hash/crc32"
	"time"

	"github.com/cenkalti/backoff/v7"
)

// retryWaits are the waits between the attempts of a run. They stop early enough
// for the run to end with the error that it was waiting out, and not with its deadline.
type retryWaits struct {
	backoff.BackOff
	// budget is what is left for waiting. Attempts do not use it up: one may work for an hour, and then meet an error.
	budget time.Duration
	// lastStart is the latest time at which an attempt may begin.
	lastStart time.Time
}

// newRetryWaits spreads pools out by their names, so that they do not all try again at once, and a history repeats.
func newRetryWaits(pool string, budget time.Duration, lastStart time.Time) *retryWaits {
	unit := time.Duration(70+crc32.ChecksumIEEE([]byte(pool))%60) * time.Millisecond
	growing := &backoff.ExponentialBackOff{InitialInterval: 2 * unit, Multiplier: 3, MaxInterval: 150 * unit}
	return &retryWaits{growing, budget, lastStart}
}

func (w *retryWaits) NextBackOff() time.Duration {
	wait := min(w.BackOff.NextBackOff(), w.budget)
	if wait == 0 || wait > time.Until(w.lastStart) {
		return backoff.Stop
	}
	w.budget -= wait
	return wait
}
