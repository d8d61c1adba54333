package blob

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"time"

	"gocloud.dev/blob"
	"gocloud.dev/gcerrors"
	"golang.org/x/sync/errgroup"

	"github.com/rowmill/rowmill/storage"
)

// An object shows only once it is complete, and cannot grow. So a staged file is a row of objects,
// its pieces, and each sync ends one.
type piece struct {
	key  string
	size int64
}

const (
	workspacePrefix = ".rowmill-staged-"
	contentType     = "application/octet-stream"
	// stagedAs is the metadata by which a repeated Publish knows its own object.
	stagedAs = "rowmill_staged_as"

	maxCopySize = 5_000_000_000 // that S3 copies in one request
	maxParts    = 9000          // of an upload; S3 takes 10,000
	partSize    = 8 << 20
	partsAtOnce = 3
)

func isStaged(name string) bool { return strings.HasPrefix(path.Base(path.Dir(name)), workspacePrefix) }

func (s *store) pieces(ctx context.Context, name string) ([]piece, error) {
	objects, err := s.objects(ctx, keyOf(name)+".", "")
	var pieces []piece
	for i, o := range objects {
		if o.Key != pieceKey(name, i) { // what follows a lost piece is of no use
			break
		}
		pieces = append(pieces, piece{o.Key, o.Size})
	}
	if err == nil && len(pieces) == 0 {
		err = &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	return pieces, err
}

func pieceKey(name string, i int) string { return fmt.Sprintf("%s.%08d", keyOf(name), i) }

func sizeOf(pieces []piece) (size int64) {
	for _, p := range pieces {
		size += p.size
	}
	return size
}

func (*store) Workspace(_ context.Context, target, id string, _ bool) (string, error) {
	folder, _ := path.Split(target)
	return folder + workspacePrefix + id, nil
}

func (s *store) Discard(ctx context.Context, workspace string) error {
	objects, err := s.objects(ctx, keyOf(workspace)+"/", "")
	var group errgroup.Group
	group.SetLimit(16)
	for _, o := range objects {
		group.Go(func() error { return s.Remove(ctx, o.Key) })
	}
	return errors.Join(err, group.Wait())
}

func (s *store) Create(ctx context.Context, name string) (storage.Output, error) {
	o := &output{store: s, name: name, caller: ctx}
	o.uploads, o.abort = context.WithCancel(context.WithoutCancel(ctx))
	return o, nil
}

// An output may outlast the context in which it was created, as a local file does.
type output struct {
	*store
	name            string
	caller, uploads context.Context
	abort           context.CancelFunc

	writer *blob.Writer // of the piece in hand, or nil
	size   int64        // of that piece
	ended  int          // pieces
	err    error
}

// patience is how long a call may take once the caller's context can no longer end it.
const patience = 2 * time.Minute

// do runs a step of the upload, unless one has failed.
func (o *output) do(step func() error) error {
	if o.err != nil {
		return o.err
	}
	if o.caller.Err() == nil {
		defer context.AfterFunc(o.caller, o.abort)()
	} else {
		defer time.AfterFunc(patience, o.abort).Stop()
	}
	o.err = explain("write", o.name, step())
	return o.err
}

func (o *output) begin() (err error) {
	if o.writer == nil {
		o.writer, err = o.bucket.NewWriter(o.uploads, pieceKey(o.name, o.ended), uploadOptions(o.maxPiece))
	}
	return err
}

func uploadOptions(size int64) *blob.WriterOptions {
	return &blob.WriterOptions{ContentType: contentType, BufferSize: int(max(partSize, size/maxParts)), MaxConcurrency: partsAtOnce}
}

func (o *output) end() error {
	if o.writer == nil && o.ended > 0 {
		return nil
	} else if err := o.begin(); err != nil { // an empty file is one empty piece
		return err
	}
	w := o.writer
	o.writer, o.size, o.ended = nil, 0, o.ended+1
	return w.Close()
}

func (o *output) Write(p []byte) (n int, err error) {
	err = o.do(func() (err error) {
		for n < len(p) && err == nil {
			if err = o.begin(); err != nil {
				break
			}
			var more int
			more, err = o.writer.Write(p[n:][:min(int64(len(p)-n), o.maxPiece-o.size)])
			if n, o.size = n+more, o.size+int64(more); err == nil && o.size == o.maxPiece {
				err = o.end()
			}
		}
		return err
	})
	return n, err
}

func (o *output) Flush() error { return o.do(o.end) }
func (o *output) Sync() error  { return o.Flush() }

func (o *output) Close() error {
	err := o.Flush()
	if o.abort(); o.writer != nil {
		_ = o.writer.Close() // only to wait for the end of the upload that failed
		o.writer = nil
	}
	return err
}

// Publish has the server copy a file of one piece. Any other passes through this process, as does
// one that the server fails to copy: some cannot if its key has a space.
func (s *store) Publish(ctx context.Context, staged, target string, how storage.Publishing) error {
	pieces, err := s.pieces(ctx, staged)
	if err != nil {
		return err
	}
	if len(pieces) == 1 && !how.KeepExisting && s.bucket.Copy(ctx, keyOf(target), pieces[0].key, nil) == nil {
		return nil
	}
	options := uploadOptions(sizeOf(pieces))
	options.IfNotExist, options.Metadata = how.KeepExisting, map[string]string{stagedAs: path.Base(staged)}
	err = call(ctx, "publish", target, func() error {
		return s.upload(ctx, target, s.newReader(ctx, storage.File{Name: staged}, pieces), options)
	})
	if gcerrors.Code(err) != gcerrors.FailedPrecondition {
		return err
	}
	if a, err := s.attributes(ctx, target); err != nil || a.Metadata[stagedAs] == path.Base(staged) {
		return err
	}
	return &fs.PathError{Op: "publish", Path: target, Err: fs.ErrExist}
}

// upload shows nothing unless all of r was read.
func (s *store) upload(ctx context.Context, name string, r io.ReadCloser, options *blob.WriterOptions) error {
	ctx, abort := context.WithCancel(ctx)
	defer abort()
	w, err := s.bucket.NewWriter(ctx, keyOf(name), options)
	if err != nil {
		return errors.Join(err, r.Close())
	}
	if _, err = io.Copy(w, r); err != nil {
		abort()
	}
	if closeErr := w.Close(); err == nil || !errors.Is(closeErr, context.Canceled) && closeErr != nil {
		err = closeErr
	}
	return errors.Join(err, r.Close())
}
