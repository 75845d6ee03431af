package gcp

import (
	"errors"
	"net/http"
	"regexp"

	"google.golang.org/api/googleapi"

	"poolkeeper/programs/cloud"
)

var errorPatterns = cloud.ErrorPatterns{
	NameTaken:   cloud.AnyOf(cloud.AlreadyExists),
	Unconfirmed: regexp.MustCompile(cloud.StateWaitFailed),
	Transient: cloud.AnyOf(`(error|status|HTTP|(status|response) code)`+cloud.TransientStatus,
		`incompatible operation`, cloud.OperationInProgress),
	NotFound: regexp.MustCompile(`googleapi: Error 404`),
}

// IsTransient implements cloud.ErrorClassifier.
func (Cloud) IsTransient(err error) bool {
	if answer, ok := errors.AsType[*googleapi.Error](err); ok {
		return cloud.IsTransientStatus(answer.Code)
	}
	answer, ok := errors.AsType[tokenError](err)
	return ok && cloud.IsTransientStatus(answer.code)
}

// isNotFound reports whether GKE has answered 404. One without a message is a proxy's or a wrong address's.
func isNotFound(err error) bool {
	answer, ok := errors.AsType[*googleapi.Error](err)
	return ok && answer.Code == http.StatusNotFound && answer.Message != ""
}

// tokenError is a refusal by the token endpoint, without its body, which may quote the request.
type tokenError struct {
	code   int
	status string
}

func (e tokenError) Error() string {
	return "the cluster's Google credentials were refused a token: HTTP " + e.status
}
