package join

import (
	"context"
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/cast"
	"github.com/rowmill/rowmill/internal/spill"
	"github.com/rowmill/rowmill/internal/stored"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

// A side is the rows of one input, with what only all of them together can show.
type side struct {
	Piles []spill.Pile `json:"piles"`
	// Names are the keys of documents, as they first appear.
	Names []string `json:"names,omitempty"`
	// Entries counts the keys of all its documents.
	Entries int `json:"entries,omitempty"`
	// Families has the kinds of value in each part of the key.
	Families []families `json:"families,omitempty"`
	// Fits means that the sealed side makes one table. A restart with other memory keeps to that.
	Fits bool `json:"fits,omitempty"`

	named map[string]bool
}

var sideFormat = stored.Format[side]{Name: "side of a join", Version: 1}

// decodeSide makes one side of its parts, in order.
func decodeSide(positions ...loader.Position) (all side, err error) {
	for _, position := range positions {
		if position == nil {
			continue
		}
		part, err := sideFormat.Decode(position)
		if err != nil {
			return all, err
		}
		all.add(part)
		all.Fits = part.Fits
	}
	return all, nil
}

func (s *side) add(part side) {
	if s.Piles, s.Entries = append(s.Piles, part.Piles...), s.Entries+part.Entries; s.named == nil {
		s.named = map[string]bool{}
	}
	for _, name := range part.Names {
		if !s.named[name] {
			s.named[name], s.Names = true, append(s.Names, name)
		}
	}
	if len(s.Families) == 0 {
		s.Families = make([]families, len(part.Families))
	}
	for i, found := range part.Families {
		s.Families[i] |= found
	}
}

// maxNulls is how many keys a missing partner has, of documents that each have few of a great many.
// With all of them, the result would grow with rows times keys.
const maxNulls = 1000

// nulls returns the row that stands in for a missing partner: null in each of the side's columns that is wanted.
func (s *side) nulls(schema rows.Schema, wanted rows.ColumnSet) rows.Rows {
	if len(s.Names) > maxNulls && rows.TooSparse(int(sizeOf(s.Piles).rows), len(s.Names), s.Entries) {
		return nullRow(schema, s.Names[:maxNulls], wanted)
	}
	return nullRow(schema, s.Names, wanted)
}

func nullRow(schema rows.Schema, keys []string, wanted rows.ColumnSet) rows.Rows {
	var names []string
	var columns []rows.Column
	for _, field := range schema.Fields() {
		names, columns = append(names, field.Name), append(columns, rows.NullColumn(nil, field.Type, 1))
	}
	for _, name := range keys {
		if schema.Index(name) < 0 {
			names, columns = append(names, name), append(columns, rows.Column{Len: 1})
		}
	}
	return rows.New(nil, 1, names, columns).Keep(wanted.Has)
}

// A writer adds one partition of an input to a pile.
type writer struct {
	*state
	input int
	out   *spill.Writer
	side  side
}

func (w *writer) Encode(chunk rows.Rows, _ *rows.Arena, fail rows.Fail) (loader.Commit, error) {
	chunk = w.admit(w.input, chunk, fail)
	if w.input == right && w.Kind.filters() {
		chunk = w.distinct(chunk)
	}
	var seen side
	if w.inputs[w.input].IsOpen() && chunk.Len() > 0 {
		seen.Names, seen.Entries = chunk.Keys(), chunk.Entries()
	}
	for _, name := range w.key.names[w.input] {
		seen.Families = append(seen.Families, familiesIn(new(chunk.ColumnOrNull(name))))
	}
	kept, err := rows.Concat(chunk)
	return func(ctx context.Context, _ loader.Receipt) error {
		w.side.add(seen)
		return w.out.Append(ctx, &w.side.Piles[0], kept)
	}, err
}

func (w *writer) Checkpoint(context.Context) (loader.Position, error) {
	return sideFormat.Encode(w.side), w.out.Flush()
}

func (w *writer) Finish(ctx context.Context) (loader.Position, error) { return w.Checkpoint(ctx) }

func (w *writer) Close() error { return w.out.Close() }

// admit returns what the join needs of an input's chunk. Every row that can fail does so here,
// where its place is known, and so the same rows fail whatever the memory.
func (s *state) admit(input int, chunk rows.Rows, fail rows.Fail) rows.Rows {
	chunk = chunk.Keep(s.needed[input].Has)
	failed := rows.NewFailures(chunk, fail)
	if input == left {
		s.checkClashes(chunk, failed.Fail)
		s.key.checkComparable(chunk, s.right.Families, failed.Fail)
	}
	if s.Kind.keeps(right) {
		chunk = s.uniteKeys(input, chunk, failed.Fail)
	}
	return failed.Without(chunk)
}

// checkClashes fails the left rows that have a column of the right side.
func (s *state) checkClashes(chunk rows.Rows, fail rows.Fail) {
	fields, added := chunk.Schema().Fields(), s.added
	if !slices.ContainsFunc(fields, func(f entry.Field) bool { return added.Index(f.Name) >= 0 }) {
		return
	}
	shapes := chunk.Shapes()
	for row := range chunk.Len() {
		for _, k := range shapes.Lists[shapes.At(row)] {
			if name := fields[k].Name; added.Index(name) >= 0 && !fail(row, &rows.ValueError{Column: name, Err: s.clash()}) {
				return
			}
		}
	}
}

// uniteKeys gives the keys that may come from either side their common type.
func (s *state) uniteKeys(input int, chunk rows.Rows, fail rows.Fail) rows.Rows {
	for _, field := range s.shared {
		k := chunk.Schema().Index(field.names[input])
		if k < 0 || field.Type.Kind == entry.KindAny || chunk.Column(k).Type.Equal(field.Type) || !s.env.Wanted.Has(field.Name) {
			continue
		}
		chunk = chunk.With(field.names[input], cast.Column(chunk.Arena(), chunk.Column(k), field.Type, func(row int, err error) bool {
			if !s.Kind.keeps(input) { // the row matches nothing, so it is not in the result
				return true
			}
			located := rows.Locate(err, rows.Place{})
			located.Column, located.Err = field.Name, fmt.Errorf("the key that both sides share is %s: %w", field.Type, located.Err)
			return fail(row, located)
		}))
	}
	return chunk
}

// distinct keeps one right row for each key that can match.
func (s *state) distinct(chunk rows.Rows) rows.Rows {
	_, ids := newIndex(chunk.Arena(), s.key.of(right, chunk))
	firsts, last := rows.NewBitmap(chunk.Arena(), len(ids), false), int32(unmatched)
	for row, id := range ids {
		if id > last {
			last = id
			firsts.Set(row)
		}
	}
	return chunk.Filter(firsts)
}
