package programs_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"syscall"
	"testing"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/scaleway/scaleway-sdk-go/scw"

	"poolkeeper/programs"
	"poolkeeper/programs/cloud"
	"poolkeeper/programs/spec"
)

// TestIsTransientOnAnswers takes each error from the cloud's real client, so it has the type that the SDK gives it.
func TestIsTransientOnAnswers(t *testing.T) {
	const dropped, uuid = 0, "11111111-1111-4111-8111-111111111111"
	for status, want := range map[int]bool{
		dropped: true, 429: true, 500: true, 502: true, 503: true, 504: true,
		400: false, 401: false, 403: false, 404: false, 501: false,
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if status == dropped {
				panic(http.ErrAbortHandler)
			}
			w.WriteHeader(status)
		}))
		t.Cleanup(server.Close)
		user := fmt.Sprintf(`{"type": "authorized_user", "refresh_token": "r", "token_uri": %q}`, server.URL)
		for _, c := range []struct {
			provider string
			env      cloud.Env
		}{
			{"gcp", cloud.Env{"GOOGLE_CONTAINER_CUSTOM_ENDPOINT": server.URL + "/", "GOOGLE_OAUTH_ACCESS_TOKEN": "t"}},
			{"gcp", cloud.Env{"GOOGLE_CONTAINER_CUSTOM_ENDPOINT": server.URL + "/", "GOOGLE_CREDENTIALS": user}},
			{"openstack", cloud.Env{"OS_AUTH_URL": server.URL + "/v3", "OS_USER_ID": "u", "OS_PASSWORD": "p"}},
			{"rancher2", cloud.Env{"RANCHER_URL": server.URL}},
			{"scaleway", cloud.Env{"SCW_API_URL": server.URL}},
			{"upcloud", cloud.Env{"UPCLOUD_DEBUG_API_BASE_URL": server.URL, "UPCLOUD_TOKEN": "t"}},
		} {
			connection, err := cloud.NewConnection(c.env)
			if err != nil {
				t.Fatal(err)
			}
			// Whatever an SDK makes of its settings, it reaches only this server.
			transport := connection.Transport.(*http.Transport)
			transport.DialContext = func(context.Context, string, string) (net.Conn, error) {
				return net.Dial("tcp", server.Listener.Addr().String())
			}
			provider := programs.For(c.provider)
			client, err := provider.Connect(cloud.Cluster{ID: "fr-par/" + uuid}, connection)
			if err != nil {
				t.Fatal(err)
			}
			if _, err = client.Cluster(t.Context(), spec.Spec{}); err == nil || provider.IsTransient(err) != want {
				t.Errorf("%s, status %d: got %v, want an error with transient = %t", c.provider, status, err, want)
			}
		}
	}
}

func TestIsTransient(t *testing.T) {
	request := func(err error) error { return &url.Error{Op: "Get", Err: &net.OpError{Op: "dial", Err: err}} }
	renewal := func(err error) error { return &gophercloud.ErrUnableToReauthenticate{ErrReauth: err} }
	for _, c := range []struct {
		provider string
		err      error
		want     bool
	}{
		{"upcloud", request(syscall.ECONNREFUSED), true},
		{"upcloud", request(syscall.ECONNRESET), true},
		{"upcloud", request(syscall.ENETUNREACH), true},
		{"upcloud", request(syscall.EHOSTUNREACH), true},
		{"upcloud", request(os.ErrDeadlineExceeded), true},
		{"upcloud", request(&net.DNSError{IsNotFound: true}), true},
		{"upcloud", request(errors.New("tls: bad certificate")), false},
		{"upcloud", fmt.Errorf("read the answer: %w", io.ErrUnexpectedEOF), true},
		{"upcloud", fmt.Errorf("read the answer: %w", io.EOF), false},
		{"upcloud", errors.New("connection refused"), false},
		{"upcloud", context.Canceled, false},
		{"scaleway", &scw.TransientStateError{}, true},
		{"scaleway", &scw.QuotasExceededError{}, false},
		{"openstack", renewal(gophercloud.ErrUnexpectedResponseCode{Actual: 503}), true},
		{"openstack", renewal(gophercloud.ErrUnexpectedResponseCode{Actual: 401}), false},
		{"openstack", renewal(request(syscall.ECONNREFUSED)), true},
	} {
		if got := programs.For(c.provider).IsTransient(c.err); got != c.want {
			t.Errorf("%s: %v: got %t, want %t", c.provider, c.err, got, c.want)
		}
	}
}
