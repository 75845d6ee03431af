// Package env holds what every part of the service that does I/O needs.
package env

import (
	"errors"
	"log/slog"
	"syscall"
	"time"

	"poolkeeper/localbackend"
	"poolkeeper/programs/schema"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/config"
	"poolkeeper/stacks/engine"
	"poolkeeper/stacks/store"
)

// Env is the service's database, log, config and clock.
type Env struct {
	DB  *store.Store
	Log *slog.Logger
	// Config returns the config in force.
	Config func() *config.Config
	// Now is the time that schedules, expiries and records go by. The sandbox can put it forward.
	Now func() time.Time
}

const (
	rebuildAdvice   = "; nothing was changed. An admin can rebuild it from the cloud, by a refresh with rebuild=true"
	protectedAdvice = "; the provider would replace the pool for a reason that the plan does not show"
	diskAdvice      = "the data directory's disk is full: free some space and ask again"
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
	engine.Protected:   {api.ReplacementRefused, protectedAdvice},
	engine.Locked:      {api.StateLocked, ""},
	engine.Damaged:     {api.StateDamaged, rebuildAdvice},
	engine.DiskFull:    {api.DiskFull, "; " + diskAdvice},
}

// Explain gives the form in which a caller may see an error. One that was not
// expected is logged, and stays private.
func (e Env) Explain(err error) *api.Error {
	if known, ok := errors.AsType[*api.Error](err); ok {
		return known
	}
	if problems, ok := errors.AsType[schema.Problems](err); ok {
		return &api.Error{Code: api.Invalid, Message: problems.Error(), Fields: problems}
	}
	if errors.Is(err, store.ErrUnreachable) {
		e.Log.Warn("request failed", "error", err)
		return api.Errorf(api.Unavailable, "poolkeeper cannot reach its database: ask again shortly")
	}
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || store.IsFull(err) {
		return api.Errorf(api.DiskFull, diskAdvice)
	}
	if failure, ok := errors.AsType[*engine.Error](err); ok {
		return api.Errorf(engineErrors[failure.Kind].code, "%s%s", failure.Message, engineErrors[failure.Kind].advice)
	}
	if errors.Is(err, localbackend.ErrLocked) {
		return api.Errorf(api.StateLocked, "%v", localbackend.ErrLocked)
	}
	if errors.Is(err, localbackend.ErrDamaged) {
		return api.Errorf(api.StateDamaged, "%v%s", err, rebuildAdvice)
	}
	e.Log.Error("unexpected error", "error", err)
	return api.Errorf(api.Internal, "something went wrong in poolkeeper; its log has the cause")
}
