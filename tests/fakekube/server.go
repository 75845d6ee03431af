// Package fakekube is as much of a Kubernetes API server as the service and tests/kubebed call, in the test's process.
// It has no watches, paging, validation or access control.
package fakekube

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"poolkeeper/tests/harness"
	"poolkeeper/tests/kubebed"
)

// server answers one request at a time.
type server struct {
	mu      sync.Mutex
	objects map[key]object
	// version is the last resourceVersion given out.
	version int
}

// handler returns the body of a successful answer.
type handler func(*resource, *http.Request) (any, error)

// Start is kubebed.Start with the fake for a control plane. A call that the fake does not know fails the test.
func Start(tb testing.TB) *kubebed.Server {
	tb.Helper()
	s, mux := &server{objects: map[key]object{}}, http.NewServeMux()
	for _, res := range []*resource{nodes, pods, budgets, daemonSets} {
		mux.Handle("GET "+res.path, s.serve(res, s.list))
		mux.Handle("POST "+res.path, s.serve(res, s.create))
		mux.Handle("DELETE "+res.path, s.serve(res, s.deleteAll))
		mux.Handle("GET "+res.path+"/{name}", s.serve(res, s.get))
		mux.Handle("DELETE "+res.path+"/{name}", s.serve(res, s.delete))
		mux.Handle("PUT "+res.path+"/{name}/status", s.serve(res, s.updateStatus))
	}
	mux.Handle("GET /api/v1/pods", s.serve(pods, s.list))
	mux.Handle("PATCH "+nodes.path+"/{name}", s.serve(nodes, s.patch))
	mux.Handle("POST "+pods.path+"/{name}/eviction", s.serve(pods, s.evict))
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		tb.Errorf("the fake Kubernetes has no %s %s", r.Method, r.URL)
		w.WriteHeader(http.StatusNotImplemented)
	})
	listening := httptest.NewTLSServer(mux)
	tb.Cleanup(listening.Close)
	settings := &rest.Config{Host: listening.URL, QPS: -1}
	admin, err := kubernetes.NewForConfigAndClient(settings, listening.Client())
	harness.Check(tb, err)
	return &kubebed.Server{Admin: admin, URL: listening.URL}
}

// serve answers in JSON, which client-go accepts even where it asks for protobuf first.
func (s *server) serve(res *resource, handle handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.countDisruptions()
		body, err := handle(res, r)
		code := http.StatusOK
		if err != nil {
			status := statusOf(err)
			body, code = status, int(status.Code)
		} else if r.Method == http.MethodPost {
			code = http.StatusCreated
		}
		w.Header().Set("Content-Type", runtime.ContentTypeJSON)
		w.WriteHeader(code)
		_ = json.NewEncoder(w).Encode(body) // the caller may have been killed
	}
}

var statusType = metav1.TypeMeta{Kind: "Status", APIVersion: "v1"}

func success() metav1.Status {
	return metav1.Status{TypeMeta: statusType, Status: metav1.StatusSuccess}
}

// statusOf blames the request for any error that has no status of its own.
func statusOf(err error) metav1.Status {
	refusal, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok {
		refusal = apierrors.NewBadRequest(err.Error())
	}
	status := refusal.Status()
	status.TypeMeta = statusType
	return status
}

// decode reads a body in JSON or protobuf.
func decode(r *http.Request, into runtime.Object) error {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return err
	}
	_, _, err = scheme.Codecs.UniversalDeserializer().Decode(body, nil, into)
	return err
}
