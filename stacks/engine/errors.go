package engine

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"poolkeeper/programs"
	"poolkeeper/programs/cloud"
	"poolkeeper/stacks/engine/worker"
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

// unlessCanceled returns failure or, once ctx is done, its cause, of which the failure is only a symptom.
func unlessCanceled(ctx context.Context, failure *Error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return failure
}

const (
	maxFailureLines = 500
	maxSentence     = 600
)

// causeKinds are the kinds of the failures that the worker recognized by type.
var causeKinds = map[worker.Cause]Kind{
	worker.DiskFull: DiskFull, worker.StateDamaged: Damaged, worker.PluginUnreachable: Crashed,
}

// Pulumi's and Go's own wording, for errors that have no type or lost it in a log or a plugin.
// A cloud's wording belongs in its cloud.ErrorPatterns.
var (
	diskFullText  = regexp.MustCompile(`no space left on device|disk quota exceeded|file too large`)
	lockedText    = regexp.MustCompile(`the stack is currently locked`)
	damagedText   = cloud.AnyOf(`snapshot integrity|failed to (load checkpoint|decrypt)|could not deserialize`)
	protectedText = regexp.MustCompile(`unable to replace resource|cannot be deleted because it is protected`)
	notFoundText  = regexp.MustCompile(`resource '[^']*' does not exist`)
	crashedText   = regexp.MustCompile(`rpc error: code = Unavailable|error reading from server`)
	networkText   = cloud.AnyOf(
		`too many requests|service unavailable|bad gateway|gateway timeout|internal server error`,
		`connection (refused|reset)|network is unreachable|no route to host|": EOF|unexpected EOF`,
		`i/o timeout|handshake timeout|Client\.Timeout`,
		`no such host|server misbehaving|temporary failure in name resolution`,
	)
)

// kindOfText classifies an operation's diagnostics. The first match wins.
func kindOfText(text string, patterns cloud.ErrorPatterns) Kind {
	for _, row := range []struct {
		pattern *regexp.Regexp
		kind    Kind
	}{
		{diskFullText, DiskFull},
		{lockedText, Locked},
		{damagedText, Damaged},
		{protectedText, Protected},
		{notFoundText, NotFound},
		{patterns.NameTaken, NameTaken},
		{crashedText, Crashed},
		{patterns.Unconfirmed, Unconfirmed},
		{networkText, Transient},
		{patterns.Transient, Transient},
		{patterns.NotFound, NotFound},
	} {
		if matches(row.pattern, text) {
			return row.kind
		}
	}
	return Refused
}

// kindOfClientError classifies an error of a cloud's client, which only reads, as Transient or Refused.
// Text is the fallback: some SDKs flatten their causes, a 4xx can say in its body that the
// cluster is busy, and the sandbox's faults are text.
func kindOfClientError(provider *programs.Provider, err error) Kind {
	text := err.Error()
	if provider.IsTransient(err) || matches(networkText, text) || matches(provider.Errors.Transient, text) {
		return Transient
	}
	return Refused
}

func matches(pattern *regexp.Regexp, text string) bool {
	return pattern != nil && pattern.MatchString(text)
}

// noise is what the layers between a cloud and the log wrap around its words.
var noise = regexp.MustCompile(`^(\s*(error:|\*|\d+ errors? occurred:|Preview failed:|` +
	`an unhandled error occurred:|go inline source runtime error,|rpc error: code = \w+ desc =|` +
	`invocation of \S+ returned an error:|invoking \S+:|(creating|updating|deleting|refreshing|reading) urn:\S+:|` +
	`\S+\.go:\d+:|:|sdk\.helper_schema:|scaleway-sdk-go:|\[ERROR\]))+\s*|(: provider=\S+|:)$`)

// sourceFrame is a line of the stack trace that the engine puts under a resource's error.
// It shows where poolkeeper registered the resource, which says nothing about the failure.
var sourceFrame = regexp.MustCompile(`^\s+(\S+ — )?\S+\.go:\d+$`)

var summaries = []string{"", "update failed", "preview failed", "refresh failed", "destroy failed", "import failed"}

// explain describes a failed operation by the first error in its log, or else by the command's own.
// It classifies before it redacts, since redaction can hide an ordinary word that is also a variable's value.
func explain(provider *programs.Provider, log []string, reply worker.Reply, redact func(string) string) *Error {
	texts := append(diagnostics(log), reply.Error)
	kind, typed := causeKinds[reply.Cause]
	if !typed {
		kind = kindOfText(strings.Join(strings.Fields(strings.Join(texts, " ")), " "), provider.Errors)
	}
	return &Error{Kind: kind, Message: sentence(redact(texts[0]))}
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
