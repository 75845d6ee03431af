package localbackend

import (
	"context"
	"fmt"
	"strings"
	"time"

	"gocloud.dev/blob"
	"gocloud.dev/blob/memblob"
)

// Copy is a backend in memory that holds one stack for one operation. Pulumi is
// fastest there, and neither half a checkpoint nor a quoted credential reaches a disk.
type Copy struct {
	Bucket *blob.Bucket
	stack  Stack
}

// inBucket gives the keys of a backend's files.
const inBucket = Backend("")

// NewCopy copies a checkpoint or, given nil, starts an empty stack.
func NewCopy(ctx context.Context, s Stack, checkpoint []byte) (Copy, error) {
	if checkpoint == nil {
		checkpoint = fmt.Appendf(nil, `{"version": 3, "checkpoint": {"stack": %q}}`, s)
	}
	c := Copy{Bucket: memblob.OpenBucket(&memblob.Options{NoMD5: true}), stack: s}
	if err := c.Bucket.WriteAll(ctx, inBucket.meta(), []byte(meta), nil); err != nil {
		return c, fmt.Errorf("copy the stack: %w", err)
	}
	return c, c.Bucket.WriteAll(ctx, inBucket.checkpoint(s), checkpoint, nil)
}

// Outcome returns what an operation made of the copy, or nil if it failed before it began.
func (c Copy) Outcome(ctx context.Context) (*Update, error) {
	files, _, err := c.Bucket.ListPage(ctx, blob.FirstPageToken, 2,
		&blob.ListOptions{Prefix: inBucket.history(c.stack) + "/"})
	for _, file := range files {
		if strings.HasSuffix(file.Key, recordSuffix) {
			record, err := c.Bucket.ReadAll(ctx, file.Key)
			if err != nil {
				return nil, fmt.Errorf("read the update's record: %w", err)
			}
			checkpoint, err := c.Bucket.ReadAll(ctx, inBucket.checkpoint(c.stack))
			if err != nil {
				return nil, fmt.Errorf("read the new checkpoint: %w", err)
			}
			return &Update{Checkpoint: checkpoint, Record: record, At: time.Now()}, nil
		}
	}
	return nil, err
}
