package window

import (
	"context"
	"io"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/barrier"
	"github.com/rowmill/rowmill/internal/grow"
	"github.com/rowmill/rowmill/internal/sorter"
	"github.com/rowmill/rowmill/rows"
)

// A restorer puts rows in the order of their numbers, which are all those from 0 up to their count.
type restorer interface {
	// add copies a chunk.
	add(ctx context.Context, chunk rows.Rows, numbers []int64) error
	Sorted(ctx context.Context) (barrier.Batches, error)
	Close() error
}

// newRestorer needs no sort for results of fixed widths that fit in memory.
func (s *state) newRestorer(count int64) restorer {
	size, fixed := int64(0), true
	for _, f := range s.functions {
		size, fixed = size+count*int64(f.typ.Kind.Width()+1), fixed && f.typ.Kind.Width() > 0
	}
	if !fixed || size > min(s.sorter.Memory, maxPlaced) {
		own := s.sorter
		own.Writers = 1
		return sorting{own.NewWriter(nil)}
	}
	p := &placing{names: s.names}
	for _, f := range s.functions {
		data := grow.Room[byte](nil, int(count)*f.typ.Kind.Width()+rows.Slack)[:int(count)*f.typ.Kind.Width()]
		p.columns = append(p.columns, rows.Column{Type: f.typ, Len: int(count), Data: data})
	}
	return p
}

// maxPlaced keeps a row's number within 32 bits.
const maxPlaced = 1 << 31

// placing writes each value straight to its place.
type placing struct {
	names   []string
	columns []rows.Column
}

func (p *placing) add(_ context.Context, chunk rows.Rows, numbers []int64) error {
	at := rows.Alloc[int32](chunk.Arena(), len(numbers))
	for i, number := range numbers {
		at[i] = int32(number)
	}
	for k := range p.columns {
		to, from := &p.columns[k], chunk.Column(k)
		if from.Type.Kind != entry.KindNull {
			placers[to.Type.Kind.Width()](to, from, at)
		}
		if from.Valid == nil && from.Type.Kind != entry.KindNull {
			continue
		} else if to.Valid == nil {
			to.Valid = rows.NewBitmap(nil, to.Len, true)
		}
		for i, row := range at {
			if from.IsNull(i) {
				to.Valid.Clear(int(row))
			}
		}
	}
	return nil
}

func place[T any](to, from *rows.Column, at []int32) {
	all, own := rows.Values[T](to), rows.Values[T](from)
	for start, end := range grow.Ahead(all, at, 1) {
		for i := start; i < end; i++ {
			all[at[i]] = own[i]
		}
	}
}

var placers = [...]func(to, from *rows.Column, at []int32){
	1: place[uint8], 2: place[uint16], 4: place[uint32], 8: place[uint64], 16: place[[2]uint64],
}

func (p *placing) Sorted(context.Context) (barrier.Batches, error) {
	const batchSize = 8192
	all, from := rows.New(nil, p.columns[0].Len, p.names, p.columns), 0
	return func(context.Context) (barrier.Batch, error) {
		if from == all.Len() {
			return barrier.Batch{}, io.EOF
		}
		some := all.Slice(from, min(from+batchSize, all.Len()))
		from += some.Len()
		return barrier.Ready(some), nil
	}, nil
}

func (*placing) Close() error { return nil }

// sorting takes any rows.
type sorting struct{ *sorter.Writer }

func (s sorting) add(ctx context.Context, chunk rows.Rows, numbers []int64) error {
	return s.Copy(ctx, sorter.InOrderOf(chunk, numbers))
}
