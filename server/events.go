package server

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"reflect"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"

	"poolkeeper/programs/spec"
	"poolkeeper/stacks/api"
)

// keepAlive is how often a quiet stream sends a comment, so that proxies keep it open.
const keepAlive = 15 * time.Second

func (s *server) routeEvents() {
	type eventsQuery struct {
		RunAddress
		After       int `query:"after" minimum:"0" doc:"Start after this event."`
		LastEventID int `header:"Last-Event-ID" minimum:"0" doc:"The same, as a reconnecting browser sends it."`
	}
	events := s.answers(get("followRun", "/v1/runs/{id}/events", "Follow a run until it finishes"), "text/event-stream",
		"Server-sent events, each with its seq as id, its type as name and this as data.", reflect.TypeFor[api.Event]())
	route(s, events, func(_ context.Context, r request, in *eventsQuery) (*huma.StreamResponse, error) {
		_, err := s.service.Run(r.Caller, in.ID)
		return &huma.StreamResponse{Body: func(ctx huma.Context) {
			req, w := humachi.Unwrap(ctx)
			s.streamEvents(req.Context(), w, r, in.ID, max(in.After, in.LastEventID))
		}}, err
	})

	log := s.answers(get("getRunLog", "/v1/runs/{id}/log", "Get the engine's log of a run"),
		"text/plain", "The log so far.", reflect.TypeFor[string]())
	route(s, log, func(_ context.Context, r request, in *RunAddress) (*plainText, error) {
		events, err := s.service.Events(r.Caller, in.ID, 0)
		var log bytes.Buffer
		for _, event := range events {
			if event.Type == api.EventLog {
				log.WriteString(event.Line + "\n")
			}
		}
		return &plainText{"text/plain; charset=utf-8", log.Bytes()}, err
	})
}

// streamEvents ends silently on any error: the client resumes from its last id.
func (s *server) streamEvents(ctx context.Context, w http.ResponseWriter, r request, id string, after int) {
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no")
	control := http.NewResponseController(w)
	send := func(text []byte) error {
		if err := control.SetWriteDeadline(time.Now().Add(2 * keepAlive)); err != nil {
			return err
		}
		if _, err := w.Write(text); err != nil {
			return err
		}
		return control.Flush()
	}
	defer func() { _ = control.SetWriteDeadline(time.Time{}) }() // the connection may be used again
	for ctx.Err() == nil && send([]byte(":\n\n")) == nil {
		interval, cancel := context.WithTimeout(ctx, keepAlive)
		run, err := s.service.Follow(interval, r.Caller, id, after, func(events []api.Event) error {
			var text []byte
			for _, event := range events {
				text = fmt.Appendf(text, "id: %d\nevent: %s\ndata: %s\n\n", event.Seq, event.Type, spec.MustJSON(event))
				after = event.Seq
			}
			return send(text)
		})
		cancel()
		if err != nil || run.Status.Finished() {
			return
		}
	}
}
