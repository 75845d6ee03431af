package chat

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"poolkeeper/programs/spec"
	"poolkeeper/stacks/words"
)

const (
	unset = "unset"
	// maxValue lets both sides of a change fit on a line.
	maxValue = maxLine / 3
	// margin is how many characters are kept on either side of where two long values differ.
	margin = 20
	// cutShort follows a difference that is itself too long to show.
	cutShort = "  … and more of it, which the web pages and the API show"
)

// value shows JSON, cut short if need be.
func value(raw json.RawMessage) string { return clip(formatValue(decoded(raw)), maxValue) }

func decoded(raw json.RawMessage) (value any) {
	_ = json.Unmarshal(raw, &value) // a field that is not set stays nil
	return value
}

func formatValue(value any) string {
	if value == nil {
		return unset
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it came from JSON
	return strings.TrimSpace(text.String())
}

// valueDiff shows a change so that what differs is in view, however long its values are.
type valueDiff struct {
	// from and to fit on one line, and details go below it.
	from, to string
	details  []string
}

func diffOf(change spec.Change) valueDiff {
	was, is := decoded(change.From), decoded(change.To)
	from, to := formatValue(was), formatValue(is)
	if max(len(from), len(to)) <= maxValue {
		return valueDiff{from: from, to: to}
	}
	before, after := partsOf(was), partsOf(is)
	if max(len(before.all), len(after.all)) > 1 {
		if details := diffParts(before.all, after.all); details != nil {
			return valueDiff{before.count, after.count, details}
		}
	}
	from, to, whole := narrow(from, to)
	if !whole {
		return valueDiff{from, to, []string{cutShort}}
	}
	return valueDiff{from: from, to: to}
}

// parts are a list's items or a text's lines, each spelled out.
type parts struct {
	all   []string
	count string
}

func partsOf(value any) (p parts) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			p.all = append(p.all, formatValue(item))
		}
		p.count = english.Plural(len(p.all), "item", "")
	case string:
		for line := range strings.Lines(value) {
			p.all = append(p.all, formatValue(strings.TrimSuffix(line, "\n")))
		}
		p.count = english.Plural(len(p.all), "line", "")
	default:
		p.count = clip(formatValue(value), maxValue)
	}
	return p
}

// diffParts lists the parts that are removed and added, each next to the one that may have taken its place.
// It gives nothing if both sides have the same parts.
func diffParts(before, after []string) (lines []string) {
	removed, added := words.Without(before, after), words.Without(after, before)
	for i := range max(len(removed), len(added)) {
		var from, to string
		if i < len(removed) {
			from = removed[i]
		}
		if i < len(added) {
			to = added[i]
		}
		from, to, whole := narrow(from, to)
		if from != "" {
			lines = append(lines, "  - "+from)
		}
		if to != "" {
			lines = append(lines, "  + "+to)
		}
		if !whole {
			lines = append(lines, cutShort)
		}
	}
	changed := slices.Concat(removed, added)
	if lines != nil && !slices.Equal(except(before, changed), except(after, changed)) {
		lines = append(lines, "  and the rest are in another order")
	}
	return lines
}

func except(all, unwanted []string) []string {
	isUnwanted := map[string]bool{}
	for _, part := range unwanted {
		isUnwanted[part] = true
	}
	return slices.DeleteFunc(slices.Clone(all), func(part string) bool { return isUnwanted[part] })
}

// narrow fits two texts into maxValue each, by leaving out the start and the end that they share.
// whole says that this was enough.
func narrow(from, to string) (_, _ string, whole bool) {
	if max(len(from), len(to)) > maxValue {
		a, b := []rune(from), []rune(to)
		shorter, start, end := min(len(a), len(b)), 0, 0
		for start < shorter && a[start] == b[start] {
			start++
		}
		for start+end < shorter && a[len(a)-1-end] == b[len(b)-1-end] {
			end++
		}
		from, to = excerpt(a, start-margin, end-margin), excerpt(b, start-margin, end-margin)
	}
	return clip(from, maxValue), clip(to, maxValue), max(len(from), len(to)) <= maxValue
}

// excerpt leaves that many characters out at the start and the end, and marks where.
func excerpt(text []rune, start, end int) string {
	kept := string(text[max(0, start) : len(text)-max(0, end)])
	if start > 0 {
		kept = "…" + kept
	}
	if end > 0 {
		kept += "…"
	}
	return kept
}
