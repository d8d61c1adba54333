package loader

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/rowmill/rowmill/internal/format"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

// A CSVLoader writes a header and a line for each row.
//
// A null is an empty field, and the empty string is "". If the schema is open, the columns are
// the rows' keys in order of first appearance, however late that is.
type CSVLoader struct {
	to     destination
	syntax csvSyntax
}

// CSV writes a file that appears whole or not at all. A path that ends in .gz or .zst is compressed.
func CSV(path string) CSVLoader { return CSVLoader{toFile(path), csvSyntax{separator: ','}} }

// CSVTo writes to w, which it neither flushes nor closes. Rows of a closed schema are written as
// they come. Those of an open one wait in the temporary folder until every column is known.
func CSVTo(w io.Writer) CSVLoader { return CSVLoader{toStream(w), csvSyntax{separator: ','}} }

// Separator sets the ASCII character between fields. The default is a comma.
func (l CSVLoader) Separator(r rune) CSVLoader {
	l.syntax.separator = r
	return l
}

// NoHeader leaves out the line of column names.
func (l CSVLoader) NoHeader() CSVLoader {
	l.syntax.noHeader = true
	return l
}

// CRLF ends lines with a carriage return and a line feed. Line breaks inside values stay as they are.
func (l CSVLoader) CRLF() CSVLoader {
	l.syntax.crlf = true
	return l
}

// ForSpreadsheet starts the file with a byte-order mark, and puts an apostrophe before text that
// starts with =, +, -, @, a tab or a carriage return, so that it is not run as a formula.
func (l CSVLoader) ForSpreadsheet() CSVLoader {
	l.syntax.spreadsheet = true
	return l
}

// Store sets where the path is. The default is [storage.Local].
func (l CSVLoader) Store(s storage.Store) CSVLoader {
	l.to.Store = s
	return l
}

// PartitionBy makes the path a folder, with a level of key=value folders for each of these columns.
func (l CSVLoader) PartitionBy(columns ...string) CSVLoader {
	l.to.PartitionBy = slices.Clone(columns)
	return l
}

// MaxRows makes the path a folder, of files that have at most n rows each.
func (l CSVLoader) MaxRows(n int64) CSVLoader {
	l.to.MaxRows = n
	return l
}

// MaxBytes makes the path a folder, of files that have up to about n bytes each.
func (l CSVLoader) MaxBytes(n int64) CSVLoader {
	l.to.MaxBytes = n
	return l
}

// Append adds the rows to those that are there.
func (l CSVLoader) Append() CSVLoader {
	l.to.Mode = Append
	return l
}

// FailIfExists fails the run, with an fs.ErrExist, if the file exists or the folder has files.
func (l CSVLoader) FailIfExists() CSVLoader {
	l.to.Mode = FailIfExists
	return l
}

// ReplaceKeys replaces only the key=value folders for which the run has rows. It needs PartitionBy.
func (l CSVLoader) ReplaceKeys() CSVLoader {
	l.to.Mode = ReplaceKeys
	return l
}

func (l CSVLoader) Prepare(ctx context.Context, setup Setup) (Target, error) {
	if r := l.syntax.separator; r <= 0 || r >= utf8.RuneSelf || r == '"' || r == '\r' || r == '\n' {
		return nil, fmt.Errorf("%q cannot separate fields: use an ASCII character other than a quote or a line break", r)
	}
	return l.to.prepare(ctx, l.syntax, setup)
}

func (l CSVLoader) Traits() Traits { return l.to.Traits() }
func (l CSVLoader) String() string { return l.to.describe("CSV") }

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
