package queue

import (
	"context"
	"time"

	"github.com/riverqueue/river"

	"poolkeeper/stacks/store"
)

const (
	// Deliveries have a queue of their own, so that a slow receiver delays no run.
	deliveryQueue = "webhooks"
	maxDeliveries = 64
	// River waits n⁴ seconds after the nth failure, so these span almost three days.
	deliveryAttempts = 17
	// deliveryLimit is longer than a sender waits. River tries again any that takes longer: its replica has died.
	deliveryLimit = 20 * time.Second
)

// Delivery is a request to send one message to one webhook. It holds the
// endpoint's name only: its URL and secret stay in the config.
type Delivery struct {
	Endpoint string `json:"endpoint"`
	ID       string `json:"id"`
	Body     string `json:"body"`
}

// Kind implements river.JobArgs.
func (Delivery) Kind() string { return "webhook" }

// Deliver inserts a delivery's job.
func (j *Jobs) Deliver(tx *store.Tx, delivery Delivery) error {
	return j.insert(tx, delivery, &river.InsertOpts{Queue: deliveryQueue, MaxAttempts: deliveryAttempts})
}

type deliveryWorker struct {
	river.WorkerDefaults[Delivery]
	stopping context.Context
	deliver  func(context.Context, Delivery) error
}

func (*deliveryWorker) Timeout(*river.Job[Delivery]) time.Duration { return deliveryLimit }

func (w *deliveryWorker) Work(_ context.Context, job *river.Job[Delivery]) error {
	err := w.deliver(w.stopping, job.Args)
	if err != nil && w.stopping.Err() != nil {
		return river.JobSnooze(0) // It was not the receiver's fault, and costs no attempt.
	}
	return err
}
