package api

import (
	"slices"

	"poolkeeper/programs/spec"
)

// Refusals returns those of the run's plan, as the errors that applying it would meet.
func (r Run) Refusals() (refusals []*Error) {
	if r.Plan == nil {
		return nil
	}
	for _, refusal := range r.Plan.Refusals {
		refusals = append(refusals, ErrorOf(refusal))
	}
	return refusals
}

// Refusal returns the plan's refusal with that code, or nil.
func (r Run) Refusal(code Code) *Error {
	refusals := r.Refusals()
	if i := slices.IndexFunc(refusals, func(e *Error) bool { return e.Code == code }); i >= 0 {
		return refusals[i]
	}
	return nil
}

// Obstacles are the refusals of a preview that remain for an operator who consents to whatever its plan asks.
func (r Run) Obstacles() []*Error {
	return slices.DeleteFunc(r.Refusals(), func(e *Error) bool {
		return !r.Request.DryRun || slices.Contains([]Code{Forbidden, ReplacementRefused, ConsentRequired, Expired}, e.Code)
	})
}

// ErrorOf is a plan's refusal as an error.
func ErrorOf(refusal spec.Refusal) *Error {
	return &Error{Code: Code(refusal.Code), Message: refusal.Detail, Fields: refusal.Errors}
}
