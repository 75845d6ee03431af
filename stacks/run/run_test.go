package run_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"poolkeeper/programs/cloud"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/pool"
	"poolkeeper/stacks/run"
)

var noon = time.Date(2027, 1, 8, 12, 0, 0, 0, time.UTC)

func TestMoves(t *testing.T) {
	start, ask, fail := run.Start(noon), run.AwaitApproval(time.Hour), api.Errorf(api.CloudError, "refused")
	begin := func(r *run.Run, _ time.Time) error { r.Work = surge(2); return nil }
	beginToDelete := func(r *run.Run, _ time.Time) error { r.Work = surge(4); return nil }
	pause := run.Pause(fail, nil)
	for rule, c := range map[string]struct {
		moves []run.Move
		// want is the status after the last move, or "" if that is refused.
		want api.RunStatus
	}{
		"a queued run is canceled at once":    {[]run.Move{run.Cancel("ci")}, api.RunCanceled},
		"a running one is only marked":        {[]run.Move{start, run.Cancel("ci")}, api.RunRunning},
		"a queued run cannot succeed":         {[]run.Move{run.Finish(nil)}, ""},
		"a finished run cannot start again":   {[]run.Move{start, run.Finish(fail), start}, ""},
		"nor be canceled":                     {[]run.Move{start, run.Finish(nil), run.Cancel("ci")}, ""},
		"an approved run queues again":        {[]run.Move{start, ask, run.Approve("lead")}, api.RunQueued},
		"it cannot start without approval":    {[]run.Move{start, ask, start}, ""},
		"only a waiting run can be approved":  {[]run.Move{start, run.Approve("lead")}, ""},
		"an approval can come too late":       {[]run.Move{start, run.AwaitApproval(0), run.Approve("lead")}, ""},
		"a rejection is final":                {[]run.Move{start, ask, run.Reject("lead")}, api.RunRejected},
		"a paused run cannot be canceled":     {[]run.Move{start, begin, pause, run.Cancel("ci")}, ""},
		"not even once it has been continued": {[]run.Move{start, begin, pause, run.Continue, run.Cancel("ci")}, ""},
		"it can be rolled back":               {[]run.Move{start, begin, pause, run.RollBack("ci")}, api.RunQueued},
		"but not once its delete has begun":   {[]run.Move{start, beginToDelete, pause, run.RollBack("ci")}, ""},
		"only a paused run can be continued":  {[]run.Move{start, begin, run.Continue}, ""},
	} {
		r, got := &run.Run{}, api.RunStatus("")
		for i, move := range append([]run.Move{run.Enqueue}, c.moves...) {
			if err := move(r, noon); err != nil && i < len(c.moves) {
				t.Fatalf("%s: move %d: %v", rule, i, err)
			} else if got = r.Status; err != nil {
				got = ""
			}
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", rule, got, c.want)
		}
	}
}

// surge replaces generation 1 by 2. That many of its steps are done, and the next has started.
func surge(done int) *run.Work {
	steps := slices.Concat(
		run.StepsOn(2, "new", api.StepCreate, api.StepAwaitCloud, api.StepAwaitNodes),
		run.StepsOn(1, "old", api.StepDrain, api.StepDelete), run.StepsOn(2, "new", api.StepAwaitCloud))
	for i := range done {
		steps[i].State = api.StepDone
	}
	steps[done].State = api.StepStarted
	return &run.Work{Steps: steps}
}

func generation(n int, exists bool) *pool.Generation {
	if !exists {
		return &pool.Generation{N: n, State: pool.Gone}
	}
	return &pool.Generation{N: n, State: pool.Created, Live: &cloud.Live{}}
}

var (
	both    = &pool.Pool{Current: generation(1, true), Next: generation(2, true)}
	oldLost = &pool.Pool{Current: generation(1, false), Next: generation(2, true)}
	newLost = &pool.Pool{Current: generation(1, true), Next: generation(2, false)}
	onlyOld = &pool.Pool{Current: generation(1, true)}
	onlyNew = &pool.Pool{Current: generation(2, true)}
)

func TestRemaining(t *testing.T) {
	rolledBack := func(w *run.Work) *run.Work { w.RollBack(&api.Error{}); return w }
	turnedAgain := rolledBack(surge(3))
	turnedAgain.Rollback.Steps[1].State = api.StepStarted
	turnedAgain.AbandonRollback()
	const checks = "await_cloud new, await_nodes new, drain old, delete old, await_cloud new"
	for rule, c := range map[string]struct {
		work *run.Work
		pool *pool.Pool
		want string
	}{
		"a create that was cut short is taken again":    {surge(0), both, "create new, " + checks},
		"the checks before a delete are all repeated":   {surge(4), both, checks},
		"a new pool that has been lost is made again":   {surge(3), newLost, "create new, " + checks},
		"once the old pool is lost, nothing waits":      {surge(2), oldLost, "delete old, await_cloud new"},
		"after the delete, only the last step is left":  {surge(5), onlyNew, "await_cloud new"},
		"a rollback undoes the steps, last first":       {rolledBack(surge(3)), both, "uncordon old, drain new, delete new"},
		"and only those that were started":              {rolledBack(surge(1)), both, "drain new, delete new"},
		"going forward again undoes a rollback's drain": {turnedAgain, both, "uncordon new, " + checks},
	} {
		var got []string
		for _, step := range c.work.Remaining(c.pool) {
			got = append(got, fmt.Sprint(step.Action, " ", step.CloudName))
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: got %q, want %q", rule, got, c.want)
		}
	}
}

func TestRespondTo(t *testing.T) {
	for rule, c := range map[string]struct {
		work    *run.Work
		pool    *pool.Pool
		failure api.Code
		want    run.Response
	}{
		"new nodes that do not come up are rolled back": {surge(2), both, api.NodesNotReady, run.Undo},
		"but not without Kubernetes to tell":            {surge(2), both, api.KubernetesError, run.Wait},
		"nor after a cancel":                            {surge(1), both, api.Canceled, run.Wait},
		"nor once workloads may have moved":             {surge(3), both, api.CloudError, run.Wait},
		"nor without an old pool":                       {surge(1), oldLost, api.CloudError, run.Wait},
		"a surge that has created nothing ends":         {surge(0), onlyOld, api.NameTaken, run.End},
		"as does one that has deleted the old pool":     {surge(5), onlyNew, api.CloudError, run.End},
		"a blocked drain always waits":                  {surge(3), onlyOld, api.DrainBlocked, run.Wait},
	} {
		r := &run.Run{Work: c.work}
		if got := r.RespondTo(&api.Error{Code: c.failure}, c.pool); got != c.want {
			t.Errorf("%s: got %d, want %d", rule, got, c.want)
		}
	}
}

func TestBusy(t *testing.T) {
	for status, want := range map[api.RunStatus]bool{
		api.RunQueued: true, api.RunRunning: true, api.RunPaused: true, api.RunAwaitingApproval: false,
	} {
		if got := (run.Queue{{Status: status}}).Busy(); got != want {
			t.Errorf("a pool whose run is %s: got busy %t, want %t", status, got, want)
		}
	}
}
