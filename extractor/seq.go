package extractor

import (
	"context"
	"io"
	"iter"
	"sync"

	"github.com/rowmill/rowmill/rows"
)

// Seq reads rows from an iterator, as documents. Each run ranges over it, takes a few thousand
// rows at a time but none past a pushed-down limit, and stops it on every exit.
// An error that it yields fails the run, after the rows before it.
func Seq(seq iter.Seq2[rows.Row, error]) Extractor {
	return &iterated[rows.Row]{name: "iterator", seq: seq, schema: rows.OpenSchema(), decode: decodeRows}
}

// StructSeq is like [Seq] for structs, with the closed schema of [rows.SchemaOf].
// The iterator must not reuse memory that a struct which it has yielded refers to.
func StructSeq[T any](seq iter.Seq2[T, error]) Extractor {
	schema, err := rows.SchemaOf[T]()
	return &iterated[T]{name: "struct iterator", seq: seq, schema: schema, err: err, decode: decodeStructs[T]}
}

// iterated is an extractor and its own source.
type iterated[T any] struct {
	name   string
	seq    iter.Seq2[T, error]
	schema rows.Schema
	err    error // why it cannot be opened
	decode func(*rows.Arena, []T, numbered) Decoded
}

func (s *iterated[T]) String() string { return s.name }

func (s *iterated[T]) Schema() rows.Schema { return s.schema }

func (s *iterated[T]) Close(context.Context) error { return nil }

func (s *iterated[T]) Open(context.Context, []byte) (Source, error) {
	if s.err != nil {
		return nil, s.err
	}
	return s, nil
}

func (s *iterated[T]) Scan(_ context.Context, scan Scan) (Cutter, error) {
	c := &seqCutter[T]{source: s, limit: scan.Limit}
	c.next, c.stop = iter.Pull(c.pieces)
	return c, nil
}

type seqCutter[T any] struct {
	source *iterated[T]
	limit  int64
	next   func() (*seqPiece[T], bool)
	stop   func()
	spare  sync.Pool       // of *[]T, from pieces that have been decoded
	done   <-chan struct{} // of the Cut that is running
}

func (c *seqCutter[T]) pieces(yield func(*seqPiece[T]) bool) {
	piece, taken := c.piece(0), 0
	for item, err := range c.source.seq {
		if piece.err = err; err != nil {
			break
		}
		piece.items = append(piece.items, item)
		if taken++; int64(taken) == c.limit || c.cancelled() {
			break
		}
		if len(piece.items) == pieceRecords {
			if !yield(piece) {
				return
			}
			piece = c.piece(taken)
		}
	}
	if len(piece.items) > 0 || piece.err != nil {
		yield(piece)
	}
}

func (c *seqCutter[T]) piece(first int) *seqPiece[T] {
	items, ok := c.spare.Get().(*[]T)
	if !ok {
		items = new(make([]T, 0, min(first, pieceRecords)))
	}
	return &seqPiece[T]{cutter: c, origin: numbered{c.source.name, first}, items: *items}
}

func (c *seqCutter[T]) cancelled() bool {
	select {
	case <-c.done:
		return true
	default:
		return false
	}
}

func (c *seqCutter[T]) Cut(ctx context.Context, memory Memory) (Piece, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	c.done = ctx.Done()
	switch piece, ok := c.next(); {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case !ok:
		return nil, io.EOF
	default:
		piece.arena = memory.Chunks
		return piece, nil
	}
}

func (c *seqCutter[T]) Close() error {
	c.stop()
	return nil
}

type seqPiece[T any] struct {
	cutter *seqCutter[T]
	arena  *rows.Arena
	origin numbered
	items  []T
	err    error
}

func (p *seqPiece[T]) Decode() (Decoded, error) {
	decoded := p.cutter.source.decode(p.arena, p.items, p.origin)
	p.cutter.spare.Put(new(p.items[:0]))
	return decoded, p.err
}

func (p *seqPiece[T]) Position() []byte { return nil }
