package stacks

import (
	"errors"
	"syscall"

	"poolkeeper/localbackend"
	"poolkeeper/programs/schema"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/engine"
	"poolkeeper/stacks/store"
)

const (
	rebuildAdvice = "; nothing was changed. An admin can rebuild it from the cloud, by a refresh with rebuild=true"
	diskAdvice    = "the data directory's disk is full: free some space and ask again"
)

// engineErrors turn each kind of engine failure into a code, with advice where there is some.
var engineErrors = map[engine.Kind]struct {
	code   api.Code
	advice string
}{
	engine.Refused:     {api.CloudError, ""},
	engine.Transient:   {api.CloudError, ""},
	engine.Unconfirmed: {api.CloudError, ""},
	engine.NotFound:    {api.CloudError, ""},
	engine.NameTaken:   {api.CloudError, ""},
	engine.Crashed:     {api.EngineFailed, ""},
	engine.Unavailable: {api.EngineFailed, ""},
	engine.Protected:   {api.ReplacementRefused, "; the provider would replace the pool for a reason that the plan does not show"},
	engine.Locked:      {api.StateLocked, ""},
	engine.Damaged:     {api.StateDamaged, rebuildAdvice},
	engine.DiskFull:    {api.DiskFull, "; " + diskAdvice},
}

// Explain gives the form in which a caller may see an error. One that was not
// expected is logged, and stays private.
func (s *Service) Explain(err error) *api.Error {
	if known, ok := errors.AsType[*api.Error](err); ok {
		return known
	}
	if problems, ok := errors.AsType[schema.Problems](err); ok {
		return &api.Error{Code: api.Invalid, Message: problems.Error(), Fields: problems}
	}
	if errors.Is(err, store.ErrUnreachable) {
		s.log.Warn("request failed", "error", err)
		return api.Errorf(api.Unavailable, "poolkeeper cannot reach its database: ask again shortly")
	}
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || store.IsFull(err) {
		return api.Errorf(api.DiskFull, diskAdvice)
	}
	if failure, ok := errors.AsType[*engine.Error](err); ok {
		return api.Errorf(engineErrors[failure.Kind].code, "%s%s", failure.Message, engineErrors[failure.Kind].advice)
	}
	if errors.Is(err, localbackend.ErrDamaged) {
		return api.Errorf(api.StateDamaged, "%v%s", err, rebuildAdvice)
	}
	s.log.Error("unexpected error", "error", err)
	return api.Errorf(api.Internal, "something went wrong in poolkeeper; its log has the cause")
}

func hasCode(err error, code api.Code) bool {
	failure, ok := errors.AsType[*api.Error](err)
	return ok && failure.Code == code
}
