// Package client calls poolkeeper's REST API, and retries while the service restarts.
package client

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v7"
	"golang.org/x/oauth2"

	"poolkeeper/stacks/api"
)

const (
	// A service that has never answered is more likely a wrong address than a restart.
	firstRetryLimit  = 10 * time.Second
	outageRetryLimit = 10 * time.Minute
)

var httpClient = &http.Client{
	// This also cuts an event stream, which then resumes: a dead connection cannot hang it.
	Timeout: time.Minute,
	// Following one would turn a change into a GET.
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// Client is safe for concurrent use.
type Client struct {
	url    string
	tokens oauth2.TokenSource
	// onRetry is told of a request's first failure.
	onRetry func(error)
	reached atomic.Bool
}

// New returns the client that the environment describes.
func New(getenv func(string) string, onRetry func(error)) (*Client, error) {
	address := strings.TrimRight(strings.TrimSpace(getenv("POOLKEEPER_URL")), "/")
	if !isHTTPURL(address) {
		return nil, errors.New("set POOLKEEPER_URL to the service's address, such as https://pools.example.com")
	}
	tokens, err := tokenSource(getenv, address)
	return &Client{url: address, tokens: tokens, onRetry: onRetry}, err
}

func isHTTPURL(address string) bool {
	u, err := url.Parse(address)
	return err == nil && u.Host != "" && (u.Scheme == "https" || u.Scheme == "http")
}

// Request is one call. Query parameters with an empty value are left out.
type Request struct {
	Method, Path string
	Query        map[string]string
	// Body is YAML or JSON.
	Body []byte
}

// Call sends a request and decodes its answer. A refusal is an *api.Problem.
func Call[T any](ctx context.Context, c *Client, r Request) (answer T, err error) {
	header := http.Header{}
	if r.Method != http.MethodGet {
		// One key for all tries, so that a lost answer cannot start a second run.
		header.Set("Idempotency-Key", `"`+rand.Text()+`"`)
	}
	err = c.do(ctx, r, header, func(response *http.Response) error {
		if response.StatusCode == http.StatusNoContent {
			return nil
		}
		if err := expectType(response, "application/json"); err != nil {
			return err
		}
		return json.NewDecoder(response.Body).Decode(&answer)
	})
	return answer, err
}

// Get is Call for a plain GET.
func Get[T any](ctx context.Context, c *Client, path string) (T, error) {
	return Call[T](ctx, c, Request{Method: http.MethodGet, Path: path})
}

// List returns every page of a list.
func List[T any](ctx context.Context, c *Client, path string, filter map[string]string) ([]T, error) {
	items, query := []T{}, map[string]string{"limit": "1000"}
	maps.Copy(query, filter)
	for {
		page, err := Call[api.Page[T]](ctx, c, Request{Method: http.MethodGet, Path: path, Query: query})
		if items = append(items, page.Items...); err != nil || page.Next == "" {
			return items, err
		}
		query["after"] = page.Next
	}
}

// do tries a request until read takes a successful answer, or trying again is of no use.
func (c *Client) do(ctx context.Context, r Request, header http.Header, read func(*http.Response) error) error {
	retryLimit, delays, notified := firstRetryLimit, backoff.NewExponentialBackOff(), false
	if c.reached.Load() {
		retryLimit = outageRetryLimit
	}
	delays.InitialInterval, delays.MaxInterval = 100*time.Millisecond, 3*time.Second
	_, err := backoff.Retry(ctx, func() (struct{}, error) { return struct{}{}, c.try(ctx, r, header, read) },
		backoff.WithBackOff(delays), backoff.WithMaxElapsedTime(retryLimit),
		backoff.WithNotify(func(err error, _ time.Duration) {
			if !notified {
				notified = true
				c.onRetry(err)
			}
		}))
	return backoff.LastError(err)
}

func (c *Client) try(ctx context.Context, r Request, header http.Header, read func(*http.Response) error) error {
	token, err := c.tokens.Token()
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, r.Method, c.url+r.Path, bytes.NewReader(r.Body))
	if err != nil {
		return backoff.Permanent(err)
	}
	query := url.Values{}
	for name, value := range r.Query {
		if value != "" {
			query.Set(name, value)
		}
	}
	request.URL.RawQuery, request.Header = query.Encode(), header.Clone()
	request.Header.Set("Content-Type", "application/yaml")
	request.Header.Set("User-Agent", "poolctl")
	token.SetAuthHeader(request)
	response, err := httpClient.Do(request)
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return backoff.Permanent(err)
	}
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }() // nothing was written to it
	if response.StatusCode >= http.StatusMultipleChoices {
		return refusal(response)
	}
	c.reached.Store(true)
	return read(response)
}

// refusal is the error of an unsuccessful answer, marked permanent unless it is transient.
func refusal(response *http.Response) error {
	var problem api.Problem
	if json.NewDecoder(response.Body).Decode(&problem) == nil && problem.Code != "" {
		if problem.Code == api.ShuttingDown || problem.Code == api.RateLimited {
			return &problem
		}
		return backoff.Permanent(&problem)
	}
	err := fmt.Errorf("%s answered %s, and not as poolkeeper does: check POOLKEEPER_URL",
		response.Request.URL.Host, response.Status)
	if response.StatusCode >= http.StatusInternalServerError || response.StatusCode == http.StatusTooManyRequests {
		return err // A proxy says this while the service restarts.
	}
	return backoff.Permanent(err)
}

func expectType(response *http.Response, want string) error {
	if got := response.Header.Get("Content-Type"); !strings.HasPrefix(got, want) {
		return backoff.Permanent(fmt.Errorf("%s answered with %q instead of %s: check POOLKEEPER_URL",
			response.Request.URL.Host, got, want))
	}
	return nil
}
