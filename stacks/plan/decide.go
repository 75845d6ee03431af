// Package plan holds the product's rules: what a request comes to, the steps that carry it out,
// every reason to refuse it, and what a finished run or a due timer does to a pool. It does no I/O.
package plan

import (
	"slices"
	"strings"
	"time"

	"poolkeeper/programs"
	"poolkeeper/programs/schema"
	"poolkeeper/programs/spec"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/pool"
	"poolkeeper/stacks/run"
)

// Facts are all that a decision depends on.
type Facts struct {
	// Resolver has the pool, as it was last observed, and its cluster's policy.
	pool.Resolver
	Run      *run.Run
	Now      time.Time
	Currency string
	Freeze   *api.Freeze
	Queue    run.Queue
	// ClusterNodes and TeamNodes are in use on the cluster, this pool's included. They are 0 where there is no limit.
	ClusterNodes, TeamNodes int
	// Revision is the one that a rollback names, if the pool has it.
	Revision *api.Revision
	// Expired is the last pool of this name, if that deleted itself.
	Expired *pool.Expired
	// Unreported are the pool's settings that only its cloud's own API shows. Only a replacement needs them.
	Unreported []string
}

// Decision is what a request comes to.
type Decision struct {
	Plan spec.Plan
	// Spec is nil for a delete.
	Spec *spec.Spec
	Work run.Work
	// asked is Spec while it still names any preset that it has taken a field out of.
	asked spec.Spec
	// nodes is the most that the pool will have, and peak the most on the way there.
	nodes, peak int
}

// Decide serves a preview, a submission and the start of a run alike. It fails if no plan can be made, and
// otherwise lists in the plan every reason not to apply it. A refresh or an import has no plan yet.
func Decide(f Facts) (d Decision, err error) {
	if err := f.checkPreconditions(); err != nil {
		return d, err
	}
	switch f.Run.Request.Action {
	case api.ActionRefresh, api.ActionImport:
		return d, nil
	case api.ActionDelete:
		d = f.deletion()
	default:
		if d, err = f.change(); err != nil {
			return Decision{}, err
		}
	}
	d.Work.Steps = f.steps(d)
	if err := f.checkDeletable(d); err != nil {
		return Decision{}, err
	}
	d.Plan.Cost, d.Plan.Phases = f.cost(d), f.phases(d)
	if g := f.Pool.Current; g.Exists() {
		d.Plan.ControlPlaneLoss = f.Provider().ControlPlaneLoss(g.Live, d.Plan)
	}
	d.Plan.Refusals, d.Plan.NeedsApproval = f.refusals(d), f.needsApproval(d)
	return d, nil
}

// Refusal is the first of the plan's refusals, or nil.
func (d Decision) Refusal() error {
	if len(d.Plan.Refusals) == 0 {
		return nil
	}
	return api.ErrorOf(d.Plan.Refusals[0])
}

func (f Facts) checkPreconditions() error {
	p, request := f.Pool, f.Run.Request
	switch {
	case request.IfVersion != "" && !isAt(p, request.IfVersion):
		return api.Errorf(api.PreconditionFailed,
			"pool %s is not at the version asked for; its revision is %d", p.Name, p.Revision)
	case request.IfAbsent && (p.Spec != nil || p.Current.MayExist()):
		return api.Errorf(api.PreconditionFailed, "pool %s exists already", p.Name)
	case request.Action == api.ActionImport && p.Current.MayExist():
		return api.Errorf(api.Conflict,
			"there is already a pool %s on cluster %s: import under another name", p.Name, p.Cluster)
	}
	return nil
}

// isAt reads versions as an If-Match header has them: a list, quoted or not, or * for any.
func isAt(p *pool.Pool, versions string) bool {
	listed := strings.FieldsFunc(versions, func(r rune) bool { return strings.ContainsRune(`", `, r) })
	return p.Spec != nil && (versions == "*" || slices.Contains(listed, p.Version()))
}

func (f Facts) deletion() Decision {
	if g := f.Pool.Current; g.Exists() && DeletionPolicy(f.Pool) != spec.Abandon {
		return Decision{Plan: spec.Deletion(f.Provider().Summary(g.Live), spec.DisruptionRemoves)}
	}
	return Decision{Plan: spec.Deletion(nil, spec.DisruptionNone)}
}

// DeletionPolicy also covers a pool whose create was cut short, unless that came out unusable and has to go.
func DeletionPolicy(p *pool.Pool) spec.DeletionPolicy {
	if p.Spec == nil && p.Current.Exists() && !p.Current.FailedToCreate() {
		return p.Current.Spec.DeletionPolicy
	}
	return p.LastSpec().DeletionPolicy
}

// checkDeletable refuses a delete that the cloud would, before anything is drained for it.
func (f Facts) checkDeletable(d Decision) error {
	if g := f.Pool.Current; d.Work.Steps.Has(api.StepDelete) && g.Exists() && g.Live.Status.Undeletable != "" {
		return api.Errorf(api.Conflict, "pool %s cannot be deleted or replaced: %s. "+
			"With deletionPolicy: abandon, a delete forgets it", f.Pool.Name, g.Live.Status.Undeletable)
	}
	return nil
}

// Goal is what a generation is to become under a run's spec and work.
func (f Facts) Goal(g *pool.Generation, s spec.Spec, work run.Work) programs.Goal {
	return programs.Goal{
		Pool: f.Target(g, f.Overridden(s, work.Override)), Applied: f.Wanted(),
		ForceSize: f.Run.Request.Action == api.ActionScale, Kept: work.Kept,
	}
}

// The largest spec. A plan is made while other writes wait, and patches could otherwise grow a spec without end.
const (
	maxSpecFields = 1000
	maxSpecBytes  = 2 * api.MaxBody
)

// checkSpecSize lets a spec that is already too large stay so.
func checkSpecSize(next, last spec.Spec) error {
	if n := len(next.Fields()); n > maxSpecFields && n > len(last.Fields()) {
		return schema.Invalid("", "a spec may have %d fields, labels included, and this one has %d", maxSpecFields, n)
	}
	if n := len(spec.MustJSON(next)); n > maxSpecBytes && n > len(spec.MustJSON(last)) {
		return schema.Invalid("", "a spec may have %d bytes as JSON, and this one has %d", maxSpecBytes, n)
	}
	return nil
}
