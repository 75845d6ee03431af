package auth

import (
	"sync"

	"golang.org/x/time/rate"

	"poolkeeper/stacks/access"
	"poolkeeper/stacks/api"
)

// limiters are token buckets by caller and purpose. Callers are authenticated,
// so there are only as many as the operator has let in.
type limiters struct{ buckets sync.Map }

type bucketKey struct {
	caller, purpose string
	limit           rate.Limit
	burst           int
}

// allow takes a token from a bucket that refills count times in that many seconds.
func (l *limiters) allow(caller, purpose string, count, seconds int) bool {
	key := bucketKey{caller, purpose, rate.Limit(count) / rate.Limit(seconds), count}
	bucket, ok := l.buckets.Load(key)
	if !ok {
		bucket, _ = l.buckets.LoadOrStore(key, rate.NewLimiter(key.limit, key.burst))
	}
	return bucket.(*rate.Limiter).Allow()
}

// Throttle counts a request against the caller's rate limit. Its refusals are
// not Audited, since that would let a flood fill the disk.
func (a *Auth) Throttle(caller access.Caller) error {
	if limit := a.Config().RateLimit.RequestsPerSecond; !a.limits.allow(caller.Name, "requests", limit, 1) {
		return api.Errorf(api.RateLimited, "%s has made more than %d requests a second", caller.Name, limit)
	}
	return nil
}

// ThrottleWrites counts a request that is stored and Audited. Each kind has an allowance of its own.
func (a *Auth) ThrottleWrites(caller access.Caller, kind string) error {
	if limit := a.Config().RateLimit.RunsPerMinute; !a.limits.allow(caller.Name, kind, limit, 60) {
		return api.Errorf(api.RateLimited, "%s has asked for more than %d %s a minute", caller.Name, limit, kind)
	}
	return nil
}
