package server

import (
	"reflect"

	"github.com/danielgtaylor/huma/v2"

	"poolkeeper/programs"
	"poolkeeper/programs/spec"
	"poolkeeper/stacks/api"
)

const documentedBody = "body"

func openAPIConfig(version string) huma.Config {
	config := huma.DefaultConfig("poolkeeper", version)
	config.Info.Description = "Self-service Kubernetes node pools. Request bodies are JSON or YAML."
	// huma's own docs page loads scripts from another host, and its hook adds a field to every body.
	config.DocsPath, config.SchemasPath, config.CreateHooks = "", "", nil
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"bearer": {Type: "http", Scheme: "bearer"}}
	config.OnAddOperation = append(config.OnAddOperation, func(_ *huma.OpenAPI, op *huma.Operation) {
		op.RequestBody, _ = op.Metadata[documentedBody].(*huma.RequestBody)
	})
	registry := config.Components.Schemas
	registry.RegisterTypeAlias(reflect.TypeFor[spec.Spec](), reflect.TypeFor[specReference]())
	anySpec := &huma.Schema{Description: "A pool's spec. Which of these applies depends on the cluster's provider."}
	for _, name := range programs.Names() {
		registry.Map()["Spec."+name] = programs.For(name).Documented()
		anySpec.AnyOf = append(anySpec.AnyOf, &huma.Schema{Ref: "#/components/schemas/Spec." + name})
	}
	registry.Map()["Spec"] = anySpec
	return config
}

// specReference stands for spec.Spec, whose schema cannot be derived from its type.
type specReference struct{}

func (specReference) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Ref: "#/components/schemas/Spec"}
}

// takes documents a request body that the service reads itself, as YAML or JSON
// whatever its declared type.
func takes[T any](s *server, required bool) *huma.RequestBody {
	media := &huma.MediaType{Schema: s.api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[T](), true, "")}
	return &huma.RequestBody{
		Required: required, Content: map[string]*huma.MediaType{"application/json": media, "application/yaml": media},
	}
}

// answers documents a 200 response that huma cannot derive from a handler's type.
func (s *server) answers(op huma.Operation, mediaType, description string, body reflect.Type) huma.Operation {
	schemas := s.api.OpenAPI().Components.Schemas
	content := func(mediaType string, t reflect.Type) map[string]*huma.MediaType {
		return map[string]*huma.MediaType{mediaType: {Schema: schemas.Schema(t, true, "")}}
	}
	op.Responses = map[string]*huma.Response{
		"200":     {Description: description, Content: content(mediaType, body)},
		"default": {Description: "Error", Content: content("application/problem+json", reflect.TypeFor[api.Problem]())},
	}
	return op
}
