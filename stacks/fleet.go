package stacks

import (
	"context"

	dto "github.com/prometheus/client_model/go"

	"poolkeeper/programs/schema"
	"poolkeeper/stacks/access"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/metrics"
	"poolkeeper/stacks/pool"
	"poolkeeper/stacks/store"
)

const (
	maxSearch = 200
	// historyLength is how many runs History looks back.
	historyLength = 200
)

// Figures sum up a set of pools.
type Figures struct {
	Pools, Nodes, Drifted, Unhealthy int
	// MonthlyCost is that of the nodes running now. It leaves out the Unpriced ones.
	MonthlyCost float64
	Unpriced    int
}

// Figures sums up every page of the pools that Pools lists.
func (s *Service) Figures(caller access.Caller, filter store.PoolFilter) (Figures, error) {
	var sum Figures
	if err := checkSearch(filter); err != nil {
		return sum, err
	}
	tallies, err := s.env.DB.Tallies(caller.Grants, filter)
	for _, t := range tallies {
		sum.Pools += t.Pools
		sum.Nodes += t.Nodes
		sum.Drifted += t.Drifted
		sum.Unhealthy += t.Unhealthy
		if price, ok := s.Price(t.Cluster, t.MachineType); ok {
			sum.MonthlyCost += price * float64(t.Nodes)
		} else {
			sum.Unpriced += t.Nodes
		}
	}
	return sum, err
}

func checkSearch(filter store.PoolFilter) error {
	if len(filter.Search) > maxSearch {
		return schema.Invalid("search", "may have at most %d characters", maxSearch)
	}
	return nil
}

// Price returns what one node costs a month, if the cluster's config says.
func (s *Service) Price(cluster, machineType string) (float64, bool) {
	resolver := pool.Resolver{Pool: &pool.Pool{}, Cluster: s.Config().Clusters[cluster]}
	if resolver.Cluster == nil {
		return 0, false
	}
	return resolver.Price(machineType)
}

// History lists a pool's latest runs, newest first, without previews and without
// those of an earlier pool of the same name.
func (s *Service) History(ctx context.Context, caller access.Caller, cluster, name string) ([]api.Run, error) {
	p, err := s.Pool(ctx, caller, cluster, name)
	if err != nil {
		return nil, err
	}
	var history []api.Run
	runs, err := s.env.DB.RunsWithoutPreviews(cluster, name, historyLength)
	for _, r := range runs {
		if !r.CreatedAt.Before(p.CreatedAt) {
			history = append(history, s.showRun(caller, &r))
		}
	}
	return history, err
}

// Metrics gathers all that the caller may see.
func (s *Service) Metrics(caller access.Caller) ([]*dto.MetricFamily, error) {
	return metrics.Gather(s.env.DB.Queries, s.Config().ClusterNames(), caller)
}
