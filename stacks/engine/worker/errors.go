package worker

import (
	"errors"

	"github.com/pulumi/pulumi/pkg/v3/engine"
	"github.com/pulumi/pulumi/pkg/v3/resource/stack/snapshot"
	"github.com/pulumi/pulumi/pkg/v3/secrets/passphrase"
	"github.com/pulumi/pulumi/sdk/v3/go/common/util/result"
	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil/rpcerror"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"poolkeeper/localbackend"
)

// Cause is what an error's type says about a failure, since only text survives in a Reply.
// It is empty if the type says nothing.
type Cause string

// The causes that have a type or a code.
const (
	DiskFull          Cause = "disk full"
	StateDamaged      Cause = "state damaged"
	PluginUnreachable Cause = "plugin unreachable"
)

func causeOf(err error) Cause {
	switch err = unwrapBails(err); {
	case localbackend.IsDiskFull(err):
		return DiskFull
	case isDamagedState(err):
		return StateDamaged
	case grpcCode(err) == codes.Unavailable:
		return PluginUnreachable
	}
	return ""
}

// unwrapBails returns the error inside the engine's bails, which mark an error as logged and
// hide it from errors.Is. A bail among joined errors is left as it is.
func unwrapBails(err error) error {
	const maxDepth = 16
	for depth := 0; depth < maxDepth && result.IsBail(err); depth++ {
		if inner := errors.Unwrap(err); inner != nil {
			err = inner
		} else {
			err = result.UnwrapBail(err)
		}
	}
	return err
}

func isDamagedState(err error) bool {
	_, inconsistent := snapshot.AsSnapshotIntegrityError(err)
	_, undecryptable := engine.AsDecryptError(err)
	return inconsistent || undecryptable || errors.Is(err, passphrase.ErrIncorrectPassphrase)
}

// grpcCode also reads the type that the engine converts a plugin's status to.
func grpcCode(err error) codes.Code {
	if converted, ok := errors.AsType[*rpcerror.Error](err); ok {
		return converted.Code()
	}
	return status.Code(err)
}
