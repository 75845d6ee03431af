package stacks

import (
	"poolkeeper/programs"
	"poolkeeper/programs/schema"
	"poolkeeper/programs/spec"
	"poolkeeper/stacks/api"
)

// Submission asks for a run.
type Submission struct {
	Cluster, Pool string
	Action        api.Action
	// Body is YAML or JSON: the spec, patch, api.Scale, api.Rollback or api.Import that Action takes.
	Body []byte
	api.Options
	// Team owns a new pool. It may be left out by a caller who has only one.
	Team string
	// IdempotencyKey, if set, makes the same submission by the same caller return the same run.
	IdempotencyKey string
}

func readRequest(provider *programs.Provider, sub Submission) (request api.Request, err error) {
	request = api.Request{Action: sub.Action, Options: sub.Options}
	if err := checkOptions(sub.Options); err != nil {
		return request, err
	}
	switch hasDocument, err := api.CheckBody(sub.Body); {
	case err != nil:
		return request, err
	case !hasDocument && sub.Action == api.ActionPatch:
		return request, api.Errorf(api.BadRequest, "the patch is empty: to undo all drift, send {}")
	}
	switch sub.Action {
	case api.ActionPut:
		request.Spec = new(spec.Spec)
		if *request.Spec, err = provider.ReadSpec(sub.Body); err == nil && request.Spec.Preset != "" {
			request.Patch, err = provider.ReadStated(sub.Body)
		}
	case api.ActionPatch:
		request.Patch, err = provider.ReadPatch(sub.Body)
	case api.ActionScale:
		if request.Scale, err = api.Decode[*api.Scale](sub.Body); err == nil {
			err = checkScale(provider, request.Scale)
		}
	case api.ActionRollback:
		request.Rollback, err = api.Decode[*api.Rollback](sub.Body)
	case api.ActionImport:
		request.Import, err = api.Decode[*api.Import](sub.Body)
		if err == nil && !provider.ID.MatchString(request.Import.ID) {
			err = schema.Invalid("id", "expected %s", provider.IDFormat)
		}
	}
	return request, err
}

func checkOptions(options api.Options) error {
	switch {
	case options.Replace != "" && options.Replace != api.Recreate && options.Replace != api.Surge:
		return schema.Invalid("replace", "expected %s or %s", api.Recreate, api.Surge)
	case options.Replace == api.Surge && options.SkipDrain:
		return schema.Invalid("skipDrain", "a surge always drains")
	}
	return nil
}

func checkScale(provider *programs.Provider, scale *api.Scale) error {
	hasBounds := scale.Min != nil && scale.Max != nil
	switch reason, refused := provider.Refused["autoscaling"]; {
	case scale.By != nil && (scale.Size != nil || scale.Min != nil || scale.Max != nil):
		return schema.Invalid("by", "goes instead of size, min and max")
	case scale.By != nil && *scale.By == 0:
		return schema.Invalid("by", "must be above or below 0")
	case scale.By == nil && ((scale.Size != nil) == hasBounds || (scale.Min != nil) != (scale.Max != nil)):
		return schema.Invalid("size", "give either size, or both min and max")
	case hasBounds && refused:
		return schema.Invalid("max", "%s", reason)
	case hasBounds && *scale.Min > *scale.Max:
		return schema.Invalid("min", "%d is above max (%d)", *scale.Min, *scale.Max)
	}
	return nil
}
