package ctl

import (
	"context"
	"errors"
	"slices"

	"poolkeeper/cmd/poolctl/internal/manifest"
	"poolkeeper/cmd/poolctl/internal/render"
	"poolkeeper/programs/schema"
	"poolkeeper/stacks/api"
)

// checkApplicable fails with all that the previews say would stop an apply half-way through its files.
func (s *Session) checkApplicable(ctx context.Context, documents []manifest.Document, previews []api.Run) error {
	paused, err := s.pausedRuns(ctx, Filter{})
	if err != nil {
		return err
	}
	var failures []error
	for i, preview := range previews {
		if render.StaysExpired(preview) {
			continue
		}
		failures = append(failures, locate(documents[i], preview.Refusals()))
		samePool := func(run api.Run) bool { return run.Cluster == preview.Cluster && run.Pool == preview.Pool }
		if at := slices.IndexFunc(paused, samePool); at >= 0 {
			failures = append(failures, documents[i].Locate(errPaused(paused[at])))
		}
	}
	return errors.Join(failures...)
}

// locate gives each refusal the line of the document that causes it.
func locate(d manifest.Document, refusals []*api.Error) error {
	var failures []error
	for _, refusal := range refusals {
		var failure error = reason(refusal)
		if fields := refusal.Fields; len(fields) > 0 && refusal.Message == fields.Error() {
			failure = byField(failure)
		} else if len(fields) > 0 {
			failure = schema.Invalid("spec."+render.Line(fields[0].Field), "%v", failure)
		}
		failures = append(failures, d.Locate(failure))
	}
	return errors.Join(failures...)
}
