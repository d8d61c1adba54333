package blob

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/storage"
)

const (
	leastSpan    = 256 << 10
	mostSpan     = 4 << 20
	spansAhead   = 4 // of a place from which reading has gone on for long
	maxReadAhead = 64 << 20
	// A span is dropped once this many others have been asked for since its last use.
	maxIdle = 96
)

func (s *store) Read(ctx context.Context, name string, offset int64) (_ io.ReadCloser, err error) {
	file := storage.File{Name: name}
	var pieces []piece
	if isStaged(name) {
		pieces, err = s.pieces(ctx, name)
	} else if file, err = s.stat(ctx, name); err == nil {
		pieces = []piece{{keyOf(name), file.Size}}
	}
	if err != nil {
		return nil, err
	}
	r := s.newReader(ctx, file, pieces)
	r.offset = offset
	return r, nil
}

// A reader fetches ranges of one version of a file. Wherever reading goes on in order, which in a
// columnar file is at many places at once, it fetches ever larger ranges ahead.
type reader struct {
	*store
	file    storage.File // with no version if it is staged, and so never changes
	pieces  []piece
	ctx     context.Context
	cancel  context.CancelFunc
	fetches sync.WaitGroup
	offset  int64 // of Read

	mu    sync.Mutex
	spans []*span // which do not overlap
	count int     // of all spans so far
}

// A span is a range that has been asked for.
type span struct {
	from, to int64
	ahead    bool // its size is taken from the store's allowance
	lastUse  int

	done chan struct{}
	data []byte
	err  error
}

func (s *store) newReader(ctx context.Context, file storage.File, pieces []piece) *reader {
	r := &reader{store: s, file: file, pieces: pieces}
	r.file.Size = sizeOf(pieces)
	r.ctx, r.cancel = context.WithCancel(ctx)
	return r
}

func (r *reader) Read(p []byte) (int, error) {
	n, err := r.readSome(p, r.offset)
	r.offset += int64(n)
	return n, err
}

func (r *reader) ReadAt(p []byte, offset int64) (n int, err error) {
	for n < len(p) && err == nil {
		var more int
		more, err = r.readSome(p[n:], offset+int64(n))
		n += more
	}
	return n, err
}

func (r *reader) readSome(p []byte, offset int64) (int, error) {
	if offset < 0 {
		return 0, fmt.Errorf("%s has no byte %d", r.file.Name, offset)
	} else if offset >= r.file.Size {
		return 0, io.EOF
	}
	s := r.use(offset, int64(len(p)))
	<-s.done
	var n int
	if s.err == nil {
		n = copy(p, s.data[offset-s.from:])
	}
	if s.err != nil || offset+int64(n) == s.to && s.to < r.file.Size { // a file's end is often read twice
		r.mu.Lock()
		defer r.mu.Unlock()
		r.drop(func(other *span) bool { return other == s })
	}
	return n, s.err
}

// use returns the span that has offset, and asks for what follows once half of it has been read.
func (r *reader) use(offset, size int64) *span {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.drop(func(s *span) bool { return r.count-s.lastUse > maxIdle })
	s := r.spanAt(offset)
	if s == nil {
		s = r.fetch(offset, min(max(size, leastSpan), mostSpan), false)
	}
	s.lastUse = r.count
	if offset+size > (s.from+s.to)/2 {
		r.fetchAfter(s)
	}
	return s
}

func (r *reader) fetchAfter(s *span) {
	for range 1 + (spansAhead-1)*(s.to-s.from)/mostSpan {
		next := r.spanAt(s.to)
		if next == nil && s.to < r.file.Size {
			next = r.fetch(s.to, min(2*max(s.to-s.from, leastSpan), mostSpan), true)
		}
		if s = next; s == nil {
			return
		}
	}
}

func (r *reader) spanAt(offset int64) *span {
	if i := slices.IndexFunc(r.spans, func(s *span) bool { return s.from <= offset && offset < s.to }); i >= 0 {
		return r.spans[i]
	}
	return nil
}

// fetch starts a span of up to size bytes. It returns nil for one that is ahead and has no room.
func (r *reader) fetch(from, size int64, ahead bool) *span {
	s := &span{from: from, to: min(from+size, r.file.Size), ahead: ahead, lastUse: r.count, done: make(chan struct{})}
	for _, other := range r.spans {
		if other.from > from {
			s.to = min(s.to, other.from)
		}
	}
	if ahead && !r.readAhead.TryAcquire(s.to-s.from) {
		return nil
	}
	r.spans, r.count = append(r.spans, s), r.count+1
	r.fetches.Go(func() {
		defer close(s.done)
		s.data = make([]byte, s.to-s.from)
		s.err = r.fill(s.data, s.from)
	})
	return s
}

func (r *reader) drop(which func(*span) bool) {
	r.spans = slices.DeleteFunc(r.spans, func(s *span) bool {
		dropped := which(s)
		if dropped && s.ahead {
			r.readAhead.Release(s.to - s.from)
		}
		return dropped
	})
}

// fill reads a range, and then makes sure that it was of the reader's version. Drivers share no
// way to ask for one.
func (r *reader) fill(data []byte, offset int64) (err error) {
	for i := 0; len(data) > 0 && err == nil; i++ {
		if p := r.pieces[i]; offset < p.size {
			n := min(int64(len(data)), p.size-offset)
			err = call(r.ctx, "read", r.file.Name, func() error { return r.get(p.key, data[:n], offset) })
			data = data[n:]
		}
		offset = max(offset-r.pieces[i].size, 0)
	}
	if r.file.Version == "" {
		return err
	}
	now, statErr := r.stat(r.ctx, r.file.Name)
	if statErr == nil && now != r.file {
		return fmt.Errorf("%w: %s was replaced while it was being read", extractor.ErrChanged, r.file.Name)
	} else if err != nil {
		return err
	}
	return statErr
}

func (r *reader) get(key string, data []byte, offset int64) error {
	body, err := r.bucket.NewRangeReader(r.ctx, key, offset, int64(len(data)), nil)
	if err != nil {
		return err
	}
	if _, err = io.ReadFull(body, data); err == io.EOF { //nolint:errorlint // it must not pass for the file's end
		err = io.ErrUnexpectedEOF
	}
	return errors.Join(err, body.Close())
}

func (r *reader) Close() error {
	r.cancel()
	r.fetches.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.drop(func(*span) bool { return true })
	return nil
}
