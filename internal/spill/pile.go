package spill

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"sync"

	"github.com/rowmill/rowmill/internal/barrier"
	"github.com/rowmill/rowmill/internal/errs"
	"github.com/rowmill/rowmill/internal/frame"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

// A Pile is a sequence of chunks: first those in memory, then those on disk.
// The zero value is empty. It marshals to JSON, to be part of a position.
type Pile struct {
	Held    int      `json:"held,omitempty"`
	Extents []Extent `json:"extents,omitempty"`
	Rows    int64    `json:"rows,omitempty"`
	Bytes   int64    `json:"bytes,omitempty"` // that its chunks take in memory
}

// OnDisk reports whether any of the chunks is.
func (p Pile) OnDisk() bool { return p.Extents != nil }

// An Extent is whole frames in one file.
type Extent struct {
	File   string `json:"file"`
	Offset int64  `json:"offset"`
	Size   int64  `json:"size"`
}

// A Writer appends to any number of piles through one file of its own.
// It is safe for concurrent use on different piles. After an error it fails for good.
type Writer struct {
	space *Space

	mu    sync.Mutex
	out   storage.Output
	name  string
	size  int64
	dirty bool
	err   error
}

// NewWriter returns a writer, which makes its file when it first needs it.
func (s *Space) NewWriter() *Writer { return &Writer{space: s} }

// Append adds a chunk to a pile. It copies a chunk that lives in an arena and keeps any other,
// which therefore should not share the memory of a larger one. The rows lose their places.
func (w *Writer) Append(ctx context.Context, p *Pile, chunk rows.Rows) (err error) {
	if chunk.Len() == 0 {
		return nil
	}
	size := int64(chunk.Footprint())
	p.Rows, p.Bytes = p.Rows+int64(chunk.Len()), p.Bytes+size
	if w.space.hasRoom(p, size) {
		if chunk.Arena() != nil {
			if chunk, err = rows.Concat(chunk); err != nil {
				return err
			}
		}
		if w.space.hold(p, chunk.WithOrigin(nil, 0), int64(chunk.Footprint())) {
			return nil
		}
	}
	return frame.With(chunk, func(data []byte) error { return w.write(ctx, p, data) })
}

func (s *Space) hasRoom(p *Pile, size int64) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return size <= s.free && p.Extents == nil
}

func (w *Writer) write(ctx context.Context, p *Pile, frame []byte) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.out == nil && w.err == nil {
		w.err = w.create(ctx)
	}
	if w.err == nil {
		_, w.err = w.out.Write(frame)
	}
	if last := len(p.Extents) - 1; last < 0 || p.Extents[last].File != w.name || p.Extents[last].Offset+p.Extents[last].Size != w.size {
		p.Extents = append(p.Extents, Extent{File: w.name, Offset: w.size})
	}
	p.Extents[len(p.Extents)-1].Size += int64(len(frame))
	w.size, w.dirty = w.size+int64(len(frame)), true
	return w.err
}

func (w *Writer) create(ctx context.Context) error {
	w.name, w.size = rand.Text()[:12], 0
	path, err := w.space.path(ctx, w.name)
	if err != nil {
		return err
	}
	out, err := w.space.env.Store.Create(ctx, path)
	if err == nil {
		w.out = out
	}
	return err
}

// Flush ends the file, so that what was appended can be read, and saved in a position.
// The writer can go on, with a new file.
func (w *Writer) Flush() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err == nil && w.dirty && w.space.env.Durable {
		w.err = w.out.Sync()
	}
	w.dirty, w.err = false, errors.Join(w.err, w.close())
	return w.err
}

// Close releases the file, if Flush has not.
func (w *Writer) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.close()
}

func (w *Writer) close() error {
	out := w.out
	if w.out = nil; out == nil {
		return nil
	}
	return out.Close()
}

// A Reader goes through piles. It holds no file open between calls, so there can be any number of readers.
type Reader struct {
	space   *Space
	piles   []Pile
	release bool
	held    int
	extent  int
	offset  int64 // in the extent
}

// Read returns a reader of flushed piles, one after another.
func (s *Space) Read(piles ...Pile) *Reader { return &Reader{space: s, piles: piles} }

// Drain is like Read, for the last time in this run: it frees the piles' memory as it goes.
func (s *Space) Drain(piles ...Pile) *Reader { return &Reader{space: s, piles: piles, release: true} }

// Next returns the next chunk, on the heap, or io.EOF. No failure wraps io.EOF, and so passes for the end.
func (r *Reader) Next(ctx context.Context) (rows.Rows, error) {
	for ; len(r.piles) > 0; r.piles, r.held, r.extent = r.piles[1:], 0, 0 {
		if err := context.Cause(ctx); err != nil {
			return rows.Rows{}, err
		}
		if chunk, ok := r.space.heldChunk(r.piles[0], r.held, r.release); ok {
			r.held++
			return chunk, nil
		}
		if extents := r.piles[0].Extents; r.extent < len(extents) {
			chunk, err := r.readFrom(ctx, extents[r.extent])
			return chunk, errs.NotEnd(err)
		}
	}
	return rows.Rows{}, io.EOF
}

// NextBatch is [Reader.Next] as a [barrier.Batches].
func (r *Reader) NextBatch(ctx context.Context) (barrier.Batch, error) {
	chunk, err := r.Next(ctx)
	return barrier.Ready(chunk), err
}

// Each calls use with every chunk that is left.
func (r *Reader) Each(ctx context.Context, use func(rows.Rows) error) error {
	for {
		chunk, err := r.Next(ctx)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err == nil {
			err = use(chunk)
		}
		if err != nil {
			return err
		}
	}
}

func (r *Reader) readFrom(ctx context.Context, e Extent) (rows.Rows, error) {
	path, err := r.space.path(ctx, e.File)
	if err != nil {
		return rows.Rows{}, err
	}
	in, err := r.space.env.Store.Read(ctx, path, e.Offset+r.offset)
	if err != nil {
		return rows.Rows{}, err
	}
	chunk, size, err := frame.Read(in, path, e.Size-r.offset)
	if err := errors.Join(err, in.Close()); err != nil {
		return rows.Rows{}, err
	}
	if r.offset += size; r.offset == e.Size {
		r.extent, r.offset = r.extent+1, 0
	}
	return chunk, nil
}
