package run

import (
	"context"
	"strings"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/errs"
	"github.com/rowmill/rowmill/rows"
)

var rejectsSchema = rows.NewSchema(
	entry.Field{Name: "source", Type: entry.StringType},
	entry.Field{Name: "line", Type: entry.Int64Type},
	entry.Field{Name: "key", Type: entry.StringType},
	entry.Field{Name: "stage", Type: entry.StringType},
	entry.Field{Name: "column", Type: entry.StringType},
	entry.Field{Name: "value", Type: entry.StringType},
	entry.Field{Name: "cause", Type: entry.StringType},
	entry.Field{Name: "raw", Type: entry.StringType},
	entry.Field{Name: "raw_bytes", Type: entry.BytesType},
)

func (p *pipeline) rejectRow(r reject) rows.Row {
	text := func(name, s string) entry.Entry {
		if s == "" {
			return entry.Null(name)
		}
		return entry.String(name, strings.ToValidUTF8(s, "\uFFFD"))
	}
	e := r.err
	line, raw, exact := entry.Null("line"), text("raw", e.Raw), entry.Null("raw_bytes")
	if e.Line > 0 {
		line = entry.Int("line", e.Line)
	}
	if raw.Text() != e.Raw {
		exact = entry.Bytes("raw_bytes", []byte(e.Raw))
	}
	return rows.NewRow(text("source", e.Source), line, text("key", e.Key), text("stage", p.stations[r.station].String()),
		text("column", e.Column), text("value", e.Text), text("cause", e.Err.Error()), raw, exact)
}

// rejectPlaces gives each reject a place of its own, for a loader that makes ids of places.
type rejectPlaces []rows.Place

func (p rejectPlaces) Place(record int) rows.Place { return p[record] }

// writeRejects hands the rows skipped so far to their loader.
func (p *pipeline) writeRejects(ctx context.Context) error {
	p.mu.Lock()
	refused := p.refused
	p.refused = nil
	p.mu.Unlock()
	if len(refused) == 0 {
		return nil
	}
	list, places := make([]rows.Row, len(refused)), make(rejectPlaces, len(refused))
	for i, r := range refused {
		list[i], places[i] = p.rejectRow(r), r.err.Place
		places[i].Key += " " + p.stations[r.station].String()
	}
	return p.rejectsStage().Blame(p.load(ctx, list, places))
}

func (p *pipeline) load(ctx context.Context, list []rows.Row, places rejectPlaces) error {
	chunk, err := rows.Of(list...)
	if err != nil {
		return err
	}
	var failure error
	commit, err := p.writers[len(p.stations)].Encode(chunk.WithOrigin(places, 0), nil, func(_ int, err error) bool {
		failure = err
		return false
	})
	if err := errs.Also(err, failure); err != nil {
		return err
	}
	return p.retryTransient(ctx, func() error { return commit(ctx, strictReceipt{}) })
}

// A strictReceipt fails the run on any refusal: a reject has nowhere else to go.
type strictReceipt struct{}

func (strictReceipt) Written(int) {}

func (strictReceipt) Refused(_ int, err error) error { return err }
