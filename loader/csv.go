package loader

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/rowmill/rowmill/internal/format"
	"github.com/rowmill/rowmill/rows"
)

// A CSVLoader writes a header and a line for each row.
//
// A null is an empty field, and the empty string is "". If the schema is open, the columns are
// the rows' keys in order of first appearance, however late that is.
type CSVLoader struct {
	// Store, PartitionBy, MaxRows, MaxBytes, Append, FailIfExists and ReplaceKeys.
	FileOptions[CSVLoader, csvSyntax]
}

// CSV writes a file that appears whole or not at all. A path that ends in .gz or .zst is compressed.
func CSV(path string) CSVLoader { return newCSV(FilesAt(path)) }

// CSVTo writes to w, which it neither flushes nor closes. Rows of a closed schema are written as
// they come. Those of an open one wait in the temporary folder until every column is known.
func CSVTo(w io.Writer) CSVLoader { return newCSV(FilesTo(w)) }

func newCSV(files Files) (l CSVLoader) {
	l.Files, l.Format = files, csvSyntax{separator: ','}
	return l
}

// Separator sets the ASCII character between fields. The default is a comma.
func (l CSVLoader) Separator(r rune) CSVLoader {
	l.Format.separator = r
	return l
}

// NoHeader leaves out the line of column names.
func (l CSVLoader) NoHeader() CSVLoader {
	l.Format.noHeader = true
	return l
}

// CRLF ends lines with a carriage return and a line feed. Line breaks inside values stay as they are.
func (l CSVLoader) CRLF() CSVLoader {
	l.Format.crlf = true
	return l
}

// ForSpreadsheet starts the file with a byte-order mark, and puts an apostrophe before text that
// starts with =, +, -, @, a tab or a carriage return, so that it is not run as a formula.
func (l CSVLoader) ForSpreadsheet() CSVLoader {
	l.Format.spreadsheet = true
	return l
}

func (l CSVLoader) Prepare(ctx context.Context, setup Setup) (Target, error) {
	if r := l.Format.separator; r <= 0 || r >= utf8.RuneSelf || r == '"' || r == '\r' || r == '\n' {
		return nil, fmt.Errorf("%q cannot separate fields: use an ASCII character other than a quote or a line break", r)
	}
	return l.Files.prepareText(ctx, l.Format, setup)
}

func (l CSVLoader) String() string { return l.Files.describe("CSV") }

type csvSyntax struct {
	separator                   rune
	noHeader, crlf, spreadsheet bool
}

func (s csvSyntax) String() string {
	return fmt.Sprintf("CSV (separator %q, header %t, CRLF %t, for a spreadsheet %t)", s.separator, !s.noHeader, s.crlf, s.spreadsheet)
}

func (csvSyntax) extension() string { return ".csv" }

func (s csvSyntax) format() format.CSV {
	f := format.CSV{Separator: byte(s.separator), LineEnd: "\n", Disarm: s.spreadsheet}
	if s.crlf {
		f.LineEnd = "\r\n"
	}
	return f
}

func (s csvSyntax) frame(columns rows.Schema) (f frame) {
	if s.spreadsheet {
		f.head = byteOrderMark
	}
	if !s.noHeader && columns.Len() > 0 {
		f.head += string(s.format().Header(columns.Names()))
	}
	return f
}

func (s csvSyntax) encode(chunk rows.Rows, columns rows.Schema, scratch *rows.Arena, _ rows.Fail) ([]byte, int) {
	values := make([]rows.Column, columns.Len())
	for k, field := range columns.Fields() {
		values[k] = chunk.ColumnOrNull(field.Name)
	}
	return s.format().Records(scratch, chunk.Len(), values), chunk.Len()
}

func (s csvSyntax) rearrange(out *bufio.Writer, places []int, width int) io.Writer {
	return s.format().Rearrange(out, places, width)
}
