package upcloud

import "poolkeeper/programs/cloud"

// The provider has its own waiter, which never gives up, so nothing is Unconfirmed.
var errorPatterns = cloud.ErrorPatterns{
	NameTaken: cloud.AnyOf(cloud.AlreadyExists),
	Transient: cloud.AnyOf(`(error|status|HTTP)`+cloud.TransientStatus, cloud.OperationInProgress),
}
