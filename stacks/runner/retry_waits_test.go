package runner

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cenkalti/backoff/v7"
)

func TestRetryWaits(t *testing.T) {
	const budget, lastStart = 5 * time.Second, 8 * time.Second
	errPassing := errors.New("no such host")
	for attemptTakes := time.Duration(0); attemptTakes < lastStart; attemptTakes += 50 * time.Millisecond {
		synctest.Test(t, func(t *testing.T) {
			start, worked := time.Now(), time.Duration(0)
			_, err := backoff.Retry(t.Context(), func() (struct{}, error) {
				if late := time.Since(start) - lastStart; late > 0 {
					t.Errorf("an attempt of %s began %s too late", attemptTakes, late)
				}
				time.Sleep(attemptTakes)
				worked += attemptTakes
				return struct{}{}, errPassing
			}, backoff.WithBackOff(newRetryWaits("web", budget, start.Add(lastStart))))

			if !errors.Is(err, backoff.ErrExhausted) {
				t.Errorf("attempts of %s ended with %v, want the waits to have run out", attemptTakes, err)
			}
			if waited := time.Since(start) - worked; waited > budget || attemptTakes == 0 && waited < budget {
				t.Errorf("attempts of %s had waits of %s in all, with a budget of %s", attemptTakes, waited, budget)
			}
		})
	}
}
