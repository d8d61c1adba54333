package extractor

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/csvread"
	"github.com/rowmill/rowmill/internal/utf8check"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

// A TextExtractor reads each line, empty ones included, as a row with the one column "text".
type TextExtractor struct {
	like CSVExtractor // whose options for the input these are
}

// Text reads the files that path names, which may be a glob or a folder.
func Text(path string) TextExtractor { return TextExtractor{CSV(path)} }

// TextFrom reads lines from r.
func TextFrom(r io.Reader) TextExtractor { return TextExtractor{CSVFrom(r)} }

// Store is like [CSVExtractor.Store].
func (e TextExtractor) Store(s storage.Store) TextExtractor { return TextExtractor{e.like.Store(s)} }

// FileColumn is like [CSVExtractor.FileColumn].
func (e TextExtractor) FileColumn(name string) TextExtractor {
	return TextExtractor{e.like.FileColumn(name)}
}

// Encoding is like [CSVExtractor.Encoding].
func (e TextExtractor) Encoding(name string) TextExtractor {
	return TextExtractor{e.like.Encoding(name)}
}

// MaxRecordSize sets the most bytes that one line may take. The default is 32 MiB, and the most 256 MiB.
func (e TextExtractor) MaxRecordSize(n int) TextExtractor {
	return TextExtractor{e.like.MaxRecordSize(n)}
}

func (e TextExtractor) String() string { return fmt.Sprintf("Text(%s)", e.like.input) }

var textSchema = rows.NewSchema(entry.Field{Name: "text", Type: entry.StringType})

// Open implements [Extractor].
func (e TextExtractor) Open(ctx context.Context, saved []byte) (Source, error) {
	if e.like.err != nil {
		return nil, e.like.err
	}
	in := e.like.input
	in.maxRecord, in.Prose = cmp.Or(in.maxRecord, defaultMaxCSVRecord), true
	f, err := in.opened(in.Reopen(ctx, saved))
	if err != nil {
		return nil, err
	}
	return textSource{f}, nil
}

type textSource struct{ *files }

func (s textSource) ownSchema() rows.Schema { return textSchema }
func (s textSource) Schema() rows.Schema    { return s.set.Schema(textSchema) }

func (s textSource) State() ([]byte, error) { return s.set.State() }

func (s textSource) Scan(_ context.Context, scan Scan) (Cutter, error) {
	s.lastPass()
	return s.scan(s, scan)
}

func (s textSource) Split(ctx context.Context, n int) ([][]byte, error) { return s.split(ctx, s, n) }

func (textSource) start(int) mark { return mark{Line: 1} }

func (textSource) frame(b block, _ rows.ColumnSet, memory Memory) (frame, error) {
	f := wholeLines(b.data, b.eof)
	if b.data, f.records = b.data[:f.size], f.lines; f.size > 0 {
		f.decode = func() (Decoded, error) {
			return decodeText(splitLines(b, f.lines, 0, memory.Chunks), memory.Chunks), nil
		}
	}
	return f, nil
}

func decodeText(l *lines, a *rows.Arena) (d Decoded) {
	c := rows.Column{Type: entry.StringType, Data: rows.Alloc[byte](a, len(l.data))[:0], Offsets: append(rows.Alloc[int32](a, len(l.found)+1)[:0], 0)}
	good, valid := rows.Alloc[int32](a, len(l.found))[:0], utf8check.Valid(l.data)
	for i := range l.found {
		if text := l.at(i); valid || utf8.Valid(text) {
			c.Data = append(c.Data, text...)
			c.Offsets, good = append(c.Offsets, int32(len(c.Data))), append(good, int32(i))
		} else {
			d.Failures = append(d.Failures, Failure{i, &rows.ValueError{Place: l.Place(i), Text: string(text), Err: csvread.ErrEncoding}})
		}
	}
	if c.Len = len(good); c.Len > 0 {
		d.Chunks = []rows.Rows{rows.New(a, c.Len, textSchema.Names(), []rows.Column{c}).WithRecords(l, good)}
	}
	return d
}
