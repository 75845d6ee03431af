package server

import (
	"context"
	"reflect"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	dto "github.com/prometheus/client_model/go"
)

const metricsPath = "/metrics"

func (s *server) routeMetrics() {
	op := s.answers(get("getMetrics", metricsPath, "Get Prometheus metrics of what the caller may see"),
		"text/plain", "The text format.", reflect.TypeFor[string]())
	route(s, op, func(_ context.Context, r request, _ *struct{}) (*huma.StreamResponse, error) {
		families, err := s.service.Metrics(r.Caller)
		gathered := prometheus.GathererFunc(func() ([]*dto.MetricFamily, error) { return families, nil })
		return &huma.StreamResponse{Body: func(ctx huma.Context) {
			request, w := humachi.Unwrap(ctx)
			promhttp.HandlerFor(gathered, promhttp.HandlerOpts{}).ServeHTTP(w, request)
		}}, err
	})
}
