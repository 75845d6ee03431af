package run

import (
	"slices"

	"poolkeeper/stacks/api"
	"poolkeeper/stacks/pool"
)

// Response is what becomes of a run that has begun and cannot go on.
type Response int

// The responses to a failure.
const (
	// End: the run undoes its cordons and ends.
	End Response = iota
	// Undo: the run rolls back unasked.
	Undo
	// Wait: the run pauses, for a person to decide.
	Wait
)

// RespondTo decides what follows a failure. A run never ends while its pool has two generations, so no other run
// meets them. A surge rolls back only if no workload has been moved, and Kubernetes is there to tell.
func (r *Run) RespondTo(failure error, p *pool.Pool) Response {
	w := r.Work
	switch {
	case p.Next == nil && api.HasCode(failure, api.DrainBlocked) && r.CanceledBy == "":
		return Wait
	case p.Next == nil:
		return End
	case w.Rollback != nil || !w.CanRollBack(p) || w.Steps.Touched(api.StepDrain):
		return Wait
	case api.HasCode(failure, api.Canceled, api.DeadlineExceeded, api.KubernetesError, api.DrainBlocked):
		return Wait
	}
	return Undo
}

// MustPause reports whether a run that has failed, and has done what it could about that, may not end.
// p is nil if the pool's record could not be read.
func (r *Run) MustPause(failure error, p *pool.Pool) bool {
	return r.Begun() && (p == nil || r.RespondTo(failure, p) != End || r.Work.MayHaveCordoned(p.Current))
}

// CanRollBack reports whether there is still an old pool to go back to. p may be nil.
func (w *Work) CanRollBack(p *pool.Pool) bool {
	lost := p != nil && p.Next != nil && !p.Current.Exists()
	return !lost && !w.Steps.Touched(api.StepDelete)
}

// RollBack sets the run to undo whatever its steps may have done, last first.
func (w *Work) RollBack(reason *api.Error) {
	w.Rollback = &Rollback{Reason: *reason}
	for _, s := range slices.Backward(w.Steps) {
		if s.Touched() {
			w.Rollback.Steps = append(w.Rollback.Steps, StepsOn(s.Generation, s.CloudName, undoes[s.Action]...)...)
		}
	}
}

// AbandonRollback turns the run forward again. If the rollback had begun to drain the new nodes, that is undone first.
func (w *Work) AbandonRollback() {
	if w.Rollback != nil && w.Rollback.Steps.Touched(api.StepDrain) && !w.Steps.Has(api.StepUncordon) {
		drain := w.Rollback.Steps[w.Rollback.Steps.Index(api.StepDrain)]
		w.Steps = slices.Concat(StepsOn(drain.Generation, drain.CloudName, api.StepUncordon), w.Steps)
	}
	w.Rollback = nil
}

// MayHaveCordoned reports whether the run may have cordons left on a generation's nodes.
func (w *Work) MayHaveCordoned(g *pool.Generation) bool {
	cordoned := false
	for _, s := range w.all() {
		switch {
		case !g.Exists() || s.Generation != g.N:
		case s.Action == api.StepUncordon:
			cordoned = s.State != api.StepDone
		case s.Action == api.StepDrain && s.Touched():
			cordoned = true
		}
	}
	return cordoned
}
