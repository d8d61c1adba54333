package rowwise_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/rowwise"
	"github.com/rowmill/rowmill/internal/testrows"
	"github.com/rowmill/rowmill/rows"
)

// texts has values around each length at which they are moved or stored otherwise, and no slack behind them.
func texts(r *rand.Rand, n int) rows.Column {
	values := make([]entry.Value, n)
	for i := range values {
		size := testrows.Pick(r, 0, 1, 63, 64, 65, 254, 255, 256, 700)
		values[i] = entry.Binary(entry.KindString, strings.Repeat(string(rune('a'+r.IntN(26))), size))
	}
	c := rows.ColumnOf(nil, values)
	c.Data = slices.Clip(c.Data)
	return c
}

func TestGatheredRowsUnpackAsTheyWere(t *testing.T) {
	var a rows.Arena
	for seed := range uint64(60) {
		r := rand.New(rand.NewPCG(seed, 0))
		n, types := 2+r.IntN(400), make([]entry.Type, r.IntN(20))
		for k := range types {
			types[k] = testrows.Pick(r, testrows.Scalars...)
		}
		all := testrows.Random(r, n, types).With("text", texts(r, n)).With("more", texts(r, n))
		layout, cut := rowwise.LayoutOf(all), 1+r.IntN(n-1)
		var blocks [][]byte
		var refs []rowwise.Ref
		for k, part := range []rows.Rows{all.Slice(0, cut), all.Slice(cut, n)} {
			packed := layout.Pack(make([]byte, layout.Size(part)), &a, part)
			blocks = append(blocks, packed.Data)
			for row := range part.Len() {
				refs = append(refs, rowwise.RefTo(k, packed.Offsets, row))
			}
		}
		at, order, picked := make([]int32, n), make([]int32, n), make([]rowwise.Ref, n)
		for i, row := range r.Perm(n) {
			at[i], order[i] = r.Int32N(int32(n)), int32(row)
			picked[i] = refs[at[i]]
		}
		a.Reset()
		testrows.Same(t, layout.Unpack(&a, &a, new(rowwise.Gather(&a, blocks, picked)), order), all.Take(at).Take(order))
		for _, whole := range []rows.Rows{all, all.Select("text")} {
			layout := rowwise.LayoutOf(whole)
			parts := []rows.Rows{whole.Slice(0, cut), rows.Empty(whole.Schema()), whole.Slice(cut, n)}
			packed := layout.Pack(make([]byte, layout.Size(parts...)), &a, parts...)
			testrows.Same(t, layout.Unpack(&a, &a, new(rowwise.Take(&a, &packed, at)), nil), whole.Take(at))
		}
	}
}

func TestOnlyFlatRowsOfTheSameColumnsFit(t *testing.T) {
	of := func(list ...rows.Row) rows.Rows {
		chunk, err := rows.Of(list...)
		if err != nil {
			t.Fatal(err)
		}
		return chunk
	}
	row := rows.NewRow(entry.Int("a", 1), entry.String("b", "x"))
	layout := rowwise.LayoutOf(of(row))
	for name, chunk := range map[string]rows.Rows{
		"a missing key": of(row, rows.NewRow(entry.Int("a", 1))),
		"a list":        of(row.With(entry.List("b"))),
		"two types":     of(row, row.With(entry.Int("b", 1))),
	} {
		if layout.Fits(chunk) || rowwise.LayoutOf(chunk) != nil {
			t.Errorf("%s fits", name)
		}
	}
	if layout.Fits(of(row.With(entry.Float("a", 1)))) || layout.Fits(of(row).Select("b", "a")) {
		t.Error("other columns fit")
	}
	nulls := of(rows.NewRow(entry.Null("a"), entry.Null("b")))
	got := layout.Unpack(nil, nil, new(layout.Pack(make([]byte, layout.Size(nulls)), nil, nulls)), nil)
	if !layout.Fits(nulls) || !got.Column(0).IsNull(0) || !got.Column(1).IsNull(0) {
		t.Errorf("nulls gave %v", got)
	}
}
