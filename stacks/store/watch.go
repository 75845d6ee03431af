package store

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	// channel carries the topics between replicas.
	channel = "poolkeeper"
	// pingInterval is how often the listener tests its connection.
	pingInterval = 5 * time.Second
)

// watchers wakes those who follow a topic.
type watchers struct {
	mu      sync.Mutex
	byTopic map[string][]chan struct{}
}

// Watch returns a channel that is signaled after each transaction that signals a
// topic, and sometimes without one. A run's ID is the topic of changes to it and its
// events. Watch first and read second, and no change is missed.
func (w *watchers) Watch(topic string) (changed <-chan struct{}, stop func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	signal := make(chan struct{}, 1)
	if w.byTopic == nil {
		w.byTopic = map[string][]chan struct{}{}
	}
	w.byTopic[topic] = append(w.byTopic[topic], signal)
	return signal, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.byTopic[topic] = slices.DeleteFunc(w.byTopic[topic], func(c chan struct{}) bool { return c == signal })
		if len(w.byTopic[topic]) == 0 {
			delete(w.byTopic, topic)
		}
	}
}

func (w *watchers) wake(topic string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	signalAll(w.byTopic[topic])
}

func (w *watchers) wakeAll() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, signals := range w.byTopic {
		signalAll(signals)
	}
}

func signalAll(signals []chan struct{}) {
	for _, signal := range signals {
		select {
		case signal <- struct{}{}:
		default:
		}
	}
}

// listen passes on what other replicas signal, until stop is called.
func (w *watchers) listen(config *pgx.ConnConfig) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var listener sync.WaitGroup
	listener.Go(func() {
		for ctx.Err() == nil {
			_ = w.relay(ctx, config) // an outage is reported by the statements that it fails
			select {
			case <-time.After(time.Second):
			case <-ctx.Done():
			}
		}
	})
	return func() {
		cancel()
		listener.Wait()
	}
}

// relay listens on one connection, for as long as that works.
func (w *watchers) relay(ctx context.Context, config *pgx.ConnConfig) (err error) {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, conn.Close(ctx)) }()
	if _, err := conn.Exec(ctx, "LISTEN "+channel); err != nil {
		return err
	}
	w.wakeAll() // Notifications may have been missed while disconnected.
	for err == nil {
		pause, cancel := context.WithTimeout(ctx, pingInterval)
		for heard, err := conn.WaitForNotification(pause); err == nil; heard, err = conn.WaitForNotification(pause) {
			w.wake(heard.Payload)
		}
		cancel()
		err = conn.Ping(ctx)
	}
	return err
}
