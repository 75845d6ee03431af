package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/structpb"
)

// smallest holds valid inputs for a pool of two nodes on each cloud.
var smallest = map[*provider]props{
	scaleway:  {"nodeType": "GP1-XS", "size": 2},
	upcloud:   {"plan": "2xCPU-4GB", "nodeCount": 2},
	gcp:       {"nodeCount": 1},
	openstack: {"nodeCount": 2},
	rancher2:  {"hostnamePrefix": "web-", "nodeTemplateId": "cattle-global-nt:nt-1", "quantity": 2},
}

// A stack drives one resource through the plugin as the engine would, and keeps its state.
type stack struct {
	*testing.T
	*plugin
	token, id       string
	base            props
	inputs, outputs *structpb.Struct
	ignore          []string
}

func newStack(t *testing.T, p *provider) *stack {
	cloud := must(Open(t.TempDir(), p.name))
	base := merged(smallest[p], props{"name": "web", p.clusterKey: p.clusterID})
	return &stack{T: t, plugin: newPlugin(cloud), token: p.pool.token, base: base}
}

func onEachCloud(t *testing.T, test func(s *stack)) {
	for _, p := range providers {
		t.Run(p.name, func(t *testing.T) { test(newStack(t, p)) })
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func parse[T any](source string) (value T) {
	return must(value, json.Unmarshal([]byte(source), &value))
}

func toStruct(p props) *structpb.Struct { return must(structpb.NewStruct(p)) }

// check lays the members of a JSON object over the base inputs.
func (s *stack) check(members string) (*structpb.Struct, error) {
	resp := must(s.Check(s.Context(), &pulumirpc.CheckRequest{
		Type: s.token, Urn: "urn:pulumi:pool::cluster::" + s.token + "::pool-1",
		Olds: s.inputs, News: toStruct(merged(s.base, parse[props]("{"+members+"}"))),
	}))
	if len(resp.Failures) > 0 {
		return nil, errors.New(resp.Failures[0].Reason)
	}
	return resp.Inputs, nil
}

func (s *stack) diff(members string) *pulumirpc.DiffResponse {
	return must(s.Diff(s.Context(), &pulumirpc.DiffRequest{
		Type: s.token, Olds: s.outputs, News: must(s.check(members)), IgnoreChanges: s.ignore,
	}))
}

func (s *stack) up(members string) error {
	inputs, err := s.check(members)
	if err != nil {
		return err
	}
	if s.id == "" {
		resp, err := s.Create(s.Context(), &pulumirpc.CreateRequest{Type: s.token, Properties: inputs})
		return s.record(resp.GetId(), inputs, resp.GetProperties(), err)
	}
	resp, err := s.Update(s.Context(), &pulumirpc.UpdateRequest{
		Type: s.token, Id: s.id, Olds: s.outputs, News: inputs, IgnoreChanges: s.ignore,
	})
	return s.record(s.id, inputs, resp.GetProperties(), err)
}

func (s *stack) record(id string, inputs, outputs *structpb.Struct, err error) error {
	if err == nil {
		s.id, s.inputs, s.outputs = id, inputs, outputs
	}
	for _, detail := range status.Convert(err).Details() {
		partial := detail.(*pulumirpc.ErrorResourceInitFailed)
		s.id, s.outputs = partial.Id, partial.Properties
	}
	return err
}

func (s *stack) refresh() error {
	resp, err := s.Read(s.Context(), &pulumirpc.ReadRequest{
		Type: s.token, Id: s.id, Properties: s.outputs, Inputs: s.inputs,
	})
	return s.record(resp.GetId(), resp.GetInputs(), resp.GetProperties(), err)
}

func (s *stack) adopt(id string) error {
	s.id, s.inputs, s.outputs = id, nil, nil
	return s.refresh()
}

func (s *stack) destroy() error {
	_, err := s.Delete(s.Context(), &pulumirpc.DeleteRequest{Type: s.token, Id: s.id, Properties: s.outputs})
	return err
}

func (s *stack) invoke(token string, args props) (props, error) {
	resp, err := s.Invoke(s.Context(), &pulumirpc.InvokeRequest{Tok: token, Args: toStruct(args)})
	return resp.GetReturn().AsMap(), err
}

func (s *stack) ok(err error) {
	s.Helper()
	if err != nil {
		s.Fatalf("got error %q, want none", err)
	}
}

func (s *stack) fails(err error, phrase string) {
	s.Helper()
	if err == nil || !strings.Contains(err.Error(), phrase) {
		s.Fatalf("got error %v, want one with %q", err, phrase)
	}
}

func (s *stack) equal(what string, got, want any) {
	s.Helper()
	if !reflect.DeepEqual(got, want) {
		s.Fatalf("%s: got %#v, want %#v", what, got, want)
	}
}

func (s *stack) wantOutput(path, wantJSON string) {
	s.Helper()
	got, _ := must(resource.ParsePropertyPath(path)).Get(resource.NewPropertyValue(s.outputs.AsMap()))
	s.equal(path, clone(got.Mappable()), parse[any](wantJSON))
}

// wantDiff takes entries such as "size UPDATE", in order.
func (s *stack) wantDiff(members string, want ...string) {
	s.Helper()
	var got []string
	for path, entry := range s.diff(members).DetailedDiff {
		got = append(got, fmt.Sprint(path, " ", entry.Kind))
	}
	slices.Sort(got)
	s.equal("diff", got, want)
}

func (s *stack) wantSizes(want ...int) {
	s.Helper()
	var got []int
	for _, pool := range must(s.cloud.Pools()) {
		got = append(got, pool.Size)
	}
	s.equal("sizes in the cloud", got, want)
}
