package cloud

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"syscall"
)

// ErrorPatterns classify the errors of one cloud that arrive only as text, such as its plugin's
// diagnostics. A nil pattern matches nothing. Of several that match, the first field wins.
type ErrorPatterns struct {
	// NameTaken matches a create that was refused because the name is in use.
	NameTaken *regexp.Regexp
	// Unconfirmed matches a failed wait for a change that the cloud had accepted.
	Unconfirmed *regexp.Regexp
	// Transient matches a rate limit, a server error or a busy cluster.
	Transient *regexp.Regexp
	// NotFound matches a part that does not exist.
	NotFound *regexp.Regexp
}

// Fragments of ErrorPatterns that several clouds share.
const (
	// AlreadyExists is broad, since no cloud documents how it words a duplicate name.
	AlreadyExists = `already (exists|used|in use|taken)|AlreadyExists|not unique|must be unique`
	// StateWaitFailed is the wording of the waiter in Terraform's plugin SDK v2.
	StateWaitFailed = `unexpected state|timeout while waiting for state`
	// OperationInProgress is a refusal to run two changes at once.
	OperationInProgress = `operation\b[^.]* in progress|is currently (being|upgrading|creating|deleting)`
	// TransientStatus is a code that IsTransientStatus accepts. It follows the word that an SDK puts before it.
	TransientStatus = `[ :=\[]+(429|50[0234])\b`
)

// AnyOf compiles a pattern that matches any of the alternatives, ignoring case.
func AnyOf(alternatives ...string) *regexp.Regexp {
	return regexp.MustCompile(`(?i)` + strings.Join(alternatives, "|"))
}

// ErrorClassifier is a Cloud whose Client returns an SDK's error types.
type ErrorClassifier interface {
	// IsTransient reports whether err has one of those types, and a retry may succeed.
	IsTransient(err error) bool
}

// IsTransientStatus reports whether a retry may succeed after an answer with this HTTP status.
func IsTransientStatus(status int) bool {
	switch status {
	case http.StatusTooManyRequests, http.StatusInternalServerError,
		http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return true
	}
	return false
}

var transientCauses = []error{
	syscall.ECONNREFUSED, syscall.ECONNRESET, syscall.EPIPE, syscall.ENETUNREACH, syscall.EHOSTUNREACH,
	io.ErrUnexpectedEOF, context.DeadlineExceeded,
}

// IsTransient reports whether err is an HTTPError or a network error after which a retry may succeed.
func IsTransient(err error) bool {
	if answer, ok := errors.AsType[*HTTPError](err); ok {
		return IsTransientStatus(answer.Status)
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return true
	}
	if network, ok := errors.AsType[net.Error](err); ok && network.Timeout() {
		return true
	}
	// Outside a url.Error, EOF is an empty body rather than a dropped connection.
	if request, ok := errors.AsType[*url.Error](err); ok && errors.Is(request, io.EOF) {
		return true
	}
	return slices.ContainsFunc(transientCauses, func(cause error) bool { return errors.Is(err, cause) })
}
