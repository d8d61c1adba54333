package storage

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"sync/atomic"
)

// A Staging is where one target file, or the files of one folder, are put together out of sight.
//
// Bytes are appended to a [Content], which can be checkpointed and taken up again after a crash.
// Seal or Compose turns content into one file, and Publish shows that file.
type Staging struct {
	store     Store
	target    string
	workspace string
	durable   bool
	written   *atomic.Int64
}

// Content is staged bytes: the first Size bytes of each segment, in order. It marshals to JSON.
type Content []Segment

// A Segment is the part of one staged file that counts.
type Segment struct {
	Name string `json:"name"`
	Size int64  `json:"size"`
	// Closed means that the file ends at Size and that nobody will write to it again.
	Closed bool `json:"closed,omitempty"`
}

// Size returns the number of bytes.
func (c Content) Size() (size int64) {
	for _, segment := range c {
		size += segment.Size
	}
	return size
}

// Stage opens the staging of target for the run with this id, finding what that run staged before.
// A folder ends in a slash. If durable, whatever it returns for saving is synced first.
func Stage(ctx context.Context, store Store, target, id string, durable bool) (*Staging, error) {
	if c := compressionOf(target); c != nil && c.writer == nil {
		return nil, fmt.Errorf("%s files can be read but not written; use .gz or .zst", path.Ext(path.Clean(target)))
	}
	workspace, err := store.Workspace(ctx, target, id, durable)
	if err != nil {
		return nil, err
	}
	return &Staging{store, target, workspace, durable, new(atomic.Int64)}, nil
}

// String names the folder that holds what is staged.
func (s *Staging) String() string {
	if _, onDisk := s.store.(local); onDisk {
		if absolute, err := filepath.Abs(s.workspace); err == nil {
			return absolute
		}
	}
	return s.workspace
}

// Fork returns the same staging with its own count of [Staging.Written].
func (s *Staging) Fork() *Staging {
	fork := *s
	fork.written = new(atomic.Int64)
	return &fork
}

// Written returns how many bytes its appenders have taken.
func (s *Staging) Written() int64 { return s.written.Load() }

func (s *Staging) path(name string) string { return s.workspace + "/" + name }

func (s *Staging) stat(ctx context.Context, name string) (File, error) {
	files, err := s.store.List(ctx, name)
	if err != nil {
		return File{}, err
	}
	return files[0], nil
}

// Append goes on after from, which may be nil, in a file of its own. Each partition has its own appender.
func (s *Staging) Append(ctx context.Context, from Content) (*Appender, error) {
	for _, segment := range from {
		if file, err := s.stat(ctx, s.path(segment.Name)); err != nil {
			return nil, fmt.Errorf("what an earlier run staged for %s cannot be found: %w", s.target, err)
		} else if file.Size < segment.Size {
			return nil, s.cutShort(segment)
		}
	}
	name := rand.Text()
	out, err := s.store.Create(ctx, s.path(name))
	if err != nil {
		return nil, err
	}
	return newAppender(s, out, from, name), nil
}

func (s *Staging) cutShort(segment Segment) error {
	return fmt.Errorf("%s, staged for %s, has lost bytes", s.path(segment.Name), s.target)
}

// Copy writes bytes from up to to of c.
func (s *Staging) Copy(ctx context.Context, w io.Writer, c Content, from, to int64) error {
	for _, segment := range c {
		if start, end := max(from, 0), min(to, segment.Size); start < end {
			if err := s.copySegment(ctx, w, segment, start, end); err != nil {
				return err
			}
		}
		from, to = from-segment.Size, to-segment.Size
	}
	return nil
}

func (s *Staging) copySegment(ctx context.Context, w io.Writer, segment Segment, from, to int64) error {
	r, err := s.store.Read(ctx, s.path(segment.Name), from)
	if err != nil {
		return err
	}
	const step = 16 << 20 // between looks at the context
	for ; from < to && err == nil; from += step {
		if err = context.Cause(ctx); err == nil {
			_, err = io.CopyN(w, r, min(step, to-from))
		}
	}
	if errors.Is(err, io.EOF) {
		err = s.cutShort(segment)
	}
	return errors.Join(err, r.Close())
}

// Read opens c at an offset. Only what the same appender wrote can be read from there.
func (s *Staging) Read(ctx context.Context, c Content, offset int64) (io.ReadCloser, error) {
	for ; len(c) > 1 && offset >= c[0].Size; c = c[1:] {
		offset -= c[0].Size
	}
	return s.store.Read(ctx, s.path(c[0].Name), offset)
}

// Seal makes c the file to publish. It copies nothing if c is one closed segment and the
// target is not compressed.
func (s *Staging) Seal(ctx context.Context, c Content) (File, error) {
	if len(c) == 1 && c[0].Closed && !Compressed(s.target) {
		return s.sealed(ctx, c[0])
	}
	return s.Compose(ctx, func(w io.Writer) error { return s.Copy(ctx, w, c, 0, c.Size()) })
}

// Compose makes what write writes the file to publish, compressed as the target's extension says.
func (s *Staging) Compose(ctx context.Context, write func(io.Writer) error) (File, error) {
	return s.compose(ctx, compressionOf(s.target), write)
}

// Put stages a small file, which is never compressed.
func (s *Staging) Put(ctx context.Context, content []byte) (File, error) {
	return s.compose(ctx, nil, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}

// Get returns what was put.
func (s *Staging) Get(ctx context.Context, put File) ([]byte, error) {
	var content bytes.Buffer
	err := s.Copy(ctx, &content, Content{{Name: put.Name, Size: put.Size}}, 0, put.Size)
	return content.Bytes(), err
}

func (s *Staging) compose(ctx context.Context, c *compression, write func(io.Writer) error) (File, error) {
	out, err := s.Append(ctx, nil)
	if err != nil {
		return File{}, err
	}
	if c == nil {
		err = write(out)
	} else if w, openErr := c.writer(out); openErr != nil {
		err = openErr
	} else {
		err = errors.Join(write(w), w.Close())
	}
	if err == nil {
		_, err = out.Finish()
	}
	if err := errors.Join(err, out.Close()); err != nil {
		return File{}, err
	}
	return s.sealed(ctx, out.current)
}

func (s *Staging) sealed(ctx context.Context, segment Segment) (File, error) {
	file, err := s.stat(ctx, s.path(segment.Name))
	if err == nil && file.Size != segment.Size {
		err = s.cutShort(segment)
	}
	file.Name = segment.Name
	return file, err
}

// Publish replaces the target with a sealed file. Repeating it does no harm.
func (s *Staging) Publish(ctx context.Context, sealed File) error {
	return s.publish(ctx, sealed, s.target, Publishing{})
}

// PublishNew is like Publish, and fails with fs.ErrExist if the target is another file.
func (s *Staging) PublishNew(ctx context.Context, sealed File) error {
	return s.publish(ctx, sealed, s.target, Publishing{KeepExisting: true})
}

// PublishAs is like Publish, for a name below a target that is a folder.
func (s *Staging) PublishAs(ctx context.Context, sealed File, name string) error {
	return s.publish(ctx, sealed, s.target+name, Publishing{})
}

func (s *Staging) publish(ctx context.Context, sealed File, target string, how Publishing) error {
	how.Durable = s.durable
	err := s.store.Publish(ctx, s.path(sealed.Name), target, how)
	if errors.Is(err, fs.ErrNotExist) {
		if now, statErr := s.stat(ctx, target); statErr == nil && now.Size == sealed.Size && now.Version == sealed.Version {
			return nil
		}
	}
	return err
}

// Close removes all that was staged, unless a restart will need it.
func (s *Staging) Close(ctx context.Context, keep bool) error {
	if keep {
		return nil
	}
	return s.store.Discard(ctx, s.workspace)
}
