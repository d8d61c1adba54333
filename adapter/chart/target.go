package chart

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/rowmill/rowmill/internal/stored"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

// A target stages each partition's points, and draws them all when it is sealed.
type target struct {
	chart   Loader
	staging *storage.Staging
	schema  rows.Schema
}

// A part is what one partition has staged.
type part struct {
	Content storage.Content `json:"content"`
	Keys    []string        `json:"keys"` // of the chart's columns, that some row has
}

var partFormat = stored.Format[part]{Name: "position of a chart", Version: 1}

func (t target) Open(ctx context.Context, _ int, from loader.Position) (_ loader.Writer, err error) {
	var earlier part
	if from != nil {
		if earlier, err = partFormat.Decode(from); err != nil {
			return nil, err
		}
	}
	appender, err := t.staging.Append(ctx, earlier.Content)
	if err != nil {
		return nil, err
	}
	return &writer{t.chart, appender, earlier.Keys}, nil
}

func (t target) Seal(ctx context.Context, finished []loader.Position) (_ storage.File, err error) {
	parts := make([]part, len(finished))
	var keys []string
	for i, position := range finished {
		if parts[i], err = partFormat.Decode(position); err != nil {
			return storage.File{}, err
		}
		keys = append(keys, parts[i].Keys...)
	}
	xType, _ := t.schema.Type(t.chart.x)
	d := &data{zone: cmp.Or(xType.Location(), time.UTC)}
	d.scan = func(visit func(*point) error) error { return t.scan(ctx, parts, visit) }
	if err := d.survey(); err != nil {
		return storage.File{}, err
	}
	for _, name := range t.chart.columns() {
		if t.schema.IsOpen() && d.drawn+d.undrawn > 0 && !slices.Contains(keys, name) {
			return storage.File{}, fmt.Errorf("no row has a column %q", name)
		}
	}
	picture, err := t.chart.compose(d)
	if err != nil {
		return storage.File{}, err
	}
	return t.staging.Compose(ctx, picture.write)
}

func (t target) scan(ctx context.Context, parts []part, visit func(*point) error) error {
	d := &decoder{visit: visit}
	for _, p := range parts {
		if err := t.staging.Copy(ctx, d, p.Content, 0, p.Content.Size()); err != nil {
			return err
		}
		if len(d.pending) > 0 {
			return fmt.Errorf("the staged points: %w", io.ErrUnexpectedEOF)
		}
	}
	return nil
}

type writer struct {
	chart    Loader
	appender *storage.Appender
	keys     []string // of the chart's columns
}

func (w *writer) Encode(chunk rows.Rows, scratch *rows.Arena, fail rows.Fail) (loader.Commit, error) {
	points, written := w.chart.encode(chunk, scratch, fail)
	keys, wanted := chunk.Keys(), w.chart.columns()
	return func(_ context.Context, receipt loader.Receipt) error {
		for _, key := range keys {
			if slices.Contains(wanted, key) && !slices.Contains(w.keys, key) {
				w.keys = append(w.keys, strings.Clone(key))
			}
		}
		_, err := w.appender.Write(points)
		if err == nil {
			receipt.Written(written)
		}
		return err
	}, nil
}

func (w *writer) Checkpoint(context.Context) (loader.Position, error) {
	return w.position(w.appender.Checkpoint())
}

func (w *writer) Finish(context.Context) (loader.Position, error) {
	return w.position(w.appender.Finish())
}

func (w *writer) position(content storage.Content, err error) (loader.Position, error) {
	if err != nil {
		return nil, err
	}
	return partFormat.Encode(part{content, w.keys}), nil
}

func (w *writer) Close() error { return w.appender.Close() }
