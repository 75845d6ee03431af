package kube

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"strings"
)

// errorTransport edits the answers that report a failure, before client-go sees them.
type errorTransport struct{ next http.RoundTripper }

func (r errorTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := r.next.RoundTrip(request)
	if err != nil || response.StatusCode < http.StatusBadRequest {
		return response, err
	}
	// client-go would wait for ten of these for one pod, and then lose the reason to its timeout.
	response.Header.Del("Retry-After")

	body, err := io.ReadAll(io.LimitReader(response.Body, 64<<10))
	if err := errors.Join(err, response.Body.Close()); err != nil {
		return nil, err
	}
	// The body ends up in an error, and a proxy may have quoted the request in it.
	if _, credential, _ := strings.Cut(request.Header.Get("Authorization"), " "); credential != "" {
		body = bytes.ReplaceAll(body, []byte(credential), []byte("[redacted]"))
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}
