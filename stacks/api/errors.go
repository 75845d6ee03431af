// Package api holds the types that cross the wire. It imports no Pulumi code.
package api

import (
	"errors"
	"fmt"
	"net/http"
	"slices"

	"poolkeeper/programs/schema"
)

// Error is why a request was refused or a run did not succeed.
type Error struct {
	Code    Code            `json:"code"`
	Message string          `json:"message"`
	Fields  schema.Problems `json:"fields,omitempty"`
}

func (e *Error) Error() string { return e.Message }

// Errorf returns an Error with that code.
func Errorf(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// HasCode reports whether err is an Error with one of these codes.
func HasCode(err error, codes ...Code) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && slices.Contains(codes, failure.Code)
}

// ErrShuttingDown refuses new runs, and interrupts those that outlast the grace period.
var ErrShuttingDown = Errorf(ShuttingDown, "poolkeeper is shutting down")

// NoPool is the error for a pool that does not exist, or that the caller may not see.
func NoPool(cluster, name string) *Error {
	return Errorf(NotFound, "there is no pool %.60q on cluster %s", name, cluster)
}

// Code is the stable name of a kind of Error.
type Code string

// The codes. docs/api.md says what to do about each.
const (
	BadRequest         Code = "bad_request"
	Unauthenticated    Code = "unauthenticated"
	Forbidden          Code = "forbidden"
	Guardrail          Code = "guardrail"
	NotFound           Code = "not_found"
	MethodNotAllowed   Code = "method_not_allowed"
	Conflict           Code = "conflict"
	NameTaken          Code = "name_taken"
	ReplacementRefused Code = "replacement_refused"
	DeletionPrevented  Code = "deletion_prevented"
	ConsentRequired    Code = "consent_required"
	NotInCloud         Code = "pool_missing"
	PlanChanged        Code = "plan_changed"
	Frozen             Code = "frozen"
	StateLocked        Code = "state_locked"
	Canceled           Code = "canceled"
	Rejected           Code = "rejected"
	ApprovalExpired    Code = "approval_expired"
	DrainBlocked       Code = "drain_blocked"
	RolledBack         Code = "rolled_back"
	Expired            Code = "expired"
	PreconditionFailed Code = "precondition_failed"
	TooLarge           Code = "too_large"
	Invalid            Code = "invalid"
	RateLimited        Code = "rate_limited"
	Internal           Code = "internal"
	StateDamaged       Code = "state_damaged"
	EngineFailed       Code = "engine_failed"
	CloudError         Code = "cloud_error"
	NotConverged       Code = "not_converged"
	KubernetesError    Code = "kubernetes_error"
	NodesNotReady      Code = "nodes_not_ready"
	ShuttingDown       Code = "shutting_down"
	Unavailable        Code = "unavailable"
	DeadlineExceeded   Code = "deadline_exceeded"
	WaitTimeout        Code = "wait_timeout"
	DiskFull           Code = "disk_full"
)

var statuses = map[Code]int{
	BadRequest:         http.StatusBadRequest,
	Unauthenticated:    http.StatusUnauthorized,
	Forbidden:          http.StatusForbidden,
	Guardrail:          http.StatusForbidden,
	NotFound:           http.StatusNotFound,
	MethodNotAllowed:   http.StatusMethodNotAllowed,
	Conflict:           http.StatusConflict,
	NameTaken:          http.StatusConflict,
	ReplacementRefused: http.StatusConflict,
	DeletionPrevented:  http.StatusConflict,
	ConsentRequired:    http.StatusConflict,
	NotInCloud:         http.StatusConflict,
	PlanChanged:        http.StatusConflict,
	Frozen:             http.StatusConflict,
	StateLocked:        http.StatusConflict,
	Canceled:           http.StatusConflict,
	Rejected:           http.StatusConflict,
	ApprovalExpired:    http.StatusConflict,
	DrainBlocked:       http.StatusConflict,
	RolledBack:         http.StatusConflict,
	Expired:            http.StatusGone,
	PreconditionFailed: http.StatusPreconditionFailed,
	TooLarge:           http.StatusRequestEntityTooLarge,
	Invalid:            http.StatusUnprocessableEntity,
	RateLimited:        http.StatusTooManyRequests,
	Internal:           http.StatusInternalServerError,
	StateDamaged:       http.StatusInternalServerError,
	EngineFailed:       http.StatusInternalServerError,
	CloudError:         http.StatusBadGateway,
	NotConverged:       http.StatusBadGateway,
	KubernetesError:    http.StatusBadGateway,
	NodesNotReady:      http.StatusBadGateway,
	Unavailable:        http.StatusServiceUnavailable,
	ShuttingDown:       http.StatusServiceUnavailable,
	DeadlineExceeded:   http.StatusGatewayTimeout,
	WaitTimeout:        http.StatusGatewayTimeout,
	DiskFull:           http.StatusInsufficientStorage,
}

// Status is the HTTP status that goes with the code.
func (c Code) Status() int { return statuses[c] }

// Problem is an Error as an HTTP response (RFC 9457).
type Problem struct {
	Title  string          `json:"title"`
	Status int             `json:"status"`
	Code   Code            `json:"code" doc:"Stable, and the same as in the run."`
	Detail string          `json:"detail"`
	Errors schema.Problems `json:"errors,omitempty" doc:"Each field at fault."`
	Run    *Run            `json:"run,omitempty" doc:"The run that did not succeed, or not in time."`
}

// NewProblem describes an error, and the run that it belongs to if there is one.
func NewProblem(err *Error, run *Run) *Problem {
	status := err.Code.Status()
	return &Problem{
		Title: http.StatusText(status), Status: status, Code: err.Code, Detail: err.Message, Errors: err.Fields, Run: run,
	}
}

func (p *Problem) Error() string { return p.Detail }

// GetStatus gives the HTTP status to the router.
func (p *Problem) GetStatus() int { return p.Status }

// ContentType gives the media type to the router.
func (*Problem) ContentType(string) string { return "application/problem+json" }
