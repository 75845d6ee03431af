package worker

import (
	"errors"
	"fmt"
	"io/fs"
	"syscall"
	"testing"

	"github.com/pulumi/pulumi/pkg/v3/engine"
	"github.com/pulumi/pulumi/pkg/v3/resource/stack/snapshot"
	"github.com/pulumi/pulumi/pkg/v3/secrets/passphrase"
	"github.com/pulumi/pulumi/sdk/v3/go/common/util/result"
	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil/rpcerror"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

func TestCauseOf(t *testing.T) {
	unavailable := status.Error(codes.Unavailable, "closing")
	for _, c := range []struct {
		err  error
		want Cause
	}{
		{&fs.PathError{Err: syscall.ENOSPC}, DiskFull},
		{&fs.PathError{Err: syscall.EDQUOT}, DiskFull},
		{&fs.PathError{Err: syscall.EFBIG}, DiskFull},
		{&fs.PathError{Err: syscall.EACCES}, ""},
		{snapshot.SnapshotIntegrityErrorf("a parent is missing"), StateDamaged},
		{&engine.DecryptError{Err: errors.New("bad key")}, StateDamaged},
		{passphrase.ErrIncorrectPassphrase, StateDamaged},
		{unavailable, PluginUnreachable},
		{rpcerror.Convert(unavailable), PluginUnreachable},
		{rpcerror.Convert(status.Error(codes.Unknown, "503 Service Unavailable")), ""},
		{errors.New("no space left on device"), ""},
		{errors.Join(result.BailErrorf("one"), result.BailErrorf("two")), ""},
	} {
		bailed := result.BailErrorf("step executor errored: %w", result.BailError(c.err))
		for _, err := range []error{c.err, fmt.Errorf("update: %w", c.err), bailed, fmt.Errorf("update: %w", bailed)} {
			if got := causeOf(err); got != c.want {
				t.Errorf("%v: got %q, want %q", err, got, c.want)
			}
		}
	}
}
