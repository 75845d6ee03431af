package runner

import (
	"context"

	"poolkeeper/programs/spec"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/mask"
	"poolkeeper/stacks/plan"
	"poolkeeper/stacks/store"
)

// decide plans against what has just been read. Before a replacement, it asks the cloud what that would lose.
func (x *execution) decide(ctx context.Context) (d plan.Decision, refusal, err error) {
	f, err := x.facts(x.Scheduler.DB.Queries)
	if err != nil {
		return d, nil, err
	}
	if d, refusal = plan.Decide(f); d.Plan.Action != spec.ActionReplace {
		return d, refusal, nil
	}
	if x.Unreported, err = x.session.Unreported(ctx, x.Pool.Current.Ref().ID); len(x.Unreported) > 0 {
		f.Unreported = x.Unreported
		d, refusal = plan.Decide(f)
	}
	return d, refusal, err
}

// preview plans the request, and has the engine and the provider check the plan.
func (x *execution) preview(ctx context.Context) error {
	d, refusal, err := x.decide(ctx)
	if err != nil {
		return err
	}
	if refusal != nil {
		return refusal
	}
	x.Publish(d)
	x.announcePlan()
	switch g := x.Pool.Current; {
	case d.Spec == nil || d.BreaksGuardrails(): // The provider is not shown what the requester may not ask for.
		return nil
	case d.Work.Create == nil:
		target, _ := x.Provider().Remaining(x.Goal(g, *d.Spec, d.Work))
		return x.stack(g).Preview(ctx, target, g.N)
	default:
		target := x.NewTarget(g, *d.Work.Create)
		if target.CloudName = d.Work.Steps[d.Work.Steps.Index(api.StepCreate)].CloudName; g == nil {
			if err := x.checkNameIsFree(ctx, target); err != nil {
				return err
			}
		}
		return x.session.Preview(ctx, target, 1)
	}
}

// announcePlan tells the run's followers of the plan that it has been given.
func (x *execution) announcePlan() {
	x.journal.hide(x.Secrets()) // The run may have read values that the record did not have.
	x.Run.Plan.Refusals = mask.Refusals(x.Run.Plan.Refusals, x.journal.clean)
	x.journal.add(api.Event{Type: api.EventPlan, Plan: x.Run.Plan})
}

// begin clears the run to change the cloud, under today's rules, however long it has waited.
func (x *execution) begin(ctx context.Context) error {
	if x.Run.Request.Replace != "" {
		// This asks the cloud, so it cannot be inside the transaction, which reports any refusal.
		if _, _, err := x.decide(ctx); err != nil {
			return err
		}
	}
	r, p := *x.Run, x.Pool.Clone()
	var refusal error
	err := x.write(ctx, func(tx *store.Tx) error {
		f, err := x.facts(tx.Queries)
		if err != nil {
			return err
		}
		if refusal = plan.Begin(f); x.Run.Plan != r.Plan {
			x.announcePlan()
		}
		if refusal != nil {
			return nil
		}
		return x.save(tx)
	})
	if err != nil {
		*x.Run, x.Pool = r, p
		return err
	}
	return refusal
}
