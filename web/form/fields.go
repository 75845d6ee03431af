package form

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"go.yaml.in/yaml/v4"

	"poolkeeper/programs/schema"
)

// Kind is how a field is drawn.
type Kind string

// The kinds of field. The children of a List or Map are its rows, the last of which is blank.
const (
	Input Kind = "input"
	Group Kind = "group"
	List  Kind = "list"
	Map   Kind = "map"
)

var keySchema = &schema.Schema{Type: huma.TypeString}

func kindOf(s *schema.Schema) Kind {
	_, isMap := s.AdditionalProperties.(*schema.Schema)
	switch {
	case s.Type == huma.TypeArray:
		return List
	case isMap:
		return Map
	case s.Type == huma.TypeObject:
		return Group
	}
	return Input
}

// Field is one input, or several that belong together.
type Field struct {
	Kind Kind
	// Path is the input's name, and Name its last part.
	Path, Name, Label, Help string
	// Warning says what harm a change does.
	Warning            string
	Value, Placeholder string
	// Choices, if any, are the only values. Suggestions are some of them.
	Choices, Suggestions []Choice
	Numeric, Locked      bool
	// Multiline fields need a textarea, since an input drops the line breaks of what is pasted into it.
	Multiline bool
	// Set says that the document has the field, and Bare that it is an object with nothing in it.
	Set, Bare bool
	Errors    []string
	Children  []*Field
}

// Choice is a value to pick.
type Choice struct{ Value, Label string }

// Child returns the field of that name, or nil.
func (f *Field) Child(name string) *Field {
	if i := slices.IndexFunc(f.Children, func(c *Field) bool { return c.Name == name }); i >= 0 {
		return f.Children[i]
	}
	return nil
}

// Rows is the height of a Multiline field.
func (f *Field) Rows() int { return min(strings.Count(f.Value, "\n")+1, 8) }

// HasErrors reports whether there is a mistake in the field or below it.
func (f *Field) HasErrors() bool {
	return len(f.Errors) > 0 || slices.ContainsFunc(f.Children, (*Field).HasErrors)
}

// Offer limits an input to some choices, beside no value and the one that it has.
func (f *Field) Offer(choices []Choice) {
	f.Choices = append([]Choice{{"", "Not set"}}, choices...)
	if !slices.ContainsFunc(f.Choices, func(c Choice) bool { return c.Value == f.Value }) {
		f.Choices = append(f.Choices, Choice{f.Value, f.Value})
	}
}

// Layout says how to draw a document.
type Layout struct {
	Schema *schema.Schema
	// First lists the names that come before the others, wherever they occur.
	First []string
	// Locked fields are shown only if they are set, and cannot be edited.
	Locked []string
	// Problems are each shown beside the field that they name, or its nearest parent.
	Problems schema.Problems
	// Describe, if set, is called on each named field.
	Describe func(*Field)
}

// Fields returns the group that holds all of a document's fields.
func (l Layout) Fields(d Document) *Field {
	l.Problems = slices.Clone(l.Problems)
	return l.field(l.Schema, "", d.root)
}

func (l *Layout) field(s *schema.Schema, path string, node *yaml.Node) *Field {
	f := &Field{Kind: kindOf(s), Path: path, Help: s.Description, Set: node != nil}
	f.Locked = slices.ContainsFunc(l.Locked, func(parent string) bool { return schema.Within(path, parent) })
	switch f.Kind {
	case Input:
		f.Value, f.Numeric = valueOf(node), s.Type == huma.TypeInteger
		f.Multiline = strings.ContainsAny(f.Value, "\r\n")
		if choices := choicesOf(s); choices != nil {
			f.Offer(choices)
		}
	case Group:
		f.Bare, f.Children = isBare(node), l.properties(s, path, node)
	case List:
		for i := range len(content(node)) + 1 {
			f.Children = append(f.Children, l.field(s.Items, row(path, i), item(node, i)))
		}
	case Map:
		for i := range len(content(node))/2 + 1 {
			f.Children = append(f.Children, l.entry(s, path, i, node))
		}
	}
	f.Errors = l.claim(func(field string) bool { return schema.Within(field, path) })
	return f
}

func (l *Layout) properties(s *schema.Schema, path string, node *yaml.Node) (fields []*Field) {
	rank := func(name string) uint { return uint(slices.Index(l.First, name)) } // -1 wraps, and so comes last
	names := slices.SortedFunc(maps.Keys(s.Properties),
		func(a, b string) int { return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a, b)) })
	for _, name := range names {
		f := l.field(s.Properties[name], schema.Join(path, name), property(node, name))
		f.Name, f.Label = name, label(name)
		if l.Describe != nil {
			l.Describe(f)
		}
		if offered := !f.Locked && (f.Kind != Group || len(f.Children) > 0); offered || f.Set {
			fields = append(fields, f)
		}
	}
	return fields
}

func (l *Layout) entry(s *schema.Schema, path string, i int, node *yaml.Node) *Field {
	key := l.field(keySchema, row(path, i)+".key", item(node, 2*i))
	values := s.AdditionalProperties.(*schema.Schema)
	value := l.field(values, row(path, i)+".value", item(node, 2*i+1))
	// A map may hold scripts or keys. Where it may not, the service then refuses the lines.
	value.Multiline = values.Type == huma.TypeString
	key.Label, value.Label = "Key", "Value"
	key.Errors = l.claim(func(field string) bool { return field == path+"."+key.Value })
	return &Field{Kind: Group, Path: row(path, i), Set: key.Set, Children: []*Field{key, value}}
}

// claim takes the messages of the problems whose field matches.
func (l *Layout) claim(matches func(field string) bool) (messages []string) {
	l.Problems = slices.DeleteFunc(l.Problems, func(problem schema.FieldError) bool {
		if !matches(problem.Field) {
			return false
		}
		messages = append(messages, problem.Message)
		return true
	})
	return messages
}

// choicesOf gives a boolean three states, because false is not the same as left out.
func choicesOf(s *schema.Schema) (choices []Choice) {
	if s.Type == huma.TypeBoolean {
		return []Choice{{"true", "Yes"}, {"false", "No"}}
	}
	for _, option := range schema.Options(s) {
		choices = append(choices, Choice{option, option})
	}
	return choices
}

var (
	word     = regexp.MustCompile(`[A-Z]?[a-z0-9]+|[A-Z]`)
	acronyms = strings.Fields("cfs cidr cpu gb gcfs gce gcp gke gpu id ip kms nvme pdb ssd ssh tpu vm")
)

// label turns rootVolumeSizeInGb into "Root volume size in GB".
func label(name string) string {
	words := word.FindAllString(name, -1)
	for i, w := range words {
		if words[i] = strings.ToLower(w); slices.Contains(acronyms, words[i]) {
			words[i] = strings.ToUpper(w)
		}
	}
	text := strings.Join(words, " ")
	return strings.ToUpper(text[:1]) + text[1:]
}
