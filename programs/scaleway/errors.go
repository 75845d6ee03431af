package scaleway

import (
	"errors"
	"regexp"

	"github.com/scaleway/scaleway-sdk-go/scw"

	"poolkeeper/programs/cloud"
)

var errorPatterns = cloud.ErrorPatterns{
	NameTaken:   cloud.AnyOf(cloud.AlreadyExists),
	Unconfirmed: regexp.MustCompile(cloud.StateWaitFailed),
	Transient:   cloud.AnyOf(`(error|status|HTTP)`+cloud.TransientStatus, `transient state`, cloud.OperationInProgress),
	NotFound:    regexp.MustCompile(`no (element|placement group) found with the name`),
}

// IsTransient implements cloud.ErrorClassifier.
func (Cloud) IsTransient(err error) bool {
	if answer, ok := errors.AsType[*scw.ResponseError](err); ok {
		return cloud.IsTransientStatus(answer.StatusCode)
	}
	_, busy := errors.AsType[*scw.TransientStateError](err)
	return busy
}
