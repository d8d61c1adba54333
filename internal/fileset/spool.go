package fileset

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/rowmill/rowmill/internal/workdir"
)

// A reader is a user's io.Reader, shared by the copies of one extractor.
type reader struct {
	r     io.Reader
	once  sync.Once
	whole *io.SectionReader
	taken atomic.Bool
}

// section returns the rest of the input if it can be read any number of times, else nil.
func (r *reader) section() *io.SectionReader {
	r.once.Do(func() {
		file, ok := r.r.(interface {
			io.ReaderAt
			io.Seeker
		})
		if !ok {
			return
		}
		if start, err := file.Seek(0, io.SeekCurrent); err == nil {
			_, mayBeDevice := r.r.(*os.File) // a terminal seeks, and has no size
			if end, err := file.Seek(0, io.SeekEnd); err == nil && (end > start || end == start && !mayBeDevice) {
				r.whole = io.NewSectionReader(file, start, end-start)
			}
		}
	})
	return r.whole
}

func (r *reader) take() (*spool, error) {
	if r.taken.Swap(true) {
		return nil, errors.New("an earlier run has used up this io.Reader; to read it twice, pass a file or a bytes.Reader")
	}
	return &spool{source: io.NopCloser(r.r)}, nil
}

// A spool keeps what is read from a stream, so that it can be read again:
// the start in memory, and the rest in a temporary file. It has one reader at a time.
type spool struct {
	source  io.ReadCloser
	err     error // that ended the source
	start   []byte
	rest    *os.File
	dir     string
	kept    int64
	read    int64
	stopped bool // nothing more is kept
}

const spoolMemory = 4 << 20

func (s *spool) readAt(p []byte, offset int64) (int, error) {
	switch {
	case offset < int64(len(s.start)):
		return copy(p, s.start[offset:]), nil
	case offset < s.kept:
		return s.rest.ReadAt(p[:min(int64(len(p)), s.kept-offset)], offset-int64(len(s.start)))
	case offset != s.read:
		return 0, errors.New("a stream cannot be read out of order")
	case s.err != nil:
		return 0, s.err
	}
	n, err := s.source.Read(p)
	if s.read, s.err = s.read+int64(n), err; !s.stopped {
		if err := s.keep(p[:n]); err != nil {
			s.err = err
			return 0, err
		}
	}
	return n, err
}

// drain keeps the whole stream. From then on, it may have several readers.
func (s *spool) drain(ctx context.Context) error {
	for buffer := make([]byte, 256<<10); s.err == nil && ctx.Err() == nil; {
		_, _ = s.readAt(buffer, s.read) // s.err has the error
	}
	if s.err == io.EOF { //nolint:errorlint // as io.Reader has it
		return nil
	}
	return errors.Join(s.err, context.Cause(ctx))
}

func (s *spool) keep(p []byte) (err error) {
	if s.rest == nil && len(s.start)+len(p) > spoolMemory {
		if s.dir, err = workdir.Make(os.TempDir(), rand.Text()); err != nil {
			return err
		}
		if s.rest, err = os.Create(filepath.Join(s.dir, "spool")); err != nil {
			return err
		}
	}
	if s.rest == nil {
		s.start = append(s.start, p...)
	} else if _, err := s.rest.Write(p); err != nil {
		return err
	}
	s.kept += int64(len(p))
	return nil
}

func (s *spool) close() error {
	err := s.source.Close()
	if s.rest != nil {
		err = errors.Join(err, s.rest.Close())
	}
	if s.dir != "" {
		err = errors.Join(err, workdir.Remove(s.dir))
	}
	return err
}

type spoolReader struct {
	spool  *spool
	offset int64
}

func (r *spoolReader) Read(p []byte) (int, error) {
	n, err := r.spool.readAt(p, r.offset)
	r.offset += int64(n)
	return n, err
}
