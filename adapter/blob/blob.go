// Package blob keeps files in object storage, such as S3, Google Cloud Storage and Azure Blob
// Storage. Its [Store] serves every file format, and flow.SpillTo.
//
// It imports no driver of gocloud.dev/blob: the caller opens the bucket, and closes it.
package blob

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"path"
	"strings"
	"time"

	"gocloud.dev/blob"
	"gocloud.dev/gcerrors"
	"golang.org/x/sync/semaphore"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/storage"
)

// Store returns the files of a bucket. Their names are its keys, in which a slash ends a folder.
// An error that may pass is marked by [batch.Transient].
func Store(bucket *blob.Bucket) storage.Store {
	if bucket == nil {
		return nil // which sources and loaders refuse
	}
	return &store{bucket: bucket, maxPiece: maxCopySize, readAhead: semaphore.NewWeighted(maxReadAhead)}
}

type store struct {
	bucket    *blob.Bucket
	maxPiece  int64
	readAhead *semaphore.Weighted // bytes, of all readers
}

// keyOf drops what makes a path start at the bucket's root.
func keyOf(name string) string { return strings.TrimPrefix(strings.TrimPrefix(name, "./"), "/") }

func (s *store) Identify(name string) string {
	return fmt.Sprintf("%p:%s", s.bucket, path.Clean(keyOf(name)))
}

func (s *store) Remove(ctx context.Context, name string) error {
	err := call(ctx, "remove", name, func() error { return s.bucket.Delete(ctx, keyOf(name)) })
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (*store) Lock(context.Context, string) (func() error, error) {
	return nil, fmt.Errorf("a bucket has no locks: %w", errors.ErrUnsupported)
}

const attempts = 3

var retry = batch.Retry(attempts).Backoff(50*time.Millisecond, time.Second)

// call makes a request that does no harm if repeated. Drivers retry too, but not a reply that is cut off.
func call(ctx context.Context, op, name string, request func() error) error {
	return retry.Do(ctx, func() error { return explain(op, name, request()) })
}

// explain gives a driver's error the meaning that it has to a [storage.Store]'s callers.
func explain(op, name string, err error) error {
	if _, explained := errors.AsType[*fs.PathError](err); err == nil || explained {
		return err
	}
	switch code := gcerrors.Code(err); {
	case code == gcerrors.NotFound:
		err = fmt.Errorf("%w: %w", fs.ErrNotExist, err)
	case code == gcerrors.PermissionDenied:
		err = fmt.Errorf("%w: %w", fs.ErrPermission, err)
	case code == gcerrors.ResourceExhausted || mayPass(err):
		err = batch.Transient(err)
	}
	return &fs.PathError{Op: op, Path: name, Err: err}
}

// A replyError is how the S3 driver tells a reply's status.
type replyError interface {
	error
	HTTPStatusCode() int
}

func mayPass(err error) bool {
	if errors.Is(err, context.Canceled) {
		return false
	}
	if reply, ok := errors.AsType[replyError](err); ok && reply.HTTPStatusCode() >= http.StatusBadRequest {
		status := reply.HTTPStatusCode()
		return status == http.StatusRequestTimeout || status == http.StatusTooManyRequests ||
			status >= http.StatusInternalServerError && status != http.StatusNotImplemented
	}
	_, network := errors.AsType[net.Error](err)
	return network || errors.Is(err, io.ErrUnexpectedEOF)
}
