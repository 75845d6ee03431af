// Package form turns a schema and a document into the fields of an HTML form,
// and the posted form back into a document.
//
// A form carries the document that it was drawn from. Whatever it does not show,
// and whatever comes back as it was shown, is taken from there, so an edit
// changes only what the person changed. Checking the result is left to the service.
package form

import (
	"strings"

	"go.yaml.in/yaml/v4"

	"poolkeeper/programs/schema"
)

// BaseInput names the hidden input that holds the document's Text.
const BaseInput = "_base"

// Document is a form's content. It is a YAML tree because that can also hold
// mistakes, such as a word for a number or a key given twice. The zero Document is empty.
type Document struct{ root *yaml.Node }

// Parse reads JSON, or what Text wrote.
func Parse(text []byte) (Document, error) {
	var file yaml.Node
	if err := yaml.Unmarshal(schema.AsYAML(text), &file); err != nil {
		return Document{}, schema.Invalid("", "the form is damaged: reload the page")
	}
	return Document{item(&file, 0)}, nil
}

// Text is the document as YAML on one line, which a browser sends back unchanged.
func (d Document) Text() (string, error) {
	if d.root == nil {
		return "{}", nil
	}
	root := *d.root
	root.Style = yaml.FlowStyle
	text, err := yaml.Marshal(&root)
	return strings.TrimSpace(string(text)), err
}

// YAML writes JSON as a person would, keeping the order of its names.
func YAML(json []byte) (string, error) {
	d, err := Parse(json)
	if err != nil {
		return "", err
	}
	clearStyle(d.root)
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := encoder.Encode(d.root); err != nil {
		return "", err
	}
	err = encoder.Close()
	return strings.TrimSuffix(text.String(), "\n"), err
}

// clearStyle leaves text of several lines quoted, where no line break can be lost in a copy.
func clearStyle(node *yaml.Node) {
	if !strings.ContainsAny(node.Value, "\n\u0085\u2028\u2029") {
		node.Style = 0
	}
	for _, child := range node.Content {
		clearStyle(child)
	}
}

// These accessors take nil, or a node of another kind, as empty.

func content(node *yaml.Node) []*yaml.Node {
	if node == nil {
		return nil
	}
	return node.Content
}

func item(node *yaml.Node, i int) *yaml.Node {
	if i < len(content(node)) {
		return node.Content[i]
	}
	return nil
}

func property(node *yaml.Node, name string) *yaml.Node {
	for i := 0; i < len(content(node)); i += 2 {
		if node.Content[i].Value == name {
			return item(node, i+1)
		}
	}
	return nil
}

func valueOf(node *yaml.Node) string {
	if node == nil {
		return ""
	}
	return node.Value
}

// isBare reports whether a node is present and holds nothing, as {} does.
func isBare(node *yaml.Node) bool { return node != nil && len(node.Content) == 0 }

// isBlank reports whether every input drawn from a node would be empty.
func isBlank(node *yaml.Node) bool {
	for i, child := range content(node) {
		if isKey := node.Kind == yaml.MappingNode && i%2 == 0; !isKey && !isBlank(child) {
			return false
		}
	}
	return valueOf(node) == ""
}

func quoted(text string) *yaml.Node {
	return &yaml.Node{
		Kind: yaml.ScalarNode, Tag: "!!str", Style: yaml.DoubleQuotedStyle, Value: strings.ToValidUTF8(text, "\uFFFD"),
	}
}
