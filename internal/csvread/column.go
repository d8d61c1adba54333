package csvread

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"unicode"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/parse"
	"github.com/rowmill/rowmill/rows"
)

type typedColumn struct {
	*Column
	reading
}

// A columnReader reads the columns of one grid, and adds what it finds wrong to the grid's faults.
type columnReader struct {
	*grid
	speller         speller
	chunks, scratch *rows.Arena
	misfit          error
}

func (r *columnReader) read(field int, c *typedColumn) rows.Column {
	fields := r.values(r.scratch, field)
	if c.to.Kind == entry.KindString {
		for row := 0; c.Guessed() && row < fields.Len && !r.stopped(row); row++ {
			if text := fields.At(row); len(text) > 0 {
				r.fits(c, row, field, text)
			}
		}
		return r.dialect.textColumn(r.chunks, fields)
	}
	plain := *fields
	if r.len > 0 {
		if _, quoted := r.dialect.unwrap(fields.At(0)); quoted || c.quotedNulls {
			plain = r.withinQuotes(fields)
		}
	}
	plain.DecimalComma = r.speller.mark(c.convention) == ','
	return plain.Column(r.chunks, c.to, func(row int) entry.Value {
		switch text := fields.At(row); {
		case len(text) == 0 || r.stopped(row):
		case c.Declared != nil:
			return r.declared(c, row, field, text)
		case r.fits(c, row, field, text) && r.speller.plain[c.convention] != nil:
			return r.parse(c, row, field, r.speller.plain[c.convention])
		}
		return entry.Value{}
	})
}

// withinQuotes returns the content of the quoted fields, and nothing of the others.
func (r *columnReader) withinQuotes(fields *parse.Fields) parse.Fields {
	bounds := rows.Zeroed[int32](r.scratch, 2*fields.Len)
	for i := range fields.Len {
		if content, quoted := r.dialect.unwrap(fields.At(i)); quoted {
			start := fields.Bounds[i*fields.Stride] + 1
			bounds[2*i], bounds[2*i+1] = start, start+int32(len(content))
		}
	}
	return parse.Fields{Data: fields.Data, Bounds: bounds, Len: fields.Len, Stride: 2}
}

func (r *columnReader) stopped(row int) bool { return r.stop != nil && r.record(row) >= r.stop.record }

// fits reports whether a value leaves its column's reading as it is. If not, the grid ends before it.
func (r *columnReader) fits(c *typedColumn, row, field int, text []byte) bool {
	e := c.Evidence.Join(r.speller.evidenceOf(text))
	if e == c.Evidence || e.reading(c.AmongCommas).equal(c.reading) {
		return true
	}
	r.stop = &fault{record: r.record(row), field: field, text: text, err: r.misfit}
	return false
}

func (r *columnReader) parse(c *typedColumn, row, field int, text []byte) entry.Value {
	v, err := parse.Value(text, &c.to)
	if err != nil {
		r.fail(row, field, text, err)
	}
	return v
}

func (r *columnReader) fail(row, field int, text []byte, err error) {
	r.faults = append(r.faults, fault{record: r.record(row), field: field, text: text, err: err})
}

// declared reads a value of a declared type, in a spelling that does not depend on a convention.
func (r *columnReader) declared(c *typedColumn, row, field int, text []byte) entry.Value {
	text, quoted := r.dialect.value(text)
	if c.to.Kind == entry.KindBytes { // as they are written
		data, err := base64.StdEncoding.AppendDecode(nil, text)
		if err != nil {
			r.fail(row, field, text, err)
		}
		return entry.Bytes("", data).Value
	}
	if IsNullWord(text) {
		return entry.Value{}
	}
	if quoted && bytes.IndexByte(text, quote) >= 0 {
		text = appendUndoubled(nil, text)
	}
	number := c.to.Kind.IsNumber()
	v, err := parse.Value(text, &c.to)
	if number && r.speller.DecimalMark == ',' && bytes.IndexByte(text, '.') >= 0 {
		err = fmt.Errorf("not a valid %s with a decimal comma", c.to)
	}
	if err == nil {
		return v
	}
	if number || c.to.Kind == entry.KindDate || c.to.Kind.IsTimestamp() {
		e, plain := r.speller.read(text), &r.speller.plain
		switch either := e[0].Traits | e[1].Traits; {
		case number && bytes.ContainsFunc(text, func(r rune) bool { return r == '%' || unicode.Is(unicode.Sc, r) }):
			err = fmt.Errorf("%w; declare the column as text, take the sign off, and use ParseNumber", err)
		case !bytes.ContainsAny(text, "0123456789"):
			err = fmt.Errorf("%w; if it stands for null, use NullWords", err)
		case either&respelled == 0:
		case bytes.Equal(plain[0], plain[1]):
			if v, respeltErr := parse.Value(plain[0], &c.to); respeltErr == nil {
				return v
			}
		case number && either&isNumber != 0:
			err = fmt.Errorf("%w: %s", err, numberAdvice)
		case !number && either&isNumber == 0:
			err = fmt.Errorf("%w: %s", err, dateAdvice)
		}
	}
	r.fail(row, field, text, err)
	return entry.Value{}
}
