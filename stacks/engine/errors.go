package engine

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"poolkeeper/programs"
)

// Error is a failed operation, as one sentence.
type Error struct {
	Kind    Kind
	Message string
}

func (e *Error) Error() string { return e.Message }

// Kind says what a caller can do about an Error.
type Kind int

// The kinds of failure.
const (
	// Refused is any answer from the cloud or its provider that is not listed below.
	Refused Kind = iota
	// Transient failures may not recur: rate limits, server errors, lost connections, a cloud that is busy.
	Transient
	// Unconfirmed means that the cloud accepted a change, and the provider did not see it through:
	// it looked too early, gave up, or saw it fail. Only the cloud can say which.
	Unconfirmed
	// Crashed means that the worker or the plugin died.
	Crashed
	// Unavailable means that the engine could not be set up.
	Unavailable
	NotFound
	NameTaken
	// Protected means that the engine refused a replacement or deletion.
	Protected
	// Locked means that someone else's Pulumi holds the stack.
	Locked
	Damaged
	DiskFull
)

// IsKind reports whether err is an Error of one of these kinds.
func IsKind(err error, kinds ...Kind) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && slices.Contains(kinds, failure.Kind)
}

const (
	maxFailureLines = 500
	maxSentence     = 600
)

// kinds is the only place that matches the engine's and the clouds' wording,
// but for each cloud's own NotFound. The first match wins.
var kinds = []struct {
	pattern *regexp.Regexp
	kind    Kind
}{
	{regexp.MustCompile(`no space left on device|disk quota exceeded|file too large`), DiskFull},
	{regexp.MustCompile(`the stack is currently locked`), Locked},
	{regexp.MustCompile(`(?i)snapshot integrity|failed to load checkpoint|could not deserialize|failed to decrypt`), Damaged},
	{regexp.MustCompile(`unable to replace resource|cannot be deleted because it is protected`), Protected},
	{regexp.MustCompile(`resource '[^']*' does not exist`), NotFound},
	{regexp.MustCompile(`(?i)already (exists|used|in use|taken)|AlreadyExists|not unique|must be unique`), NameTaken},
	{regexp.MustCompile(`rpc error: code = Unavailable|error reading from server`), Crashed},
	{regexp.MustCompile(`unexpected state|Error waiting for openstack_|timeout while waiting for state`), Unconfirmed},
	{passing, Transient},
}

var passing = regexp.MustCompile(`(?i)` + strings.Join([]string{
	`(error|status|statusCode|got|HTTP)[ :=\[]+(429|50[0234])\b`,
	`too many requests|service unavailable|bad gateway|gateway timeout|internal server error`,
	`connection (refused|reset)|network is unreachable|no route to host|": EOF|unexpected EOF`,
	`i/o timeout|handshake timeout|Client\.Timeout`,
	`no such host|server misbehaving|temporary failure in name resolution`,
	`transient state|operation\b[^.]* in progress|incompatible operation|is currently (being|upgrading|creating|deleting)`,
}, "|"))

// noise is what the layers between a cloud and the log wrap around its words.
var noise = regexp.MustCompile(`^(\s*(error:|\*|\d+ errors? occurred:|Preview failed:|an unhandled error occurred:|go inline source runtime error,|` +
	`rpc error: code = \w+ desc =|invocation of \S+ returned an error:|invoking \S+:|(creating|updating|deleting|refreshing|reading) urn:\S+:|` +
	`\S+\.go:\d+:|:|sdk\.helper_schema:|scaleway-sdk-go:|\[ERROR\]))+\s*|(: provider=\S+|:)$`)

// sourceFrame is a line of the stack trace that the engine puts under a resource's error.
// It shows where poolkeeper registered the resource, which says nothing about the failure.
var sourceFrame = regexp.MustCompile(`^\s+(\S+ — )?\S+\.go:\d+$`)

var summaries = []string{"", "update failed", "preview failed", "refresh failed", "destroy failed", "import failed"}

// explain finds the cause of a failed operation in its log, else in the
// command's own error. The kind comes from the words before redaction, which
// may hide an ordinary one that is also the value of a variable.
func explain(provider *programs.Provider, log []string, commandError string, redact func(string) string) *Error {
	causes := append(diagnostics(log), commandError)
	all := strings.Join(strings.Fields(strings.Join(causes, " ")), " ")
	failure := &Error{Kind: kindOf(all), Message: sentence(redact(causes[0]))}
	if failure.Kind == Refused && provider.NotFound != nil && provider.NotFound.MatchString(all) {
		failure.Kind = NotFound
	}
	return failure
}

func kindOf(text string) Kind {
	for _, known := range kinds {
		if known.pattern.MatchString(text) {
			return known.kind
		}
	}
	return Refused
}

// diagnostics returns the errors listed under the log's "Diagnostics:" heading.
func diagnostics(log []string) []string {
	var found []string
	open := false
	for _, line := range log[slices.Index(log, "Diagnostics:")+1:] {
		switch text := strings.TrimSpace(line); {
		case strings.HasPrefix(text, "error:"):
			found, open = append(found, text), true
		case open && strings.HasPrefix(line, "    ") && !strings.HasPrefix(text, "warning:"):
			found[len(found)-1] += " " + text
		case text != "":
			open = false
		}
	}
	return slices.DeleteFunc(found, func(text string) bool { return slices.Contains(summaries, sentence(text)) })
}

func sentence(text string) string {
	text = noise.ReplaceAllString(strings.Join(strings.Fields(text), " "), "")
	if len(text) > maxSentence {
		return strings.ToValidUTF8(text[:maxSentence], "") + "…"
	}
	return text
}
