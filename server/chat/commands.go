package chat

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"poolkeeper/programs"
	"poolkeeper/programs/schema"
	"poolkeeper/server/chat/grammar"
	"poolkeeper/stacks"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/store"
)

// pageSize is as many rows as fit in a message when every name is as long as it may be.
const pageSize = 25

func (t *turn) command(ctx context.Context, text string) (message, error) {
	c, err := grammar.Parse(text)
	switch {
	case err != nil:
		return message{}, err
	case c.Verb == grammar.Help:
		return help(), nil
	case c.Verb == grammar.List:
		return t.list(c)
	case c.Verb == grammar.Create:
		return t.create(ctx, c)
	case c.Verb == grammar.Approve && c.Target == "":
		return t.waiting()
	case runActions[action(c.Verb)] != nil:
		return t.press(ctx, click{action(c.Verb), c.Target})
	case c.Verb == grammar.Show && grammar.IsRun(c.Target):
		return t.press(ctx, click{actionShow, c.Target})
	}
	pool, err := t.find(ctx, c.Target)
	if err != nil {
		return message{}, err
	}
	switch c.Verb {
	case grammar.Show:
		return t.withPause(poolView(pool), pool.Cluster, pool.Name)
	case grammar.Schedule:
		return t.schedule(ctx, c, pool)
	case grammar.Extend:
		return t.extend(ctx, c, pool)
	}
	return t.change(ctx, c, pool)
}

func (t *turn) waiting() (message, error) {
	paused, err := t.pausedRuns(store.RunFilter{})
	if err != nil {
		return message{}, err
	}
	page, err := t.service.Runs(t.caller, store.RunFilter{Status: string(api.RunAwaitingApproval), Limit: pageSize})
	page.Items = append(paused, page.Items...)
	return waitingList(page), err
}

func (t *turn) list(c grammar.Command) (message, error) {
	filter := store.PoolFilter{
		Cluster: cmp.Or(c.Args.Take("cluster"), c.Target), Team: c.Args.Take("team"), Status: c.Args.Take("status"),
		After: c.Args.Take("after"), Limit: pageSize,
	}
	if err := checkStatus(filter.Status); err != nil {
		return message{}, err
	}
	if filter.Cluster != "" {
		if _, err := t.service.Cluster(t.caller, filter.Cluster); err != nil {
			return message{}, err
		}
	}
	paused, err := t.pausedRuns(store.RunFilter{Cluster: filter.Cluster, Team: filter.Team})
	if err != nil {
		return message{}, err
	}
	page, err := t.service.Pools(t.caller, filter)
	return poolList(page, paused), err
}

var poolStatuses = schema.Options(schema.Of[api.Pool]().Properties["status"])

// checkStatus keeps a mistyped status from looking like one that no pool has.
func checkStatus(status string) error {
	if status == "" || slices.Contains(poolStatuses, status) {
		return nil
	}
	hint := cmp.Or(schema.Suggest(status, poolStatuses), "; expected one of "+strings.Join(poolStatuses, ", "))
	return schema.Invalid("", "there is no status %.40q%s", status, hint)
}

// find returns the pool that a target names. The cluster may be left out if the name is unique.
func (t *turn) find(ctx context.Context, target string) (*api.Pool, error) {
	if cluster, name, qualified := strings.Cut(target, "/"); qualified {
		pool, err := t.service.Pool(ctx, t.caller, cluster, name)
		if err == nil {
			return pool, nil
		}
		known, listErr := t.service.PoolAddresses(t.caller)
		if listErr != nil {
			return nil, listErr
		}
		if hint := schema.Suggest(target, known); hint != "" && !slices.Contains(known, target) {
			err = api.Errorf(api.NotFound, "there is no pool %.60q%s", target, hint)
		}
		return nil, err
	}
	named, err := t.service.Pools(t.caller, store.PoolFilter{Name: target, Limit: pageSize})
	switch {
	case err != nil:
		return nil, err
	case len(named.Items) == 0 || target == "":
		known, err := t.service.PoolAddresses(t.caller)
		if err != nil {
			return nil, err
		}
		for i, address := range known {
			known[i] = path.Base(address)
		}
		return nil, api.Errorf(api.NotFound, "there is no pool %.60q%s", target, schema.Suggest(target, known))
	case len(named.Items) == 1:
		return t.service.Pool(ctx, t.caller, named.Items[0].Cluster, target)
	}
	var matches []string
	for _, pool := range named.Items {
		matches = append(matches, pool.Cluster+"/"+pool.Name)
	}
	return nil, schema.Invalid("", "say which pool you mean: %s", strings.Join(matches, ", "))
}

func (t *turn) create(ctx context.Context, c grammar.Command) (message, error) {
	clusterName, name, qualified := strings.Cut(c.Target, "/")
	if !qualified {
		visible := slices.DeleteFunc(t.service.Config().ClusterNames(),
			func(name string) bool { return !t.caller.Sees(name) })
		return message{}, schema.Invalid("", "write the pool as CLUSTER/NAME; your clusters are %s",
			strings.Join(visible, ", "))
	}
	cluster, err := t.service.Cluster(t.caller, clusterName)
	if err != nil {
		return message{}, err
	}
	// A whole spec would drop every setting that the command leaves out.
	pool, err := t.service.Pool(ctx, t.caller, clusterName, name)
	if err == nil && pool.Spec != nil && pool.Outputs != nil {
		return message{}, api.Errorf(api.Conflict, "pool %s exists already: change it with /pool preview or /pool scale",
			c.Target)
	}
	sub := stacks.Submission{Cluster: clusterName, Pool: name, Action: api.ActionPut, Team: c.Args.Take("team")}
	if sub.Body, err = c.Args.Body(programs.For(cluster.Provider).Schema); err != nil {
		return message{}, err
	}
	return t.submit(ctx, sub)
}

func (t *turn) change(ctx context.Context, c grammar.Command, pool *api.Pool) (_ message, err error) {
	sub := stacks.Submission{Cluster: pool.Cluster, Pool: pool.Name}
	switch {
	case c.Verb == grammar.Refresh:
		sub.Action = api.ActionRefresh
	case c.Verb == grammar.Delete:
		sub.Action = api.ActionDelete
	case c.Reset:
		sub.Action = api.ActionUnscale
	case c.Verb == grammar.Scale:
		sub.Action = api.ActionScale
		sub.Body, err = c.Args.Body(schema.Of[api.Scale]())
	default:
		sub.Action = api.ActionPatch
		sub.Body, err = c.Args.Body(programs.For(pool.Provider).Schema)
	}
	if err != nil {
		return message{}, err
	}
	return t.submit(ctx, sub)
}

// submit starts a refresh or a preview. A change starts only from the button of its plan.
func (t *turn) submit(ctx context.Context, sub stacks.Submission) (message, error) {
	sub.DryRun = sub.Action != api.ActionRefresh
	run, err := t.service.Submit(ctx, t.caller, sub)
	if err != nil {
		return message{}, err
	}
	if _, err = t.subscribe(ctx, store.ChatReport{Run: run.ID}); err != nil || sub.DryRun {
		return runView(run), err
	}
	return t.withPause(runView(run), run.Cluster, run.Pool)
}
