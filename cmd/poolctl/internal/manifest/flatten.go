package manifest

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v4"

	"poolkeeper/programs/schema"
)

// maxPath stops an alias that contains itself.
const maxPath = 2000

var errTooLarge = fmt.Errorf("with its aliases expanded, it holds more than %d values or 4 MiB, or is nested too deeply", schema.MaxValues)

// flattener copies a document without aliases or comments, so that a part of it can be sent alone.
type flattener struct {
	lines    map[string]int
	copied   int
	tooLarge bool
}

// origin is how a node comes to be at its path.
type origin int

const (
	inPlace origin = iota
	// merge is the value of a <<, and inherited whatever lies below one.
	merge
	inherited
)

// copy also notes each field's line. A field merged in by << gives way to one written in place.
func (f *flattener) copy(node *yaml.Node, path string, from origin) *yaml.Node {
	if f.copied++; f.tooLarge || f.exceedsLimits(node, path) {
		f.tooLarge = true
		return node
	}
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	flat := &yaml.Node{Kind: node.Kind, Tag: node.Tag, Value: node.Value, Style: node.Style &^ yaml.FlowStyle}
	merged, below := from != inPlace, inPlace
	if merged {
		below = inherited
	}
	for i, child := range node.Content {
		at, via := path, below
		switch key := node.Content[i&^1]; {
		case node.Kind == yaml.SequenceNode && from == merge: // Its items' fields all land at this path.
		case node.Kind == yaml.SequenceNode:
			at = fmt.Sprintf("%s[%d]", path, i)
			f.note(at, child.Line, merged)
		case key.ShortTag() == "!!merge":
			via = merge
		case child != key:
			at = schema.Join(path, strings.ToLower(key.Value))
			f.note(at, key.Line, merged)
		}
		flat.Content = append(flat.Content, f.copy(child, at, via))
	}
	return flat
}

// exceedsLimits measures the expanded size only at the root, which is the first node copied.
func (f *flattener) exceedsLimits(node *yaml.Node, path string) bool {
	return f.copied == 1 && schema.Exceeds(node, schema.MaxBytes) || f.copied > schema.MaxValues || len(path) > maxPath
}

func (f *flattener) note(path string, line int, merged bool) {
	if !merged || f.lines[path] == 0 {
		f.lines[path] = line
	}
}
