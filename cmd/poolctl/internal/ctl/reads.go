package ctl

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"poolkeeper/cmd/poolctl/internal/client"
	"poolkeeper/cmd/poolctl/internal/manifest"
	"poolkeeper/cmd/poolctl/internal/render"
	"poolkeeper/stacks/access"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/words"
)

// Filter narrows a list. An empty field lets everything through.
type Filter struct{ Cluster, Pool, Team, Status string }

func (f Filter) query() map[string]string {
	return map[string]string{"cluster": f.Cluster, "pool": f.Pool, "team": f.Team, "status": f.Status}
}

// Pools returns the pools that pass a filter.
func (s *Session) Pools(ctx context.Context, filter Filter) ([]api.Pool, error) {
	pools, err := client.List[api.Pool](ctx, s.Client, "/v1/pools", filter.query())
	if err == nil && len(pools) == 0 {
		err = s.checkCluster(ctx, filter)
	}
	return pools, err
}

// checkCluster keeps a mistyped cluster from looking like an empty one. It is
// for a list without rows, since runs outlast their cluster.
func (s *Session) checkCluster(ctx context.Context, filter Filter) error {
	if filter.Cluster == "" {
		return nil
	}
	_, err := client.Get[api.Cluster](ctx, s.Client, "/v1/clusters/"+url.PathEscape(filter.Cluster))
	return err
}

// Runs returns the latest runs that pass a filter.
func (s *Session) Runs(ctx context.Context, filter Filter, limit int) ([]api.Run, error) {
	query := filter.query()
	query["limit"] = strconv.Itoa(limit)
	page, err := client.Call[api.Page[api.Run]](ctx, s.Client,
		client.Request{Method: http.MethodGet, Path: "/v1/runs", Query: query})
	if err == nil && len(page.Items) == 0 {
		err = s.checkCluster(ctx, filter)
	}
	return page.Items, err
}

// List shows pools.
func (s *Session) List(ctx context.Context, filter Filter) error {
	pools, err := s.Pools(ctx, filter)
	if err != nil {
		return err
	}
	if err := s.show(pools, render.Pools(pools)); err != nil {
		return err
	}
	return s.warn(ctx, filter, pools...)
}

// warn tells of whatever needs someone's attention in the pools that a filter has given.
func (s *Session) warn(ctx context.Context, filter Filter, pools ...api.Pool) error {
	paused, err := s.pausedRuns(ctx, filter)
	for _, run := range paused {
		for line := range strings.SplitSeq(fmt.Sprintf("warning: %s: %v", render.Subject(run), errPaused(run)), "\n") {
			s.Tellf("%s", line)
		}
	}
	for _, pool := range pools {
		for _, warning := range render.Warnings(pool) {
			s.Tellf("warning: %s", warning)
		}
	}
	return err
}

// ListRuns shows the latest runs.
func (s *Session) ListRuns(ctx context.Context, filter Filter, limit int) error {
	runs, err := s.Runs(ctx, filter, limit)
	if err != nil {
		return err
	}
	return s.show(runs, render.Runs(runs))
}

// Get shows a pool's record. Its text sums the outputs up, and leaves the rest of them to Outputs.
func (s *Session) Get(ctx context.Context, address Address) error {
	pool, err := client.Get[api.Pool](ctx, s.Client, address.path())
	if err != nil {
		return err
	}
	record := pool
	record.Outputs = nil
	text, err := manifest.YAML(record)
	if err != nil {
		return err
	}
	if err := s.show(pool, render.Summary(pool)+string(text)); err != nil {
		return err
	}
	return s.warn(ctx, Filter{Cluster: pool.Cluster, Pool: pool.Name}, pool)
}

// Outputs shows what the cloud last said about a pool.
func (s *Session) Outputs(ctx context.Context, address Address) error {
	outputs, err := client.Get[api.Outputs](ctx, s.Client, address.path()+"/outputs")
	if err != nil {
		return err
	}
	return s.showYAML(outputs)
}

// Export writes the pools named, or else those that pass the filter, as a file for Apply.
func (s *Session) Export(ctx context.Context, addresses []Address, filter Filter) (err error) {
	pools := make([]api.Pool, len(addresses))
	for i, address := range addresses {
		if pools[i], err = client.Get[api.Pool](ctx, s.Client, address.path()); err != nil {
			return err
		}
	}
	if len(addresses) == 0 {
		if pools, err = s.Pools(ctx, filter); err != nil {
			return err
		}
	}
	documents := []any{}
	for _, pool := range pools {
		if pool.Spec == nil {
			s.Tellf("%s/%s is left out: no spec has been applied to it yet", pool.Cluster, pool.Name)
			continue
		}
		documents = append(documents, words.DocumentOf(pool))
	}
	if len(documents) == 0 {
		return errors.New("there is nothing to export: no pool that you can see matches and has a spec")
	}
	text, err := manifest.YAML(documents...)
	if err != nil {
		return err
	}
	return s.show(documents, string(text))
}

// WhoAmI shows the caller's name and grants.
func (s *Session) WhoAmI(ctx context.Context) error {
	caller, err := client.Get[access.Caller](ctx, s.Client, "/v1/me")
	if err != nil {
		return err
	}
	return s.show(caller, render.Line(caller.Name+" "+render.Grants(caller.Grants))+"\n")
}
