package client

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"golang.org/x/time/rate"

	"poolkeeper/stacks/api"
)

// RunPath is the path of a run.
func RunPath(id string) string { return "/v1/runs/" + url.PathEscape(id) }

// Follow passes on each of a run's events once, however often the connection
// breaks, and returns the run once it has finished or is paused.
func (c *Client) Follow(ctx context.Context, id string, observe func(api.Event)) (api.Run, error) {
	var last api.Event
	for connections := rate.NewLimiter(rate.Every(time.Second), 2); ; {
		select {
		case <-time.After(connections.Reserve().Delay()):
		case <-ctx.Done():
			return api.Run{}, context.Cause(ctx)
		}
		request, header := Request{Method: http.MethodGet, Path: RunPath(id) + "/events"}, http.Header{}
		header.Set("Last-Event-ID", strconv.Itoa(last.Seq))
		err := c.do(ctx, request, header, func(response *http.Response) error {
			if err := expectType(response, "text/event-stream"); err != nil {
				return err
			}
			readEvents(response.Body, func(event api.Event) bool {
				last = event
				observe(event)
				return !stops(event)
			})
			return nil
		})
		if err != nil {
			return api.Run{}, err
		}
		if !stops(last) {
			continue
		}
		// The events start from the first, so a pause among them may be long over.
		run, err := Get[api.Run](ctx, c, RunPath(id))
		stillPaused := run.Pause != nil && !last.At.Before(run.Pause.At)
		if err != nil || last.Status.Finished() || stillPaused {
			return run, err
		}
	}
}

func stops(event api.Event) bool { return event.Status.Finished() || event.Status == api.RunPaused }

// readEvents reads until the stream ends or breaks, or observe returns false.
// The service writes an event's data on one line.
func readEvents(stream io.Reader, observe func(api.Event) bool) {
	for lines := bufio.NewReader(stream); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return
		}
		var event api.Event
		if data, ok := bytes.CutPrefix(line, []byte("data: ")); ok && json.Unmarshal(data, &event) == nil && !observe(event) {
			return
		}
	}
}

// Log returns the engine's log of a run, as far as it has got.
func (c *Client) Log(ctx context.Context, id string) (log []byte, err error) {
	request := Request{Method: http.MethodGet, Path: RunPath(id) + "/log"}
	err = c.do(ctx, request, http.Header{}, func(response *http.Response) (err error) {
		if err = expectType(response, "text/plain"); err == nil {
			log, err = io.ReadAll(response.Body)
		}
		return err
	})
	return log, err
}
