package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"poolkeeper/stacks/api"
)

// A sandbox answers in milliseconds, and a cloud may take hours.
var secondsBuckets = []float64{0.1, 1, 5, 15, 60, 180, 300, 600, 1200, 3600, 7200}

// These count what this process has done since it started.
var (
	runsFinished = prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "poolkeeper_runs_total", Help: "Runs that this replica has finished.",
	}, []string{"cluster", "kind", "status"})
	runDuration = prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: "poolkeeper_run_duration_seconds", Help: "Time from a run's first start to its end.", Buckets: secondsBuckets,
	}, []string{"cluster", "kind"})
	queueWait = prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: "poolkeeper_queue_wait_seconds", Help: "Time from a run's request to its first start.", Buckets: secondsBuckets,
	}, []string{"cluster"})
)

// CountRun is called once a run's new status is stored. first says that it is on its first lease.
func CountRun(r api.Run, first bool) {
	if r.Status == api.RunRunning && first {
		queueWait.WithLabelValues(r.Cluster).Observe(r.StartedAt.Sub(r.CreatedAt).Seconds())
	}
	if !r.Status.Finished() {
		return
	}
	runsFinished.WithLabelValues(r.Cluster, string(r.Kind), string(r.Status)).Inc()
	if !r.StartedAt.IsZero() {
		runDuration.WithLabelValues(r.Cluster, string(r.Kind)).Observe(r.FinishedAt.Sub(r.StartedAt).Seconds())
	}
}
