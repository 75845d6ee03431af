package programs_test

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"poolkeeper/programs"
	"poolkeeper/programs/schema"
)

var update = flag.Bool("update", false, "rewrite the field tables in docs/clouds")

const (
	tableStart = "<!-- make docs writes this table -->\n"
	tableEnd   = "<!-- end of table -->\n"
)

func TestReferenceIsCurrent(t *testing.T) {
	for _, name := range programs.Names() {
		path := filepath.Join("..", "docs", "clouds", name+".md")
		page, err := os.ReadFile(path)
		check(t, err)
		before, rest, started := strings.Cut(string(page), tableStart)
		_, after, ended := strings.Cut(rest, tableEnd)
		if !started || !ended {
			t.Fatalf("%s needs the lines %q and %q", path, tableStart, tableEnd)
		}
		switch current := before + tableStart + table(programs.For(name)) + tableEnd + after; {
		case current == string(page):
		case *update:
			check(t, os.WriteFile(path, []byte(current), 0o644))
		default:
			t.Errorf("%s is out of date: run make docs", path)
		}
	}
}

func TestEveryFieldIsDescribed(t *testing.T) {
	for _, name := range programs.Names() {
		for _, field := range programs.For(name).Fields() {
			if field.Schema.Description == "" {
				t.Errorf("%s has no description of %s", name, field.Path)
			}
		}
	}
}

func table(provider *programs.Provider) string {
	text := "| Field | Value | A change | Notes |\n|---|---|---|---|\n"
	for _, field := range provider.Fields() {
		if field.Path == provider.Name {
			continue
		}
		if field.Schema.Properties != nil {
			field.Change = "" // Its fields have rows of their own.
		}
		text += fmt.Sprintf("| `%s` | %s | %s | %s |\n",
			field.Path, describeValue(field.Schema), field.Change, field.Notes)
	}
	return text
}

func describeValue(s *schema.Schema) string {
	switch {
	case s.Enum != nil:
		return "`" + strings.ReplaceAll(strings.Trim(fmt.Sprint(s.Enum), "[]"), " ", "`, `") + "`"
	case s.Items != nil:
		return "list of " + describeValue(s.Items)
	case s.Required != nil:
		return "object; needs `" + strings.Join(s.Required, "`, `") + "`"
	case s.Type == "object" && s.Properties == nil:
		return "map of text"
	case s.Minimum != nil && s.Maximum != nil && *s.Maximum < 1<<30:
		return fmt.Sprintf("%.10g to %.10g", *s.Minimum, *s.Maximum)
	case s.Minimum != nil:
		return fmt.Sprintf("%.0f or more", *s.Minimum)
	case s.Type == "string":
		return cmp.Or(s.Format, "text")
	}
	return s.Type
}
