package main

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"io"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/barrier"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

// A scenario makes a flow over n rows in all. Its result must have count rows, and the column
// "got" must run first, first+step and so on.
type scenario struct {
	name  string
	build func(n int64) (f flow.Flow, count, first, step int64)
}

var (
	id, key, text = expr.Col("id"), expr.Col("key"), expr.Col("text")
	onKey         = flow.On("key").Prefix("r_")
)

var scenarios = []scenario{
	{"sort", func(n int64) (flow.Flow, int64, int64, int64) {
		return source(n, n).SortBy(key.Asc()).With("got", key), n, 0, 1
	}},
	{"group", func(n int64) (flow.Flow, int64, int64, int64) {
		return source(n, n/2).GroupBy("text").Aggregate(id.Sum().As("got")), n / 2, n / 2, 2
	}},
	{"group-one-key", func(n int64) (flow.Flow, int64, int64, int64) {
		return source(n, n/2).Aggregate(text.CountDistinct().As("got")), 1, n / 2, 0
	}},
	{"distinct", func(n int64) (flow.Flow, int64, int64, int64) {
		return source(n, n/2).Distinct("text").With("got", id), n / 2, 0, 1
	}},
	{"join", func(n int64) (flow.Flow, int64, int64, int64) {
		return source(n/2, n/2).Join(source(n/2, n/2), onKey).With("got", expr.Col("r_id")), n / 2, 0, 1
	}},
	{"join-one-key", func(n int64) (flow.Flow, int64, int64, int64) {
		return source(1000, 1000).Join(source(n, 1), onKey).With("got", expr.Col("r_id")), n, 0, 1
	}},
	{"window", func(n int64) (flow.Flow, int64, int64, int64) {
		return source(n, n/2).Window(flow.Over("key"), expr.Count().As("got")), n, 2, 0
	}},
	{"window-one-key", func(n int64) (flow.Flow, int64, int64, int64) {
		return source(n, 1).Window(flow.Over("key").OrderBy(id.Desc()), expr.RowNumber().As("got")), n, n, -1
	}},
}

func (s scenario) run(ctx context.Context, n, limit int64) error {
	f, count, want, step := s.build(n)
	report, err := f.Load(loader.Func(func(_ context.Context, chunk rows.Rows) error {
		column := chunk.ColumnOrNull("got")
		for _, got := range rows.Values[int64](&column) {
			if got != want {
				return fmt.Errorf("got %d, want %d", got, want)
			}
			want += step
		}
		return nil
	})).Run(ctx, flow.MemoryLimit(limit))
	if err == nil && report.Counts.Written != count {
		err = fmt.Errorf("got %d rows, want %d", report.Counts.Written, count)
	}
	return err
}

const (
	rowBytes  = 128
	textBytes = rowBytes - 20
)

// generated makes its rows as they are needed: an id from 0, a key that goes through all its
// values in scattered order and then again, and a text that stands for the key.
type generated struct{ n, keys int64 }

func source(n, keys int64) flow.Flow { return flow.Extract(generated{n, keys}) }

func (g generated) String() string { return "generated" }

func (g generated) Open(context.Context, []byte) (extractor.Source, error) {
	var next int64
	return barrier.Results(g.String(), g.chunk(nil, 0, 0).Schema(), func(context.Context) (barrier.Batch, error) {
		first, n := next, int(min(2048, g.n-next))
		if next += int64(n); n == 0 {
			return barrier.Batch{}, io.EOF
		}
		return barrier.Batch{Len: n, Build: func(a, _ *rows.Arena) (rows.Rows, error) { return g.chunk(a, first, n), nil }}, nil
	}), nil
}

func (g generated) chunk(a *rows.Arena, first int64, n int) rows.Rows {
	const prime = 1_000_003
	ids, keys := rows.Alloc[int64](a, n), rows.Alloc[int64](a, n)
	texts := rows.Column{Type: entry.StringType, Len: n, Data: rows.Alloc[byte](a, n*textBytes), Offsets: rows.Zeroed[int32](a, n+1)}
	var seed [textBytes / 2]byte
	for i := range n {
		ids[i] = first + int64(i)
		keys[i], texts.Offsets[i+1] = ids[i]*prime%g.keys, int32((i+1)*textBytes)
		binary.LittleEndian.PutUint64(seed[:], uint64(keys[i]))
		hex.Encode(texts.Data[i*textBytes:], seed[:])
	}
	return rows.New(a, n, []string{"id", "key", "text"},
		[]rows.Column{rows.FixedColumn(entry.Int64Type, ids, nil), rows.FixedColumn(entry.Int64Type, keys, nil), texts})
}
