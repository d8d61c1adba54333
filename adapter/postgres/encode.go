package postgres

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/cast"
	"github.com/rowmill/rowmill/internal/format"
	"github.com/rowmill/rowmill/rows"
)

// An encoder appends the binary form of value i, which is not null.
type encoder func(dst []byte, i int) ([]byte, error)

// An encoding makes the encoder for a column that has the scalar's holder type.
type encoding func(c *rows.Column, t pgType) encoder

func encodeBool(c *rows.Column, _ pgType) encoder {
	return func(dst []byte, i int) ([]byte, error) { return append(dst, c.Data[i>>3]>>(i&7)&1), nil }
}

func encode16(c *rows.Column, _ pgType) encoder {
	values := rows.Values[uint16](c)
	return func(dst []byte, i int) ([]byte, error) { return be.AppendUint16(dst, values[i]), nil }
}

func encode32(c *rows.Column, _ pgType) encoder {
	values := rows.Values[uint32](c)
	return func(dst []byte, i int) ([]byte, error) { return be.AppendUint32(dst, values[i]), nil }
}

func encode64(c *rows.Column, _ pgType) encoder {
	values := rows.Values[uint64](c)
	return func(dst []byte, i int) ([]byte, error) { return be.AppendUint64(dst, values[i]), nil }
}

func encodeUUID(c *rows.Column, _ pgType) encoder {
	values := rows.Values[[16]byte](c)
	return func(dst []byte, i int) ([]byte, error) { return append(dst, values[i][:]...), nil }
}

func encodeJSONB(c *rows.Column, _ pgType) encoder {
	const version = 1
	return func(dst []byte, i int) ([]byte, error) {
		return append(append(dst, version), c.Bytes(i)...), checkKeys(c.Bytes(i))
	}
}

// encodeBytes checks the length itself, since the server drops spaces that do not fit.
func encodeBytes(c *rows.Column, t pgType) encoder {
	longest := t.maxLength()
	return func(dst []byte, i int) ([]byte, error) {
		value := c.Bytes(i)
		if len(value) > longest && utf8.RuneCount(value) > longest {
			return dst, errRounded
		}
		return append(dst, value...), nil
	}
}

// A feed is one field of a COPY with its values.
type feed struct {
	field
	values rows.Column
	encode encoder
	odd    map[int][]byte // the values that the holder type has no room for
}

// newFeed converts values for a column of type t. In a document, a string is never taken for JSON.
func newFeed(a *rows.Arena, name string, t pgType, values rows.Column, document bool, fail rows.Fail) *feed {
	s, binary := scalars[t.oid]
	keepsJSON := s.holder.Kind.IsBinary() && t.oid != pgtype.NumericOID
	if !keepsJSON && hasKind(&values, func(kind entry.Kind) bool { return kind == entry.KindJSON }) {
		plain := make([]entry.Value, values.Len)
		for i := range plain {
			plain[i] = unquoted(values.Value(i))
		}
		values = rows.ColumnOf(a, plain)
	}
	f := &feed{field: fieldOf(name, t), values: values}
	failed := func(row int, err error) bool {
		if odd := readOddMoment(values.Value(row), t, s.holder); odd != nil {
			if f.odd == nil {
				f.odd = map[int][]byte{}
			}
			f.odd[row] = odd
			return true
		}
		if v := values.Value(row); v.Kind() == entry.KindString && errors.Is(err, strconv.ErrRange) && errors.Is(checkValue(v, t), errZoneLost) {
			return fail(row, f.refusal(v, errOffsetLost))
		}
		return fail(row, rows.InColumn(err, name))
	}
	switch {
	case !binary:
		f.encode = func(dst []byte, i int) ([]byte, error) { return appendText(dst, values.Value(i), t) }
		return f
	case document && (t.oid == pgtype.JSONOID || t.oid == pgtype.JSONBOID) && values.Type.Kind != entry.KindNull:
		f.values = format.JSON(a, &values, failed)
	default:
		f.values = cast.Column(a, &values, s.holder, failed)
	}
	if hasKind(&values, func(kind entry.Kind) bool { return doubts(kind, t) }) {
		for i := range values.Len {
			if err := checkValue(values.Value(i), t); err != nil && !f.values.IsNull(i) {
				fail(i, f.refusal(values.Value(i), err))
			}
		}
	}
	f.encode = s.encode(&f.values, t)
	return f
}

// hasKind reports whether a column may have values of a kind that passes the test.
func hasKind(c *rows.Column, test func(entry.Kind) bool) bool {
	if c.Type.Kind != entry.KindAny {
		return test(c.Type.Kind)
	}
	return slices.ContainsFunc(c.Children, func(variant rows.Column) bool { return test(variant.Type.Kind) })
}

func (f field) refusal(v entry.Value, err error) error {
	return &rows.ValueError{Column: f.Column, Text: v.String(), Err: fmt.Errorf("as %s: %w", f.Type, err)}
}

// append appends value i after its length.
func (f *feed) append(dst []byte, i int) ([]byte, error) {
	if f.values.IsNull(i) {
		if odd := f.odd[i]; odd != nil {
			return append(be.AppendUint32(dst, uint32(len(odd))), odd...), nil
		}
		return be.AppendUint32(dst, math.MaxUint32), nil
	}
	at := len(dst)
	dst, err := f.encode(append(dst, 0, 0, 0, 0), i)
	if err != nil {
		return dst, f.refusal(f.values.Value(i), err)
	}
	be.PutUint32(dst[at:], uint32(len(dst)-at-4))
	return dst, nil
}

// tuples are rows in the binary form of COPY.
type tuples struct {
	fields []field
	data   []byte
	bounds []int   // tuple i is data[bounds[i]:bounds[i+1]]
	rows   []int32 // each tuple's row in its chunk
}

// numberAt is where a numbered tuple has its number, which is its first field.
const numberAt = 2 + 4

// weave makes a tuple of each row that has not failed.
func weave(a *rows.Arena, feeds []*feed, good rows.Bitmap, n int, numbered bool, fail rows.Fail) tuples {
	head := be.AppendUint16(nil, uint16(len(feeds)))
	if numbered {
		head = be.AppendUint64(be.AppendUint32(be.AppendUint16(nil, uint16(len(feeds)+1)), 8), 0)
	}
	size := n * len(head)
	for _, f := range feeds {
		size += f.values.Size() + 8*n
	}
	t := tuples{
		fields: each(feeds, func(f *feed) field { return f.field }),
		bounds: append(rows.Alloc[int](a, n+1)[:0], 0), rows: rows.Alloc[int32](a, n)[:0],
	}
	data := rows.Alloc[byte](a, size)[:0]
rows:
	for _, row := range good.Indexes(a, n) {
		tuple := append(data, head...) //nolint:gocritic // data stays as it is if the row fails
		for _, f := range feeds {
			var err error
			if tuple, err = f.append(tuple, int(row)); err != nil {
				fail(int(row), err)
				continue rows
			}
		}
		data, t.bounds, t.rows = tuple, append(t.bounds, len(tuple)), append(t.rows, row)
	}
	t.data = data
	return t
}

func (t tuples) slice(from, to int) tuples {
	t.bounds, t.rows = t.bounds[from:to+1], t.rows[from:to]
	return t
}

// without leaves out the tuples of some rows, which are in order.
func (t tuples) without(refused []int32) tuples {
	if len(refused) == 0 {
		return t
	}
	kept := tuples{fields: t.fields, bounds: []int{0}}
	for i, row := range t.rows {
		if _, found := slices.BinarySearch(refused, row); !found {
			kept.data = append(kept.data, t.slice(i, i+1).bytes()...)
			kept.bounds, kept.rows = append(kept.bounds, len(kept.data)), append(kept.rows, row)
		}
	}
	return kept
}

// number numbers the tuples from first on.
func (t tuples) number(first int64) {
	for i := range t.rows {
		be.PutUint64(t.data[t.bounds[i]+numberAt:], uint64(first)+uint64(i))
	}
}
