package plan

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"poolkeeper/programs"
	"poolkeeper/programs/schema"
	"poolkeeper/programs/spec"
	"poolkeeper/stacks/api"
)

// desired merges the request onto the last applied spec and override.
func (f Facts) desired() (next spec.Spec, override *spec.Override, err error) {
	p, request := f.Pool, f.Run.Request
	// A rollback can undo a replacement that failed after its delete.
	mayCreate := request.Action == api.ActionReapply || request.Action == api.ActionRollback && p.Failure != nil
	switch {
	case request.Action == api.ActionPut:
	case p.Spec == nil:
		return next, nil, api.Errorf(api.NotInCloud, "no spec has been applied to pool %s yet: send a whole one", p.Name)
	case !p.Current.Exists() && !mayCreate:
		return next, nil, api.Errorf(api.NotInCloud,
			"the cloud does not have pool %s: create it again from its whole spec", p.Name)
	}
	switch next = p.LastSpec(); request.Action {
	case api.ActionPut:
		if next, err = f.put(); err == nil && p.Imported != nil {
			// What the cloud chose, and only the import wrote down, stays.
			goal := programs.Goal{Pool: f.Target(p.Current, next), Applied: f.Wanted()}
			next = f.Provider().WithChosen(goal, *p.Imported)
		}
	case api.ActionPatch:
		next, err = f.patch(request.Patch)
	case api.ActionRollback:
		return f.rollback()
	case api.ActionScale:
		override, err = f.scale(request.Scale)
		return next, override, err
	case api.ActionUnscale:
		return next, nil, nil
	}
	return next, f.overrideUnder(next), err
}

// put lays a whole spec over its preset. Neither lifts the pool's deletionPolicy by leaving it out.
func (f Facts) put() (s spec.Spec, err error) {
	request := f.Run.Request
	if s = *request.Spec; s.Preset != "" {
		preset, known := f.Cluster.Presets[s.Preset]
		if !known {
			return s, schema.Invalid("preset", "cluster %s has no preset %.60q%s", f.Cluster.Name, s.Preset,
				schema.Suggest(s.Preset, slices.Sorted(maps.Keys(f.Cluster.Presets))))
		}
		s, err = f.merge(preset, request.Patch)
	}
	s.DeletionPolicy = cmp.Or(request.Spec.DeletionPolicy, f.Pool.LastSpec().DeletionPolicy, s.DeletionPolicy)
	return s, err
}

func (f Facts) patch(patch json.RawMessage) (spec.Spec, error) {
	applied := *f.Pool.Spec
	next, err := f.merge(spec.MustJSON(applied), patch)
	if err != nil {
		return next, err
	}
	named := spec.MustDecode[map[string]json.RawMessage](patch)
	switch setsSize := named["size"] != nil && next.Size != nil; {
	case next.Preset != applied.Preset && next.Preset != "":
		return next, schema.Invalid("preset", "a patch cannot choose a preset: apply a whole spec instead")
	case setsSize && len(named) == 1 && f.Autoscales(applied):
		return next, errSizeOfAutoscaled
	case !setsSize && f.Autoscales(applied) && !f.Autoscales(next):
		next.Size = nil // That was only its starting size.
	}
	return next, nil
}

func (f Facts) merge(base, patch json.RawMessage) (spec.Spec, error) {
	merged, err := jsonpatch.MergePatch(base, patch)
	if err != nil {
		return spec.Spec{}, err
	}
	s, err := f.Provider().ReadSpec(merged)
	problems, _ := errors.AsType[schema.Problems](err)
	for i := range problems {
		problems[i].Line = 0 // It is of a document that the caller never saw.
	}
	return s, err
}

// rollback restores a revision's spec and its override, unless that has run out or was a schedule's.
// It can protect the pool again, and is no way to lift a protection unawares.
func (f Facts) rollback() (spec.Spec, *spec.Override, error) {
	p := f.Pool
	if f.Revision == nil {
		return spec.Spec{}, nil, schema.Invalid("revision", "pool %s has revisions 1 to %d", p.Name, p.Revision)
	}
	s, override := f.Revision.Spec, f.Revision.Override
	if s.DeletionPolicy != spec.Prevent {
		s.DeletionPolicy = p.Spec.DeletionPolicy
	}
	switch {
	case override != nil && !override.Scheduled && (!override.IsTimed() || override.Until.After(f.Now)):
		return s, override, nil
	case p.Override != nil && p.Override.Scheduled:
		return s, f.overrideUnder(s), nil
	}
	return s, nil, nil
}

// notes say what a rollback leaves other than its revision had it.
func (f Facts) notes(d Decision) (notes []string) {
	if f.Run.Request.Action != api.ActionRollback {
		return nil
	}
	policy := cmp.Or(d.Spec.DeletionPolicy, spec.Delete)
	if policy != cmp.Or(f.Revision.Spec.DeletionPolicy, spec.Delete) {
		notes = append(notes, "deletionPolicy stays "+string(policy)+": change it in a request of its own")
	}
	if next := d.Work.Override; next != nil && next.Scheduled {
		notes = append(notes, "the size that a schedule has set stays")
	} else if next == nil && f.Revision.Override != nil {
		notes = append(notes, "the revision's override has ended, so it is not restored")
	}
	return notes
}

// named lists the fields that the request is about, unless it stands for the whole spec.
func (f Facts) named() (fields []string, whole bool) {
	switch request := f.Run.Request; request.Action {
	case api.ActionScale, api.ActionUnscale:
		return []string{"size"}, false
	case api.ActionPatch:
		return slices.Collect(maps.Keys(spec.Flatten(request.Patch))), string(request.Patch) == "{}"
	}
	return nil, true
}

// presetOf is what a desired spec has from its preset. Only a whole spec takes a fresh copy.
func (f Facts) presetOf(desired spec.Spec) json.RawMessage {
	if action := f.Run.Request.Action; action == api.ActionPut || action == api.ActionRollback {
		return f.Cluster.Presets[desired.Preset]
	}
	return f.Pool.Preset
}

// detached stops a spec from naming a preset that it has taken a field out of. Applied as it
// stands, after an export say, it would otherwise get that field back.
func detached(s spec.Spec, preset json.RawMessage) spec.Spec {
	fields := s.Fields()
	if slices.ContainsFunc(spec.Flatten(preset).Changed(fields), func(path string) bool { return fields[path] == nil }) {
		s.Preset = ""
	}
	return s
}
