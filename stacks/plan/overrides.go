package plan

import (
	"time"

	"poolkeeper/programs/schema"
	"poolkeeper/programs/spec"
	"poolkeeper/stacks/api"
)

// errSizeOfAutoscaled refuses a request that would succeed and do nothing.
var errSizeOfAutoscaled = schema.Invalid("size",
	"this pool autoscales, so size is only its starting size: change autoscaling's min and max instead")

func (f Facts) scale(scale *api.Scale) (*spec.Override, error) {
	applied, last := *f.Pool.Spec, f.Pool.Override
	override := &spec.Override{Size: scale.Size}
	if f.Run.Timer != "" {
		due := f.Pool.ScheduledOverride(f.Now)
		override.Scheduled = due != nil && due.Scheduled
	}
	switch {
	case scale.Max != nil:
		override.Bounds = &spec.Bounds{Min: *scale.Min, Max: *scale.Max}
	case f.Autoscales(applied) || scale.By != nil && f.Autoscales(*f.Wanted()):
		return nil, errSizeOfAutoscaled
	case scale.By != nil:
		have := *f.Pool.Current.Live.Spec.Size
		if override.Size = new(have + *scale.By); *override.Size < 0 || *override.Size > spec.MaxSize {
			return nil, schema.Invalid("by", "the pool has %d nodes, so that would make %d", have, *override.Size)
		}
	}
	if scale.For > 0 {
		override.Until = new(f.Now.Add(time.Duration(scale.For)))
	}
	if last != nil {
		override.SizeBefore = last.SizeBefore
	} else if applied.Size == nil && !f.Autoscales(applied) {
		if reason := f.whyNotSize(applied, f.sizeBefore()); reason == "" {
			override.SizeBefore = f.sizeBefore()
		} else if scale.For > 0 {
			return nil, schema.Invalid("for",
				"the spec has no size, and the pool could not go back to the one that it has: %s", reason)
		}
	}
	return override, nil
}

// sizeBefore is the size that a scale begins from. It looks past a failed scale whose size the pool still has.
func (f Facts) sizeBefore() *int {
	have, timers := f.Pool.Current.Live.Spec.Size, f.Pool.Timers
	if timers.SizeAsked != nil && *timers.SizeAsked == *have {
		return timers.SizeBefore
	}
	return have
}

// returnOf is what an override ends in: nil for the spec, and for one that is not timed.
func (f Facts) returnOf(next *spec.Override, desired spec.Spec) (*spec.Override, error) {
	last, earlier := f.Pool.Override, f.Pool.Timers.Return
	switch scales := f.Run.Request.Action == api.ActionScale; {
	case !next.IsTimed():
		return nil, nil
	case !scales && earlier != nil && earlier.Scheduled && f.reschedules(desired):
		return nil, nil // What the old schedules asked for is forgotten.
	case !scales:
		return earlier, nil
	case last.IsTimed():
		return f.Pool.ScheduledOverride(f.Run.CreatedAt), nil
	}
	// Someone may have resized the pool outside. If it has fewer nodes than it should, it goes back to enough.
	wanted, size := *f.Wanted(), f.sizeBefore()
	resized := wanted.Size != nil && !f.Autoscales(wanted) && *size != *wanted.Size
	if !resized || *size < *wanted.Size && !wanted.IgnoreSizeChanges {
		return last, nil
	}
	if reason := f.whyNotSize(wanted, size); reason != "" {
		return nil, schema.Invalid("for", "the pool could not go back to the size that it has: %s", reason)
	}
	return &spec.Override{Size: size}, nil
}

// whyNotSize says why the cloud would not take a size, if it would not.
func (f Facts) whyNotSize(s spec.Spec, size *int) string {
	s.Size = size
	if problems := f.Provider().CheckSize(f.NewTarget(f.Pool.Current, s)); len(problems) > 0 {
		return problems[0].Message
	}
	return ""
}

// overrideUnder is what becomes of the pool's override under an edited spec.
func (f Facts) overrideUnder(next spec.Spec) *spec.Override {
	last, applied := f.Pool.Override, f.Pool.LastSpec()
	switch {
	case last == nil || last.Scheduled && len(next.Schedules) == 0: // Without schedules, nothing would ever end it.
		return nil
	case f.SameSize(next, applied):
		return last
	case next.Size == nil && !f.Autoscales(next) && !f.Autoscales(applied):
		// Leaving the size out asks for no other, so the pool is still to go back to the one it had.
		kept := *last
		kept.SizeBefore = applied.Size
		return &kept
	}
	return nil
}

// overrideChanges is what the request does to the override that no change of size would show.
func (f Facts) overrideChanges(next *spec.Override) []spec.Change {
	request, last := f.Run.Request, f.Pool.Override
	switch scales := request.Action == api.ActionScale; {
	case f.Run.Timer != "" || request.Action == api.ActionUnscale:
	case scales && next.Until != nil:
		return []spec.Change{{Field: spec.OverrideField + ".for", To: spec.MustJSON(request.Scale.For)}}
	case scales && last.IsTimed():
		return []spec.Change{{Field: spec.OverrideField + ".until", From: spec.MustJSON(last.Until.Truncate(time.Second))}}
	case next == nil && last != nil:
		ended := spec.Override{Size: last.Size, Bounds: last.Bounds}
		return []spec.Change{{Field: spec.OverrideField, From: spec.MustJSON(ended)}}
	case request.Action == api.ActionRollback && !spec.SameJSON(next, last):
		return []spec.Change{{Field: spec.OverrideField, To: spec.MustJSON(next)}}
	}
	return nil
}
