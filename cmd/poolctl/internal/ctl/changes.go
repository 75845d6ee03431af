package ctl

import (
	"bufio"
	"context"
	"errors"
	"net/http"
	"strings"

	"poolkeeper/cmd/poolctl/internal/client"
	"poolkeeper/cmd/poolctl/internal/render"
	"poolkeeper/programs/spec"
	"poolkeeper/stacks/api"
)

func post(path string, body []byte) client.Request {
	return client.Request{Method: http.MethodPost, Path: path, Body: body}
}

// Scale lays a size or bounds over a pool's spec.
func (s *Session) Scale(ctx context.Context, pool Address, scale api.Scale, options Options) error {
	return s.change(ctx, post(pool.path()+"/scale", spec.MustJSON(scale)), options)
}

// Unscale takes a pool back to its spec's size.
func (s *Session) Unscale(ctx context.Context, pool Address, options Options) error {
	return s.change(ctx, client.Request{Method: http.MethodDelete, Path: pool.path() + "/scale"}, options)
}

// Extend puts off a pool's expiry: by its ttl, if by is 0.
func (s *Session) Extend(ctx context.Context, address Address, by api.Duration) error {
	return s.changeTimers(ctx, post(address.path()+"/extend", spec.MustJSON(api.Extend{For: by})))
}

// ReleaseTimers lets a pool's held timers act again.
func (s *Session) ReleaseTimers(ctx context.Context, address Address) error {
	return s.changeTimers(ctx, post(address.path()+"/release", nil))
}

// changeTimers sends a request that answers with a pool, and shows the pool's expiry.
func (s *Session) changeTimers(ctx context.Context, request client.Request) error {
	pool, err := client.Call[api.Pool](ctx, s.Client, request)
	if err != nil {
		return err
	}
	return s.show(pool, render.Expiry(pool))
}

// Refresh reads a pool from its cloud, and shows its drift.
func (s *Session) Refresh(ctx context.Context, address Address, options Options) error {
	request := client.Request{Method: http.MethodPost, Path: address.path() + "/refresh", Query: options.query()}
	if _, err := s.start(ctx, request, false); err != nil {
		return err
	}
	pool, err := client.Get[api.Pool](ctx, s.Client, address.path())
	if err != nil {
		return err
	}
	return s.show(pool, render.Drift(pool))
}

// Delete deletes a pool. Unless confirmed, it first has the user type the pool's name.
func (s *Session) Delete(ctx context.Context, pool Address, confirmed bool, options Options) error {
	if !confirmed && !options.DryRun {
		s.Tellf("To delete %s, type its name (%s):", pool, pool.Name)
		answer := make(chan string, 1)
		go func() {
			line, _ := bufio.NewReader(s.In).ReadString('\n') // no input is no consent
			answer <- strings.TrimSpace(line)
		}()
		select {
		case typed := <-answer:
			confirmed = typed == pool.Name || typed == pool.String()
		case <-ctx.Done():
		}
		if !confirmed {
			return errors.New("nothing was deleted: type the pool's name, or pass --yes")
		}
	}
	return s.change(ctx, client.Request{Method: http.MethodDelete, Path: pool.path()}, options)
}
