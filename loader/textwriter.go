package loader

import (
	"context"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/rowmill/rowmill/internal/variants"
	"github.com/rowmill/rowmill/rows"
)

// A layout says what is where in the text that one writer has written.
type layout struct {
	// Start is where the first row starts, after the head.
	Start int64 `json:"start"`
	// Spans follow one another from Start. A new one begins when the columns grow.
	Spans []span `json:"spans"`
}

// A span is rows that were written under the first Width columns, and end at byte End.
type span struct {
	Width int   `json:"width"`
	End   int64 `json:"end"`
}

// A textWriter writes one partition as a whole text, with head and tail.
// The head names only the columns of the first span.
type textWriter struct {
	syntax  syntax
	out     io.Writer
	open    bool
	columns atomic.Pointer[rows.Schema] // of the rows committed so far
	layout  layout
	failure error // of a write, some of which may be out already, so that none can follow
}

func newTextWriter(s syntax, schema rows.Schema, out io.Writer) *textWriter {
	w := &textWriter{syntax: s, out: out, open: schema.IsOpen()}
	w.columns.Store(new(firstColumns(s, schema)))
	return w
}

// firstColumns returns the columns that are known before any row is.
func firstColumns(s syntax, schema rows.Schema) (columns rows.Schema) {
	if isTabular(s) && !schema.IsOpen() {
		return extend(columns, schema.Names())
	}
	return columns
}

// Encode guesses that no chunk before this one, and not yet committed, brings other new keys.
// Where one does, the commit encodes again.
func (w *textWriter) Encode(chunk rows.Rows, scratch *rows.Arena, fail rows.Fail) (Commit, error) {
	known := *w.columns.Load()
	var keys []string
	if isTabular(w.syntax) {
		keys = chunk.Keys()
	}
	guess := extend(known, keys)
	switch {
	case !isTabular(w.syntax) || w.open:
	case guess.Len() > known.Len():
		return nil, fmt.Errorf("the rows have a column %q that their schema lacks", guess.Fields()[known.Len()].Name)
	case known.Len() == 0:
		return nil, variants.ErrNoColumns
	}
	text, n := w.syntax.encode(chunk, guess, scratch, fail)
	return func(_ context.Context, receipt Receipt) error {
		columns := extend(*w.columns.Load(), keys)
		if !columns.Equal(guess) {
			text, n = w.syntax.encode(chunk, columns, nil, fail)
		}
		w.columns.Store(&columns)
		if w.failure == nil {
			w.failure = w.write(text, columns)
		}
		if w.failure != nil {
			return w.failure
		}
		receipt.Written(n)
		return nil
	}, nil
}

func (w *textWriter) write(text []byte, columns rows.Schema) error {
	if len(text) == 0 {
		return nil
	}
	l := &w.layout
	if len(l.Spans) == 0 {
		f := w.syntax.frame(columns)
		if err := writeString(w.out, f.head); err != nil {
			return err
		}
		text, l.Start = text[len(f.joint):], int64(len(f.head))
		l.Spans = []span{{columns.Len(), l.Start}}
	}
	if last := l.Spans[len(l.Spans)-1]; last.Width != columns.Len() {
		l.Spans = append(l.Spans, span{columns.Len(), last.End})
	}
	l.Spans[len(l.Spans)-1].End += int64(len(text))
	_, err := w.out.Write(text)
	return err
}

// finish writes the tail, and the head too if there was no row.
func (w *textWriter) finish() error {
	f := w.syntax.frame(*w.columns.Load())
	if len(w.layout.Spans) == 0 {
		return writeString(w.out, f.head+f.tail)
	}
	return writeString(w.out, f.tail)
}

func writeString(w io.Writer, s string) error {
	if s == "" {
		return nil
	}
	_, err := io.WriteString(w, s)
	return err
}
