// Package metrics is what Prometheus scrapes.
package metrics

import (
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	dto "github.com/prometheus/client_model/go"

	"poolkeeper/stacks/access"
	"poolkeeper/stacks/api"
	"poolkeeper/stacks/store"
)

func poolGauge(name, help string, moreLabels ...string) *prometheus.Desc {
	labels := append([]string{"cluster", "pool", "team"}, moreLabels...)
	return prometheus.NewDesc("poolkeeper_pool_"+name, help, labels, nil)
}

// These are read from the records at each scrape, so all replicas agree on them.
var (
	poolStatus   = poolGauge("status", "1 for the status that a pool has.", "status")
	poolDesired  = poolGauge("desired_nodes", "The size that a pool's spec or override asks for, unless it autoscales.")
	poolNodes    = poolGauge("nodes", "The nodes that a pool had when it was last read.")
	poolTarget   = poolGauge("target_nodes", "The size that a pool's cloud was working towards when it was last read.")
	poolReady    = poolGauge("ready_nodes", "A pool's Ready nodes, where the cluster has a kubeconfig.")
	poolDrift    = poolGauge("drifted_fields", "Fields in which a pool differed from its spec when it was last read.")
	poolObserved = poolGauge("observed_timestamp_seconds", "When a pool was last read from its cloud.")
	poolExpiry   = poolGauge("expiry_timestamp_seconds", "When a pool is going to delete itself.")
	openRuns     = prometheus.NewDesc("poolkeeper_open_runs", "Runs that have not finished.",
		[]string{"cluster", "team", "status"}, nil)
)

// Gather returns all that the caller may see.
func Gather(db store.Queries, clusters []string, caller access.Caller) ([]*dto.MetricFamily, error) {
	pools, err := db.PoolFigures(caller.Grants)
	if err != nil {
		return nil, err
	}
	runs, err := db.OpenRunCounts()
	if err != nil {
		return nil, err
	}
	zeroFailureCounts(clusters)
	registry := prometheus.NewRegistry()
	registry.MustRegister(gauges{pools, runs}, runsFinished, runDuration, queueWait)
	if caller.Has(access.Admin, access.Any, access.Any) {
		registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	}
	families, err := registry.Gather()
	return slices.DeleteFunc(families, func(family *dto.MetricFamily) bool {
		family.Metric = slices.DeleteFunc(family.Metric, func(series *dto.Metric) bool {
			return !caller.Has(access.Viewer, scopeOf(series, "team"), scopeOf(series, "cluster"))
		})
		return len(family.Metric) == 0
	}), err
}

// scopeOf is the team or cluster that a series is about. Without that label, it is about all of them.
func scopeOf(series *dto.Metric, label string) string {
	for _, pair := range series.GetLabel() {
		if pair.GetName() == label {
			return pair.GetValue()
		}
	}
	return access.Any
}

// zeroFailureCounts lets an alert see the first failure: a series that appears at 1 has not increased.
func zeroFailureCounts(clusters []string) {
	for _, cluster := range clusters {
		for _, kind := range []api.Kind{api.KindPreview, api.KindUp, api.KindRefresh, api.KindDestroy, api.KindImport} {
			runsFinished.WithLabelValues(cluster, string(kind), string(api.RunFailed))
		}
	}
}

// gauges is a prometheus.Collector of one reading of the records.
type gauges struct {
	pools []store.PoolFigures
	runs  []store.RunCount
}

func (gauges) Describe(chan<- *prometheus.Desc) {}

func (g gauges) Collect(out chan<- prometheus.Metric) {
	for _, c := range g.runs {
		out <- prometheus.MustNewConstMetric(openRuns, prometheus.GaugeValue, float64(c.Count),
			c.Cluster, c.Team, string(c.Status))
	}
	for _, pool := range g.pools {
		set := func(gauge *prometheus.Desc, value *int, moreLabels ...string) {
			if value != nil {
				out <- prometheus.MustNewConstMetric(gauge, prometheus.GaugeValue, float64(*value),
					append([]string{pool.Cluster, pool.Name, pool.Team}, moreLabels...)...)
			}
		}
		set(poolStatus, new(1), string(pool.Status))
		set(poolDesired, pool.Desired)
		set(poolNodes, pool.Current)
		set(poolTarget, pool.Target)
		set(poolReady, pool.Ready)
		set(poolDrift, pool.Drifted)
		set(poolObserved, pool.ObservedAt)
		set(poolExpiry, pool.ExpiresAt)
	}
}
