package extractor

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/rowmill/rowmill/internal/csvread"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

// A CSVExtractor reads delimited text. It detects each file's separator and header, unites the
// files' columns by name, and gives each column the narrowest type that holds all of its values
// unchanged. Its methods settle what it would detect.
type CSVExtractor struct {
	input   input
	options csvread.Options
	err     error // in an option
}

// CSV reads the files that path names, which may be a glob or a folder.
func CSV(path string) CSVExtractor { return CSVExtractor{input: pathInput(path)} }

// CSVFrom reads CSV from r.
func CSVFrom(r io.Reader) CSVExtractor { return CSVExtractor{input: readerInput(r)} }

// Store looks for the path in s, and not on the local disk.
func (e CSVExtractor) Store(s storage.Store) CSVExtractor {
	e.input.Store = s
	return e
}

// FileColumn adds a column with this name, which holds the path of each row's file.
func (e CSVExtractor) FileColumn(name string) CSVExtractor {
	e.input.FileColumn = name
	return e
}

// Schema declares the types of some or all columns. A value that its type cannot hold fails its
// row, and a name that no file has is an error.
func (e CSVExtractor) Schema(s rows.Schema) CSVExtractor {
	e.options.Schema = s
	return e
}

// AllText reads as text every column that [CSVExtractor.Schema] does not declare.
func (e CSVExtractor) AllText() CSVExtractor {
	e.options.AllText = true
	return e
}

// Separator sets the ASCII character between fields.
func (e CSVExtractor) Separator(c rune) CSVExtractor {
	if e.options.Separator = byte(c); !csvread.CanSeparate(c) {
		e.err = fmt.Errorf("the Separator is %q, and must be an ASCII character other than a quote or a line end", c)
	}
	return e
}

// NoQuotes reads quotes as plain text.
func (e CSVExtractor) NoQuotes() CSVExtractor {
	e.options.NoQuotes = true
	return e
}

// NoHeader reads the first line as data. The columns are column_1, column_2 and so on, unless
// [CSVExtractor.Schema] has one of another name for each field: those are then taken in order.
func (e CSVExtractor) NoHeader() CSVExtractor {
	e.options.NoHeader = true
	return e
}

// Skip passes over exactly this many lines at the top of each file, and no title is looked for.
func (e CSVExtractor) Skip(lines int) CSVExtractor {
	if e.options.Skip = &lines; lines < 0 {
		e.err = fmt.Errorf("cannot Skip %d lines", lines)
	}
	return e
}

// SkipBelowHeader passes over this many records under each file's header, such as a row of units.
func (e CSVExtractor) SkipBelowHeader(records int) CSVExtractor {
	if e.options.SkipBelow = records; records < 0 || records > csvread.MaxSkipBelow {
		e.err = fmt.Errorf("SkipBelowHeader is %d, and must be from 0 to %d", records, csvread.MaxSkipBelow)
	}
	return e
}

// SkipPrefix passes over each record that starts with one of these texts, such as "#" or "Total",
// whether or not a quote comes first.
func (e CSVExtractor) SkipPrefix(prefixes ...string) CSVExtractor {
	if e.options.SkipPrefixes = slices.Clone(prefixes); slices.Contains(prefixes, "") {
		e.err = errors.New("an empty SkipPrefix would pass over every record")
	}
	return e
}

// SkipEmptyRows says whether a line of only separators is passed over, or is a row of nulls.
// By default it is passed over in a file that has a byte-order mark, a title, a sep= line or such a line above its header.
func (e CSVExtractor) SkipEmptyRows(skip bool) CSVExtractor {
	e.options.SkipEmpty = &skip
	return e
}

// QuotedNulls reads "" as null, and not as empty text, as suits a file with quotes around every field.
func (e CSVExtractor) QuotedNulls() CSVExtractor {
	e.options.QuotedNulls = true
	return e
}

// NullWords reads a field that is one of these texts, such as "n/a" or "-", as null: in every column,
// and whatever quotes or spaces are around it. Letter case counts. Without it, NA, N/A, NULL and \N
// are null in a column that is otherwise not text, and they still are with it.
func (e CSVExtractor) NullWords(words ...string) CSVExtractor {
	e.options.NullWords = slices.Clone(words)
	return e
}

// Ragged reads the fields that any short record lacks as null, and passes over empty fields
// beyond the header's. Without it, a short record fails if it may be cut off, split or shifted.
func (e CSVExtractor) Ragged() CSVExtractor {
	e.options.Ragged = true
	return e
}

// Trim says whether the spaces around text are dropped. By default they are where a space follows every separator.
func (e CSVExtractor) Trim(spaces bool) CSVExtractor {
	e.options.Trim = &spaces
	return e
}

// DecimalPoint reads 1,234 as a whole number, and 1.234 as a fraction.
func (e CSVExtractor) DecimalPoint() CSVExtractor {
	e.options.Spelling.DecimalMark = '.'
	return e
}

// DecimalComma reads 1.234 as a whole number, and 1,234 as a fraction.
func (e CSVExtractor) DecimalComma() CSVExtractor {
	e.options.Spelling.DecimalMark = ','
	return e
}

// DayFirst reads 01/02/2024 as the first of February.
func (e CSVExtractor) DayFirst() CSVExtractor {
	e.options.Spelling.DayFirst, e.options.Spelling.MonthFirst = true, false
	return e
}

// MonthFirst reads 01/02/2024 as the second of January.
func (e CSVExtractor) MonthFirst() CSVExtractor {
	e.options.Spelling.DayFirst, e.options.Spelling.MonthFirst = false, true
	return e
}

// Encoding names the files' encoding as the web does, such as "windows-1252", "shift_jis" or
// "utf-16le". The default is UTF-8, and a byte-order mark overrides either.
func (e CSVExtractor) Encoding(name string) CSVExtractor {
	var err error
	if e.input.encoding, err = htmlindex.Get(name); err != nil {
		e.err = fmt.Errorf("the Encoding %q is not known", name)
	} else if known, _ := htmlindex.Name(e.input.encoding); known == "utf-8" {
		e.input.encoding = nil // its decoder would replace bad bytes, where the reader reports them
	}
	return e
}

const defaultMaxCSVRecord, maxCSVRecord = 32 << 20, 256 << 20

// MaxRecordSize sets the most bytes that one record may take, and so how far an unclosed quote
// is followed. The default is 32 MiB, and the most 256 MiB.
func (e CSVExtractor) MaxRecordSize(n int) CSVExtractor {
	if e.input.maxRecord = n; n < 1 || n > maxCSVRecord {
		e.err = fmt.Errorf("MaxRecordSize is %d, and must be from 1 to %d", n, maxCSVRecord)
	}
	return e
}

func (e CSVExtractor) String() string { return fmt.Sprintf("CSV(%s)", e.input) }
