package openstack

import (
	"errors"
	"regexp"

	"github.com/gophercloud/gophercloud/v2"

	"poolkeeper/programs/cloud"
)

var errorPatterns = cloud.ErrorPatterns{
	NameTaken:   cloud.AnyOf(cloud.AlreadyExists),
	Unconfirmed: regexp.MustCompile(`Error waiting for openstack_|` + cloud.StateWaitFailed),
	// Gophercloud says "but got 503". Magnum quotes the services behind it, as in "(HTTP 503)".
	Transient: cloud.AnyOf(`(got|error|status|HTTP)`+cloud.TransientStatus, cloud.OperationInProgress),
	NotFound:  regexp.MustCompile(`(?s)Error (getting|retrieving) openstack_containerinfra_nodegroup_v1.* but got 404`),
}

// IsTransient implements cloud.ErrorClassifier.
func (Cloud) IsTransient(err error) bool {
	if renewal, ok := errors.AsType[*gophercloud.ErrUnableToReauthenticate](err); ok {
		err = renewal.ErrReauth // It has no Unwrap.
	}
	if answer, ok := errors.AsType[gophercloud.ErrUnexpectedResponseCode](err); ok {
		return cloud.IsTransientStatus(answer.Actual)
	}
	return cloud.IsTransient(err)
}
