// Package simulation drives the real service, from its submissions to its SQLite records, through random
// histories on a simulated clock. Only the outside world is a model: Pulumi, the cloud and Kubernetes.
package simulation
