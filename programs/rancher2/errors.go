package rancher2

import (
	"regexp"

	"poolkeeper/programs/cloud"
)

var errorPatterns = cloud.ErrorPatterns{
	NameTaken:   cloud.AnyOf(cloud.AlreadyExists),
	Unconfirmed: regexp.MustCompile(cloud.StateWaitFailed),
	Transient:   cloud.AnyOf(`(statusCode|error|status|HTTP)`+cloud.TransientStatus, cloud.OperationInProgress),
	// A refresh takes 403 for "gone". A read by ID reports the status, so it can tell.
	NotFound: regexp.MustCompile(`statusCode \[404\]`),
}
