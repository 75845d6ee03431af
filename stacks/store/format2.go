package store

import (
	"fmt"
	"slices"

	"poolkeeper/programs/cloud"
	"poolkeeper/programs/spec"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/pool"
	"poolkeeper/stacks/run"
)

// pool1 is a pool in format 1, which stored its status, and its observations apart from its generations.
type pool1 struct {
	pool.Pool
	observation1
	Status    api.PoolStatus `json:"status"`
	Error     *api.Error     `json:"error"`
	Spent     int            `json:"spent"`
	Successor *struct {
		Generation pool.Generation `json:"generation"`
		observation1
	} `json:"successor"`
}

type observation1 struct {
	Live    *cloud.Live  `json:"live"`
	Outputs *api.Outputs `json:"outputs"`
}

// work1 is a run's work in format 1, which had flags in the place of steps.
type work1 struct {
	Delete                          int
	Surge, Drain, Cordoned, Drained bool
	Undo                            *api.Error
}

// toFormat2 converts every pool, and the runs that have begun to change one. Other records are the same in both.
func toFormat2(tx *Tx) error {
	if err := tx.CheckStopped(); err != nil {
		return fmt.Errorf("convert the records to data format 2: %w", err)
	}
	pools, err := all[pool1](tx.Queries, `SELECT doc FROM pools`)
	if err != nil {
		return err
	}
	for _, old := range pools {
		if err := tx.convertPool(&old); err != nil {
			return fmt.Errorf("convert pool %s/%s to data format 2: %w", old.Cluster, old.Name, err)
		}
	}
	return nil
}

func (tx *Tx) convertPool(old *pool1) error {
	p := &old.Pool
	if p.LastSurge = old.Spent; p.Degradation == "" {
		p.Failure = old.Error
	}
	if p.Current != nil {
		p.Current = old.of(*p.Current)
	}
	if next := old.Successor; next != nil && next.Generation.N != 0 {
		p.Next = next.of(next.Generation)
	}
	if err := tx.findImport(p); err != nil {
		return err
	}
	queue, err := tx.Queue(p.Cluster, p.Name)
	if err != nil {
		return err
	}
	for _, open := range queue {
		if err := tx.convertRun(open.ID, old); err != nil {
			return err
		}
	}
	return tx.SavePool(p)
}

func (o observation1) of(g pool.Generation) *pool.Generation {
	if g.Live, g.Outputs = o.Live, o.Outputs; g.State == "broken" {
		g.State = pool.Created
	}
	return &g
}

// findImport looks for the run that imported the pool. If old runs have been deleted, the deletionPolicy
// that every import sets has to tell, which errs towards changing nothing.
func (tx *Tx) findImport(p *pool.Pool) error {
	if p.Current == nil {
		return nil
	}
	origin, err := tx.Run(p.Current.Run)
	if err != nil {
		return err
	}
	if origin != nil && origin.Kind() == api.KindImport {
		p.Current.Imported, p.Imported = true, origin.Spec
		return nil
	}
	first, err := tx.Revision(p.Cluster, p.Name, 1)
	if first == nil {
		return err
	}
	if origin, err = tx.Run(first.Run); err != nil {
		return err
	}
	if origin != nil && origin.Kind() == api.KindImport || origin == nil && first.Spec.DeletionPolicy == spec.Prevent {
		p.Imported = &first.Spec
	}
	return nil
}

func (tx *Tx) convertRun(id string, old *pool1) error {
	r, err := tx.Run(id)
	if err != nil {
		return err
	}
	flags, err := one[struct{ Work work1 }](tx.Queries, `SELECT doc FROM runs WHERE id = $1`, id)
	if err != nil {
		return err
	}
	if r.Approval != nil {
		r.Plan.Refusals, r.Plan.NeedsApproval = []spec.Refusal{}, true
	}
	if r.Begun() {
		flags.Work.convert(r, old)
		if slices.Contains([]api.PoolStatus{api.PoolCreating, api.PoolUpdating, api.PoolDeleting}, old.Status) {
			old.Activity = old.Status
		}
	}
	return tx.SaveRun(r)
}

// convert gives a run its steps. Any that may have been started count as started.
func (w work1) convert(r *run.Run, old *pool1) {
	p, made := &old.Pool, pool.Generation{N: old.NextNumber(), CloudName: old.Name}
	switch {
	case p.Next != nil:
		made = *p.Next
	case old.Successor != nil:
		made.CloudName = old.Successor.Generation.CloudName
	case p.Current != nil && (p.Current.Run == r.ID || r.Work.Create == nil):
		made = *p.Current
	case p.Current != nil:
		made.CloudName = p.Current.CloudName
	}
	onNew := func(actions ...api.StepAction) run.Steps { return run.StepsOn(made.N, made.CloudName, actions...) }
	var steps run.Steps
	if w.Drain {
		steps = run.StepsOn(w.Delete, p.Current.CloudName, api.StepDrain, api.StepDelete)
	} else if w.Delete != 0 {
		steps = run.StepsOn(w.Delete, p.Current.CloudName, api.StepDelete)
	}
	switch {
	case r.Kind() == api.KindDestroy:
		steps = append(steps, run.StepsOn(0, "", api.StepForget)...)
	case w.Surge:
		steps = slices.Concat(onNew(api.StepCreate, api.StepAwaitCloud, api.StepAwaitNodes), steps, onNew(api.StepAwaitCloud))
		p.LastSurge = max(p.LastSurge, made.N)
	case r.Work.Create != nil:
		steps = append(steps, onNew(api.StepCreate, api.StepAwaitCloud)...)
	default:
		steps = onNew(api.StepUpdate)
	}
	started := map[api.StepAction]bool{
		api.StepCreate: p.Generation(made.N) != nil, api.StepUpdate: true,
		api.StepDrain: w.Cordoned, api.StepDelete: w.Drained || !w.Drain,
	}
	for i, step := range steps {
		if started[step.Action] {
			steps[i].State = api.StepStarted
		}
	}
	if r.Work.Steps = steps; w.Undo != nil {
		r.Work.RollBack(w.Undo)
		if undo := r.Work.Rollback.Steps; undo.Has(api.StepDrain) {
			undo[undo.Index(api.StepDrain)].State = api.StepStarted
		}
	}
}
