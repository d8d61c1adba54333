package sqldb

import (
	"context"
	"database/sql"
	"fmt"
	"io"
	"time"
	"unicode/utf8"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/internal/errs"
	"github.com/rowmill/rowmill/rows"
)

// A piece ends at so many rows, or once its values take about so many bytes.
const (
	pieceRows  = 2048
	pieceBytes = 1 << 20
)

// A cursor is a running query. It gives chunks of the values as the driver has them.
type cursor struct {
	result *sql.Rows
	cancel context.CancelFunc
	spent  bool  // the driver has no rows left to fetch when it is closed
	left   int64 // of the rows that are needed, or negative for all
	names  []string
	fields []*field
	into   []any // the fields
	size   int
}

func (s *source) start(ctx context.Context, scan extractor.Scan) (*cursor, error) {
	query, args, err := s.selectFor(scan)
	if err != nil {
		return nil, err
	}
	c := &cursor{spent: s.loose || s.nests && scan.Limit > 0, left: -1}
	if scan.Limit > 0 {
		c.left = scan.Limit
	}
	for _, column := range s.wanted(scan) {
		f := &field{column: column, textual: !s.loose && (column.isDecimal() || !isOpaque(column.holds.Kind)), size: &c.size}
		c.names, c.fields, c.into = append(c.names, column.name), append(c.fields, f), append(c.into, f)
	}
	if c.into == nil {
		c.into = []any{new(any)}
	}
	ctx, c.cancel = context.WithCancel(ctx)
	err = s.patiently(ctx, func() (err error) {
		c.result, err = s.query(ctx, query, args) //nolint:rowserrcheck // Next does
		return err
	})
	if err != nil {
		c.cancel()
		return nil, err
	}
	return c, nil
}

func isOpaque(kind entry.Kind) bool { return kind == entry.KindAny || kind == entry.KindBytes }

// Next returns the next chunk, on the heap, or io.EOF.
func (c *cursor) Next(ctx context.Context) (rows.Rows, error) {
	defer context.AfterFunc(ctx, c.cancel)()
	n := 0
	for c.size = 0; c.left != 0 && n < pieceRows && c.size < pieceBytes; n++ {
		if !c.result.Next() {
			if err := c.result.Err(); err != nil {
				return rows.Rows{}, fmt.Errorf("the query broke off: %w", err) // a driver's io.EOF must not pass for the end
			}
			c.left, c.spent = 0, true
			break
		}
		if err := c.result.Scan(c.into...); err != nil {
			return rows.Rows{}, err
		}
		c.left--
	}
	if n == 0 {
		return rows.Rows{}, io.EOF
	}
	columns := make([]rows.Column, len(c.fields))
	for i, f := range c.fields {
		columns[i], f.values = rows.ColumnOf(nil, f.values), f.values[:0]
	}
	return rows.New(nil, n, c.names, columns), nil
}

// Close gives the connection back.
func (c *cursor) Close() error {
	defer c.cancel()
	if c.spent {
		return c.result.Close()
	}
	c.cancel() // or the driver would fetch the rest of the rows
	_ = c.result.Close()
	return nil
}

// A field collects one column's values. As an [sql.Scanner], it gets them unconverted.
type field struct {
	column
	textual bool // bytes stand for text
	values  []entry.Value
	size    *int
}

func (f *field) Scan(src any) (err error) {
	var v entry.Value
	switch src := src.(type) {
	case nil:
	case int64:
		v = entry.Int("", src).Value
	case float64:
		if v = entry.Float("", src).Value; f.holds.Kind == entry.KindFloat32 && float64(float32(src)) == src {
			v, err = rows.ValueOf(float32(src))
		}
	case string:
		v = f.binary(src, true)
	case []byte:
		v = f.binary(string(src), f.textual)
	case time.Time:
		v = f.moment(src)
	default:
		v, err = rows.ValueOf(src)
	}
	const perValue = 8
	f.values, *f.size = append(f.values, v), *f.size+perValue
	if err = errs.Also(err, v.Err()); err != nil {
		return fmt.Errorf("%v: %w", src, err)
	}
	return nil
}

func (f *field) binary(data string, text bool) entry.Value {
	if *f.size += len(data); text && utf8.ValidString(data) {
		return entry.Binary(entry.KindString, data)
	}
	return entry.Binary(entry.KindBytes, data)
}

// moment drops the zone that a driver makes up for a type that has none.
func (f *field) moment(t time.Time) entry.Value {
	switch f.holds.Kind {
	case entry.KindDate:
		return entry.Date("", t).Value
	case entry.KindDateTime:
		return entry.DateTime("", t).Value
	case entry.KindTime:
		year, month, day := t.Date()
		return entry.Time("", t.Sub(time.Date(year, month, day, 0, 0, 0, 0, t.Location()))).Value
	case entry.KindTimestamp:
		t = t.UTC()
	}
	return entry.Timestamp("", t).Value
}
