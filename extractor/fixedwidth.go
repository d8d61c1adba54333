package extractor

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

// A FixedWidthExtractor reads lines in which each column takes a set number of characters.
// The spaces around a value are dropped, a blank field is null, and types are found as for CSV.
type FixedWidthExtractor struct {
	like   CSVExtractor // whose options these are
	fields []fixedField
}

// FixedWidth reads the files that path names, which may be a glob or a folder. Give it its
// columns, from left to right, with [FixedWidthExtractor.Column].
func FixedWidth(path string) FixedWidthExtractor { return FixedWidthExtractor{like: CSV(path)} }

// FixedWidthFrom reads fixed-width text from r.
func FixedWidthFrom(r io.Reader) FixedWidthExtractor { return FixedWidthExtractor{like: CSVFrom(r)} }

// Column adds a column that is width characters wide.
func (e FixedWidthExtractor) Column(name string, width int) FixedWidthExtractor {
	e.fields = append(slices.Clip(e.fields), fixedField{name: name, width: width})
	return e
}

// Gap passes over width characters, whatever they are.
func (e FixedWidthExtractor) Gap(width int) FixedWidthExtractor {
	e.fields = append(slices.Clip(e.fields), fixedField{width: width, gap: true})
	return e
}

// Skip passes over this many lines at the top of each file.
func (e FixedWidthExtractor) Skip(lines int) FixedWidthExtractor {
	e.like = e.like.Skip(lines)
	return e
}

// Ragged reads the columns that a short line lacks as null. Without it, a line that ends
// before its last column starts fails, since it may be cut off.
func (e FixedWidthExtractor) Ragged() FixedWidthExtractor {
	e.like = e.like.Ragged()
	return e
}

// Store is like [CSVExtractor.Store].
func (e FixedWidthExtractor) Store(s storage.Store) FixedWidthExtractor {
	e.like = e.like.Store(s)
	return e
}

// FileColumn is like [CSVExtractor.FileColumn].
func (e FixedWidthExtractor) FileColumn(name string) FixedWidthExtractor {
	e.like = e.like.FileColumn(name)
	return e
}

// Schema is like [CSVExtractor.Schema].
func (e FixedWidthExtractor) Schema(s rows.Schema) FixedWidthExtractor {
	e.like = e.like.Schema(s)
	return e
}

// AllText is like [CSVExtractor.AllText].
func (e FixedWidthExtractor) AllText() FixedWidthExtractor {
	e.like = e.like.AllText()
	return e
}

// DecimalPoint is like [CSVExtractor.DecimalPoint].
func (e FixedWidthExtractor) DecimalPoint() FixedWidthExtractor {
	e.like = e.like.DecimalPoint()
	return e
}

// DecimalComma is like [CSVExtractor.DecimalComma].
func (e FixedWidthExtractor) DecimalComma() FixedWidthExtractor {
	e.like = e.like.DecimalComma()
	return e
}

// NullWords is like [CSVExtractor.NullWords].
func (e FixedWidthExtractor) NullWords(words ...string) FixedWidthExtractor {
	e.like = e.like.NullWords(words...)
	return e
}

// DayFirst is like [CSVExtractor.DayFirst].
func (e FixedWidthExtractor) DayFirst() FixedWidthExtractor {
	e.like = e.like.DayFirst()
	return e
}

// MonthFirst is like [CSVExtractor.MonthFirst].
func (e FixedWidthExtractor) MonthFirst() FixedWidthExtractor {
	e.like = e.like.MonthFirst()
	return e
}

// Encoding is like [CSVExtractor.Encoding].
func (e FixedWidthExtractor) Encoding(name string) FixedWidthExtractor {
	e.like = e.like.Encoding(name)
	return e
}

// MaxRecordSize is like [CSVExtractor.MaxRecordSize].
func (e FixedWidthExtractor) MaxRecordSize(n int) FixedWidthExtractor {
	e.like = e.like.MaxRecordSize(n)
	return e
}

func (e FixedWidthExtractor) String() string { return fmt.Sprintf("FixedWidth(%s)", e.like.input) }

// Open implements [Extractor].
func (e FixedWidthExtractor) Open(ctx context.Context, saved []byte) (Source, error) {
	layout, err := newFixedLayout(e.fields, e.like.options.Ragged)
	if err != nil {
		return nil, err
	}
	return e.like.open(ctx, saved, layout)
}
