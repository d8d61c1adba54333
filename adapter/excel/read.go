// Package excel reads and writes .xlsx workbooks.
//
// [Read] streams one sheet, finds its header as the CSV extractor would, and gives each column the
// narrowest type that holds all of its cells. [Write] makes a workbook that appears whole or not
// at all, in which text is never a formula and no value is altered.
package excel

import (
	"fmt"
	"io"

	"github.com/rowmill/rowmill/internal/csvread"
	"github.com/rowmill/rowmill/internal/fileset"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

// An Extractor reads one sheet of each workbook, and unites their columns by name.
type Extractor struct {
	input   fileset.Input
	options options
	err     error // in an option
}

type options struct {
	sheetName                string
	sheetNumber, skip        int
	header                   csvread.Options
	fillMerged, errorsAsNull bool
	maxSize                  int64
}

var defaults = options{maxSize: 4 << 30, header: csvread.Options{Separator: ',', Trim: new(false), Ragged: true}}

// Read reads the files that path names, which may be a glob or a folder.
func Read(path string) Extractor { return Extractor{input: fileset.Path(path), options: defaults} }

// ReadFrom reads one workbook from r.
func ReadFrom(r io.Reader) Extractor { return Extractor{input: fileset.Reader(r), options: defaults} }

// Store looks for the path in s, and not on the local disk.
func (e Extractor) Store(s storage.Store) Extractor {
	e.input.Store = s
	return e
}

// FileColumn adds a column of this name, with each row's file.
func (e Extractor) FileColumn(name string) Extractor {
	e.input.FileColumn = name
	return e
}

// Sheet chooses the sheet by name. The default is the first that is not hidden.
func (e Extractor) Sheet(name string) Extractor {
	e.options.sheetName, e.options.sheetNumber = name, 0
	return e
}

// SheetNumber chooses the sheet by position, from 1. Hidden sheets count, and charts do not.
func (e Extractor) SheetNumber(n int) Extractor {
	if e.options.sheetName, e.options.sheetNumber = "", n; n < 1 {
		e.err = fmt.Errorf("the SheetNumber is %d, and the first sheet is number 1", n)
	}
	return e
}

// Schema declares the types of some or all columns. A cell that its type cannot hold fails its
// row, and a name that no sheet has is an error.
func (e Extractor) Schema(s rows.Schema) Extractor {
	e.options.header.Schema = s
	return e
}

// AllText reads as text every column that [Extractor.Schema] does not declare. A value is spelt
// as Rowmill writes it, and not as its cell's format shows it.
func (e Extractor) AllText() Extractor {
	e.options.header.AllText = true
	return e
}

// NoHeader reads the first row as data. The columns are column_1, column_2 and so on, unless
// [Extractor.Schema] has one of another name for each: those are then taken in order.
func (e Extractor) NoHeader() Extractor {
	e.options.header.NoHeader = true
	return e
}

// Skip passes over exactly this many rows at the top of each sheet, and no title is looked for.
func (e Extractor) Skip(count int) Extractor {
	if e.options.skip, e.options.header.Skip = count, new(0); count < 0 {
		e.err = fmt.Errorf("cannot Skip %d rows", count)
	}
	return e
}

// FillMerged gives every cell of a merged range below the header the range's value.
// By default only its first cell has it. The sheet is then read several times.
func (e Extractor) FillMerged() Extractor {
	e.options.fillMerged = true
	return e
}

// ErrorsAsNull reads a cell such as #N/A or #DIV/0! as null. By default it fails its row.
func (e Extractor) ErrorsAsNull() Extractor {
	e.options.errorsAsNull = true
	return e
}

// MaxWorkbookSize sets the most bytes that a workbook may decompress to. The default is 4 GiB.
func (e Extractor) MaxWorkbookSize(bytes int64) Extractor {
	if e.options.maxSize = bytes; bytes < 1 {
		e.err = fmt.Errorf("MaxWorkbookSize is %d, and must be at least 1", bytes)
	}
	return e
}

func (e Extractor) String() string {
	switch o := e.options; {
	case o.sheetName != "":
		return fmt.Sprintf("Excel(%s, %s)", e.input, o.sheetName)
	case o.sheetNumber > 0:
		return fmt.Sprintf("Excel(%s, sheet %d)", e.input, o.sheetNumber)
	}
	return fmt.Sprintf("Excel(%s)", e.input)
}
