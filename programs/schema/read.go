package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"go.yaml.in/yaml/v4"
)

// Reader checks documents against one schema.
type Reader struct {
	Schema *Schema
	// Refused explains names that people may try and that the schema lacks, by path.
	Refused map[string]string
	// Patch reads a JSON merge patch: nulls are kept, and only lists need be complete.
	Patch bool
	// Unread is the path of an object whose fields are for another reader to judge.
	Unread string
}

// Document is a valid document.
type Document struct {
	// JSON has every name and enum value spelled as in the schema.
	JSON []byte
	// Unread is the object at the Reader's Unread, or nil. In JSON it is empty.
	Unread *yaml.Node

	lines map[string]int
}

// Line returns the line of a field or, if that is absent, of its nearest parent.
func (d Document) Line(field string) int {
	for field != "" {
		if line, ok := d.lines[field]; ok {
			return line
		}
		field = field[:max(0, strings.LastIndexAny(field, ".["))]
	}
	return 1
}

// Read parses one YAML or JSON document. Its error is always Problems.
func (r Reader) Read(text []byte) (Document, error) {
	root, err := parse(text)
	if err != nil {
		return Document{}, err
	}
	return r.ReadNode(root)
}

// ReadNode is Read for a document that has been parsed.
func (r Reader) ReadNode(root *yaml.Node) (Document, error) {
	if Exceeds(root, MaxBytes) {
		return Document{}, Problems{
			{Message: "with its aliases expanded, the document is larger than 4 MiB", Line: root.Line},
		}
	}
	c := conformer{reader: r, lines: map[string]int{}}
	value := c.value(root, r.Schema, "", r.Patch)
	if len(c.problems) > 0 {
		return Document{}, c.problems
	}
	canonical, err := json.Marshal(value)
	if err != nil {
		return Document{}, Invalid("", "%v", err)
	}
	return Document{JSON: canonical, Unread: c.unread, lines: c.lines}, nil
}

// Decode reads a document into the value that into points to.
func (r Reader) Decode(text []byte, into any) (Document, error) {
	doc, err := r.Read(text)
	if err != nil {
		return doc, err
	}
	if err := json.Unmarshal(doc.JSON, into); err != nil {
		return doc, Invalid("", "%v", err)
	}
	return doc, nil
}

// parse returns the only document in text. An empty text is an empty object.
func parse(text []byte) (*yaml.Node, error) {
	switch roots, err := Parse(text); {
	case err != nil:
		return nil, err
	case len(roots) == 0:
		return &yaml.Node{Kind: yaml.MappingNode, Line: 1}, nil
	case len(roots) > 1:
		return nil, Problems{{Message: "expected one document, found a second", Line: roots[1].Line}}
	default:
		return roots[0], nil
	}
}

// Parse returns the documents of a YAML or JSON text, without the empty ones.
// Its error is Problems, with the parser's line.
func Parse(text []byte) (roots []*yaml.Node, err error) {
	for decoder := yaml.NewDecoder(bytes.NewReader(AsYAML(text))); ; {
		var doc yaml.Node
		if err := decoder.Decode(&doc); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return nil, syntaxError(text, err)
		}
		if root := doc.Content[0]; !isBlank(root) {
			roots = append(roots, root)
		}
	}
}

func syntaxError(text []byte, err error) error {
	message, line := err.Error(), 0
	if located, ok := errors.AsType[*yaml.LoadError](err); ok {
		// The parser puts the end of the text on a line of its own.
		lastLine := 1 + bytes.Count(bytes.TrimRight(AsYAML(text), "\n"), []byte("\n"))
		message, line = located.Message, min(located.Mark.Line, lastLine)
	}
	message = strings.Replace(message, "cannot start any token",
		"cannot start a line or a value, such as a tab or a backtick", 1)
	return Problems{{Message: "not valid YAML or JSON: " + message, Line: line}}
}

func isNull(node *yaml.Node) bool { return node.ShortTag() == "!!null" }

// isBlank reports whether a value was left out after its colon, as by a variable that was not set.
func isBlank(node *yaml.Node) bool { return isNull(node) && node.Value == "" }
