// Package chat is the interface for Slack and Mattermost. One conversation serves both:
// an adapter verifies each request, and renders and posts each message.
package chat

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"poolkeeper/stacks"
)

const (
	// maxBody has room for a Slack click, which repeats the whole message.
	maxBody     = 256 << 10
	httpTimeout = 10 * time.Second
)

// Bots serves /chat/.
type Bots struct {
	http.Handler
	service *stacks.Service
	log     *slog.Logger
	client  *http.Client

	// mu keeps work from starting once life has ended.
	mu   sync.Mutex
	life context.Context
	end  context.CancelFunc
	work sync.WaitGroup
}

// New returns the chat interface. Run must be called too.
func New(service *stacks.Service, log *slog.Logger) *Bots {
	mux := http.NewServeMux()
	b := &Bots{Handler: mux, service: service, log: log, client: &http.Client{
		Timeout: httpTimeout,
		// A redirect would take a plan away from the configured origin.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	b.life, b.end = context.WithCancel(context.Background())
	mux.Handle("POST /chat/slack/commands", withBody(b.signedBySlack(b.slackCommand)))
	mux.Handle("POST /chat/slack/actions", withBody(b.signedBySlack(b.slackClick)))
	mux.Handle("POST /chat/mattermost/commands", withBody(b.mattermostCommand))
	mux.Handle("POST "+mattermostClickPath, withBody(b.mattermostClick))
	return b
}

// Run does the chat interface's background work, and returns once ctx has ended and that work with it.
func (b *Bots) Run(ctx context.Context) {
	b.spawn(b.adoptReports)
	b.keepSlackSocket(ctx)
	b.mu.Lock()
	b.end()
	b.mu.Unlock()
	b.work.Wait()
}

// spawn does work that outlasts its request.
func (b *Bots) spawn(work func(context.Context)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.life.Err() == nil {
		b.work.Go(func() { work(b.life) })
	}
}

type bodyHandler func(w http.ResponseWriter, r *http.Request, body []byte)

// withBody reads a request whole, since verifying it and spotting a replay need its exact bytes.
func withBody(handle bodyHandler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
		if err != nil {
			http.Error(w, "the request is over 256 KiB, or took too long to arrive", http.StatusRequestEntityTooLarge)
			return
		}
		handle(w, r, body)
	}
}
