package cloud

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"golang.org/x/net/http/httpproxy"
)

const (
	requestLimit = 30 * time.Second
	// maxErrorBytes bounds how much of a refusal is quoted.
	maxErrorBytes = 4 << 10
)

// Env is a cluster's environment. Clients take their endpoints, proxies and credentials
// from it, as the plugin does, and never from the service's own.
type Env map[string]string

// First returns the first of these variables that is not empty.
func (e Env) First(names ...string) string {
	for _, name := range names {
		if e[name] != "" {
			return e[name]
		}
	}
	return ""
}

// Flag reports whether a variable is true.
func (e Env) Flag(name string) bool {
	on, _ := strconv.ParseBool(e[name]) // anything else is off
	return on
}

// Connection is how a client reaches its cloud. Connect may adjust TLS before the first request.
type Connection struct {
	*http.Client
	Env Env
	TLS *tls.Config
}

// NewConnection follows the variables that Go programs, and so the plugins, follow.
func NewConnection(env Env) (*Connection, error) {
	proxyFor := (&httpproxy.Config{
		HTTPProxy: env.First("HTTP_PROXY", "http_proxy"), HTTPSProxy: env.First("HTTPS_PROXY", "https_proxy"),
		NoProxy: env.First("NO_PROXY", "no_proxy"),
	}).ProxyFunc()
	roots, err := rootsOf(env)
	if err != nil {
		return nil, err
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.Proxy = func(r *http.Request) (*url.URL, error) { return proxyFor(r.URL) }
	transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	return &Connection{
		Client: &http.Client{Transport: transport, Timeout: requestLimit}, Env: env, TLS: transport.TLSClientConfig,
	}, nil
}

// rootsOf adds SSL_CERT_FILE and SSL_CERT_DIR to the system's authorities. It is nil without them.
func rootsOf(env Env) (*x509.CertPool, error) {
	var files []string
	for _, folder := range filepath.SplitList(env["SSL_CERT_DIR"]) {
		found, _ := filepath.Glob(filepath.Join(folder, "*")) // a folder that is not there has none
		files = append(files, found...)
	}
	if file := env["SSL_CERT_FILE"]; file != "" {
		files = append(files, file)
	}
	if len(files) == 0 {
		return nil, nil
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		return nil, fmt.Errorf("read the system's certificates: %w", err)
	}
	for _, file := range files {
		text, _ := os.ReadFile(file) // Go skips what it cannot read, so the plugin does too
		roots.AppendCertsFromPEM(text)
	}
	return roots, nil
}

// Trust makes the authorities in a PEM text the only ones. name says where the text is from.
func (c *Connection) Trust(name string, pem []byte) error {
	c.TLS.RootCAs = x509.NewCertPool()
	if !c.TLS.RootCAs.AppendCertsFromPEM(pem) {
		return fmt.Errorf("%s holds no PEM certificate", name)
	}
	return nil
}

// FileOrText reads a setting that holds either a value or the path of one.
func FileOrText(setting string) []byte {
	if text, err := os.ReadFile(setting); err == nil {
		return text
	}
	return []byte(setting)
}

// HTTPError is an answer other than 200.
type HTTPError struct {
	Request string
	Status  int
	Body    []byte
}

func (e *HTTPError) Error() string {
	return fmt.Sprintf("%s: HTTP %d: %s", e.Request, e.Status, e.Body)
}

// IsNotFound reports whether an API has answered 404. One whose body is not JSON
// is a proxy's or a wrong address's, and says nothing about the pool.
func IsNotFound(err error) bool {
	refusal, ok := errors.AsType[*HTTPError](err)
	return ok && refusal.Status == http.StatusNotFound && json.Valid(refusal.Body)
}

// Fetch sends a request without a body to an API that has no SDK here, and decodes the answer.
func Fetch[T any](
	ctx context.Context, client *http.Client, method, address string, header http.Header,
) (answer T, err error) {
	request, err := http.NewRequestWithContext(ctx, method, address, nil)
	if err != nil {
		return answer, err
	}
	for name, values := range header {
		request.Header[name] = values
	}
	request.Header.Set("Accept", "application/json")
	response, err := client.Do(request)
	if err != nil {
		return answer, err
	}
	defer func() { _ = response.Body.Close() }() // nothing was written to it
	what := method + " " + request.URL.Path
	if response.StatusCode != http.StatusOK {
		body, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBytes)) // the status says enough by itself
		return answer, &HTTPError{Request: what, Status: response.StatusCode, Body: body}
	}
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil {
		return answer, fmt.Errorf("%s: read the answer: %w", what, err)
	}
	return answer, nil
}
