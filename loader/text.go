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
	to     destination
	syntax textSyntax
}

// Text writes a file that appears whole or not at all. A path that ends in .gz or .zst is compressed.
func Text(path string) TextLoader { return TextLoader{to: toFile(path)} }

// TextTo writes lines to w as they come. It neither flushes nor closes w.
func TextTo(w io.Writer) TextLoader { return TextLoader{to: toStream(w)} }

// CRLF ends lines with a carriage return and a line feed.
func (l TextLoader) CRLF() TextLoader {
	l.syntax.crlf = true
	return l
}

// Store sets where the path is. The default is [storage.Local].
func (l TextLoader) Store(s storage.Store) TextLoader {
	l.to.Store = s
	return l
}

// PartitionBy makes the path a folder, with a level of key=value folders for each of these columns.
func (l TextLoader) PartitionBy(columns ...string) TextLoader {
	l.to.PartitionBy = slices.Clone(columns)
	return l
}

// MaxRows makes the path a folder, of files that have at most n rows each.
func (l TextLoader) MaxRows(n int64) TextLoader {
	l.to.MaxRows = n
	return l
}

// MaxBytes makes the path a folder, of files that have up to about n bytes each.
func (l TextLoader) MaxBytes(n int64) TextLoader {
	l.to.MaxBytes = n
	return l
}

// Append adds the rows to those that are there.
func (l TextLoader) Append() TextLoader {
	l.to.Mode = Append
	return l
}

// FailIfExists fails the run, with an fs.ErrExist, if the file exists or the folder has files.
func (l TextLoader) FailIfExists() TextLoader {
	l.to.Mode = FailIfExists
	return l
}

// ReplaceKeys replaces only the key=value folders for which the run has rows. It needs PartitionBy.
func (l TextLoader) ReplaceKeys() TextLoader {
	l.to.Mode = ReplaceKeys
	return l
}

func (l TextLoader) Prepare(ctx context.Context, setup Setup) (Target, error) {
	own := slices.DeleteFunc(setup.Schema.Names(), func(name string) bool { return slices.Contains(l.to.PartitionBy, name) })
	if !setup.Schema.IsOpen() && len(own) != 1 {
		return nil, errNotOneColumn(own)
	}
	return l.to.prepare(ctx, l.syntax, setup)
}

func (l TextLoader) Traits() Traits { return l.to.Traits() }
func (l TextLoader) String() string { return l.to.describe("Text") }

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
