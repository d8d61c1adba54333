package loader

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/format"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

// A TextLoader writes rows of one column, each as a line. A null fails its row, and so does a line break.
type TextLoader struct {
	// Store, PartitionBy, MaxRows, MaxBytes, Append, FailIfExists and ReplaceKeys.
	FileOptions[TextLoader, textSyntax]
}

// Text writes a file that appears whole or not at all. A path that ends in .gz or .zst is compressed.
func Text(path string) TextLoader { return newText(FilesAt(path)) }

// TextTo writes lines to w as they come. It neither flushes nor closes w.
func TextTo(w io.Writer) TextLoader { return newText(FilesTo(w)) }

func newText(files Files) (l TextLoader) {
	l.Files, l.Format = files, textSyntax{}
	return l
}

// CRLF ends lines with a carriage return and a line feed.
func (l TextLoader) CRLF() TextLoader {
	l.Format.crlf = true
	return l
}

func (l TextLoader) Prepare(ctx context.Context, setup Setup) (Target, error) {
	own := slices.DeleteFunc(setup.Schema.Names(), func(name string) bool { return slices.Contains(l.Files.partitionBy, name) })
	if !setup.Schema.IsOpen() && len(own) != 1 {
		return nil, errNotOneColumn(own)
	}
	return l.Files.prepareText(ctx, l.Format, setup)
}

func (l TextLoader) String() string { return l.Files.describe("Text") }

func errNotOneColumn(names []string) error {
	return fmt.Errorf("a line holds one column, and the rows have %q; choose one with Select", names)
}

var errLineBreak = errors.New("a line cannot hold a line break")

func hasLineBreak(text string) bool {
	return strings.IndexByte(text, '\n') >= 0 || strings.IndexByte(text, '\r') >= 0
}

// plainLines is what the syntaxes share that have nothing but a line for each row.
type plainLines struct{ crlf bool }

func (plainLines) extension() string       { return ".txt" }
func (plainLines) frame(rows.Schema) frame { return frame{} }

func (s plainLines) extender(rows.Schema) storage.Extend {
	return extender("", func(w io.Writer, old, added headed) error {
		err := copyLines(w, old, s.lineEnd())
		if err == nil {
			_, err = io.Copy(w, added)
		}
		return err
	})
}

func (s plainLines) lineEnd() string {
	if s.crlf {
		return "\r\n"
	}
	return "\n"
}

type textSyntax struct{ plainLines }

func (s textSyntax) String() string { return fmt.Sprintf("text (CRLF %t)", s.crlf) }

func (s textSyntax) encode(chunk rows.Rows, _ rows.Schema, scratch *rows.Arena, fail rows.Fail) (out []byte, written int) {
	names, shapes, size := chunk.Schema().Names(), chunk.Shapes(), 2*chunk.Len()
	texts, anyBreak := make([]rows.Column, len(names)), false
	for k := range texts {
		texts[k] = format.Text(scratch, chunk.Column(k))
		size += texts[k].Size()
		anyBreak = anyBreak || bytes.IndexByte(texts[k].Data, '\n') >= 0 || bytes.IndexByte(texts[k].Data, '\r') >= 0
	}
	out = rows.Alloc[byte](scratch, size)[:0]
	for row := range chunk.Len() {
		switch keys := shapes.Lists[shapes.At(row)]; {
		case len(keys) != 1:
			fail(row, errNotOneColumn(chunk.Slice(row, row+1).Keys()))
		case texts[keys[0]].IsNull(row):
			fail(row, &rows.ValueError{Column: names[keys[0]], Err: errors.New("a line cannot be null; filter such rows out, or use Coalesce")})
		case anyBreak && hasLineBreak(texts[keys[0]].Text(row)):
			fail(row, &rows.ValueError{Column: names[keys[0]], Text: texts[keys[0]].Text(row), Err: errLineBreak})
		default:
			if out = append(out, texts[keys[0]].Bytes(row)...); s.crlf {
				out = append(out, '\r')
			}
			out, written = append(out, '\n'), written+1
		}
	}
	return out, written
}
