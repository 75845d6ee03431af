package sandbox

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/sig"
)

// props are Pulumi properties as JSON decodes them: numbers are float64, lists []any.
type props = map[string]any

func asText(v any) string { s, _ := v.(string); return s }
func asInt(v any) int     { n, _ := v.(float64); return int(n) }
func asList(v any) []any  { l, _ := v.([]any); return l }
func asProps(v any) props { p, _ := v.(props); return p }

func now() string { return time.Now().UTC().Format(time.RFC3339) }

func listOf(texts ...string) []any {
	values := make([]any, len(texts))
	for i, s := range texts {
		values[i] = s
	}
	return values
}

// isUnknown reports whether v is a preview's placeholder for a value yet to be computed.
func isUnknown(v any) bool {
	switch asText(v) {
	case sig.UnknownStringValue, sig.UnknownNumberValue, sig.UnknownBoolValue, sig.UnknownArrayValue,
		sig.UnknownObjectValue:
		return true
	}
	return false
}

// isZero reports whether Terraform would take v for an unset value.
func isZero(v any) bool {
	switch v := v.(type) {
	case props:
		return len(v) == 0
	case []any:
		return len(v) == 0
	}
	return v == nil || v == "" || v == false || v == 0.0
}

func clone[T any](value T) T {
	switch v := any(value).(type) {
	case props:
		copied := make(props, len(v))
		for key, item := range v {
			copied[key] = clone(item)
		}
		return any(copied).(T)
	case []any:
		copied := make([]any, len(v))
		for i, item := range v {
			copied[i] = clone(item)
		}
		return any(copied).(T)
	}
	return value
}

// merged copies its arguments into one map; the later ones win.
func merged(layers ...props) props {
	all := props{}
	for _, layer := range layers {
		maps.Copy(all, clone(layer))
	}
	return all
}

func sortedKeys(layers ...props) []string {
	var keys []string
	for _, layer := range layers {
		keys = slices.AppendSeq(keys, maps.Keys(layer))
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// fingerprint is equal for values that differ only in unset fields.
func fingerprint(v any) string {
	if isZero(v) {
		return ""
	}
	var parts []string
	switch v := v.(type) {
	case props:
		for _, key := range sortedKeys(v) {
			if !isZero(v[key]) {
				parts = append(parts, key, fingerprint(v[key]))
			}
		}
	case []any:
		parts = fingerprints(v)
	default:
		return fmt.Sprint(v)
	}
	return fmt.Sprintf("%q", parts)
}

func fingerprints(values []any) []string {
	prints := make([]string, len(values))
	for i, v := range values {
		prints[i] = fingerprint(v)
	}
	return prints
}

// put stores a copy of value under key, or removes the key if value is nil.
func put(p props, key string, value any) {
	if value == nil {
		delete(p, key)
		return
	}
	p[key] = clone(value)
}

func rename(p props, from, to string) {
	put(p, to, p[from])
	delete(p, from)
}
