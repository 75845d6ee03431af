package run

import (
	"poolkeeper/stacks/access"
	"poolkeeper/stacks/api"
)

// The most unfinished runs that one pool or one caller may have. Previews count apart, so they hold up no change.
const (
	maxChangesPerPool    = 100
	maxChangesPerCaller  = 2000
	maxPreviewsPerCaller = 200
)

// CheckBacklog refuses a run that would be one too many among the open ones.
func CheckBacklog(open []Open, r *Run) error {
	ofPool, ofCaller, preview := 0, 0, r.Request.DryRun
	for _, other := range open {
		if other.DryRun == preview && other.Cluster == r.Cluster && other.Pool == r.Pool {
			ofPool++
		}
		if other.DryRun == preview && other.RequestedBy == r.RequestedBy {
			ofCaller++
		}
	}
	switch {
	case preview && ofCaller >= maxPreviewsPerCaller:
		return api.Errorf(api.RateLimited, "%s already has %d unfinished previews", r.RequestedBy, ofCaller)
	case preview || r.RequestedBy == access.System:
		return nil
	case ofPool >= maxChangesPerPool:
		return api.Errorf(api.RateLimited, "pool %s already has %d unfinished runs", r.Pool, ofPool)
	case ofCaller >= maxChangesPerCaller:
		return api.Errorf(api.RateLimited, "%s already has %d unfinished runs", r.RequestedBy, ofCaller)
	}
	return nil
}
