package loader

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/rowmill/rowmill/internal/stored"
	"github.com/rowmill/rowmill/internal/variants"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

// A part is what one partition has staged.
type part struct {
	Syntax  string          `json:"syntax"`
	Content storage.Content `json:"content"`
	Columns []string        `json:"columns"`
	layout
}

var (
	partPosition = stored.Format[part]{Name: "position of a file loader", Version: 1}
	sealedParts  = stored.Format[[]part]{Name: "sealed stream", Version: 1}
)

// stagedText is the part of a target that stages each partition's text, and can unite them.
type stagedText struct {
	syntax  syntax
	schema  rows.Schema
	staging *storage.Staging
}

func (t stagedText) Open(ctx context.Context, _ int, from Position) (Writer, error) {
	var earlier part
	var err error
	if from != nil {
		if earlier, err = t.part(from); err != nil {
			return nil, err
		}
	}
	appender, err := t.staging.Append(ctx, earlier.Content)
	if err != nil {
		return nil, err
	}
	w := stagedWriter{newTextWriter(t.syntax, t.schema, appender), appender}
	w.layout = earlier.layout
	w.columns.Store(new(extend(*w.columns.Load(), earlier.Columns)))
	return w, nil
}

func (t stagedText) Close(ctx context.Context, keepStaged bool) error {
	return t.staging.Close(ctx, keepStaged)
}

// part reads a position, and refuses one whose text would not match this run's.
func (t stagedText) part(position Position) (part, error) {
	p, err := partPosition.Decode(position)
	if err != nil {
		return p, err
	}
	if p.Syntax != t.syntax.String() {
		return p, fmt.Errorf("an earlier run wrote %s, and this one would go on in %s", p.Syntax, t.syntax)
	}
	if isTabular(t.syntax) && !t.schema.IsOpen() && !slices.Equal(p.Columns, t.schema.Names()) {
		return p, fmt.Errorf("an earlier run wrote the columns %q, and this one has %q", p.Columns, t.schema.Names())
	}
	return p, nil
}

func (t stagedText) parts(finished []Position) ([]part, error) {
	parts := make([]part, len(finished))
	hasRows := false
	for i, position := range finished {
		var err error
		if parts[i], err = t.part(position); err != nil {
			return nil, err
		}
		hasRows = hasRows || len(parts[i].Spans) > 0
	}
	if isTabular(t.syntax) && hasRows && t.columns(parts).Len() == 0 {
		return nil, variants.ErrNoColumns
	}
	return parts, nil
}

func (t stagedText) columns(parts []part) rows.Schema {
	columns := firstColumns(t.syntax, t.schema)
	for _, p := range parts {
		columns = extend(columns, p.Columns)
	}
	return columns
}

// unite writes the rows of all parts in one frame, under all their columns.
func (t stagedText) unite(ctx context.Context, w io.Writer, parts []part) error {
	columns := t.columns(parts)
	f, joint := t.syntax.frame(columns), ""
	if err := writeString(w, f.head); err != nil {
		return err
	}
	for _, p := range parts {
		if len(p.Spans) == 0 {
			continue
		}
		if err := writeString(w, joint); err != nil {
			return err
		}
		if err := t.copyRows(ctx, w, p, columns); err != nil {
			return err
		}
		joint = f.joint
	}
	return writeString(w, f.tail)
}

func (t stagedText) copyRows(ctx context.Context, w io.Writer, p part, columns rows.Schema) error {
	places := make([]int, len(p.Columns))
	for i, name := range p.Columns {
		places[i] = columns.Index(name)
	}
	from := p.Start
	for _, s := range p.Spans {
		err := copyRearranged(w, t.syntax, places[:s.Width], columns.Len(), func(w io.Writer) error {
			return t.staging.Copy(ctx, w, p.Content, from, s.End)
		})
		if err != nil {
			return err
		}
		from = s.End
	}
	return nil
}

// copyRearranged passes on the rows that write writes, with column i at places[i] among width.
func copyRearranged(w io.Writer, s syntax, places []int, width int, write func(io.Writer) error) error {
	if len(places) == width && slices.IsSorted(places) {
		return write(w)
	}
	buffered := bufio.NewWriterSize(w, 256<<10)
	if err := write(s.(tabular).rearrange(buffered, places, width)); err != nil {
		return err
	}
	return buffered.Flush()
}

type stagedWriter struct {
	*textWriter
	appender *storage.Appender
}

func (w stagedWriter) Checkpoint(context.Context) (Position, error) {
	return w.position(w.appender.Checkpoint())
}

func (w stagedWriter) Finish(context.Context) (Position, error) {
	if err := w.finish(); err != nil {
		return nil, err
	}
	return w.position(w.appender.Finish())
}

func (w stagedWriter) position(content storage.Content, err error) (Position, error) {
	if err != nil {
		return nil, err
	}
	return partPosition.Encode(part{w.syntax.String(), content, w.columns.Load().Names(), w.layout}), nil
}

func (w stagedWriter) Close() error { return w.appender.Close() }
