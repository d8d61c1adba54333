package groupby

import (
	"context"
	"slices"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/spill"
	"github.com/rowmill/rowmill/internal/stored"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

// A position lists what a writer has added since its last one, which is stored with the rest.
// So positions do not grow as they go on.
type position struct {
	Next    int64              `json:"next"` // ordinal
	Buckets map[int]spill.Pile `json:"buckets,omitempty"`
	Earlier spill.Pile         `json:"earlier,omitzero"`
	outcome
}

// An outcome is what the results are read from.
type outcome struct {
	Runs []spill.Pile `json:"runs,omitempty"`
	Rows []spill.Pile `json:"rows,omitempty"` // the whole input, if it is stored
}

var (
	positionFormat = stored.Format[position]{Name: "position of a grouping", Version: 1}
	outcomeFormat  = stored.Format[outcome]{Name: "list of grouped runs", Version: 1}
)

func hasRows(p spill.Pile) bool { return p.Rows > 0 }

func (w *writer) save(ctx context.Context, runs []spill.Pile) (loader.Position, error) {
	p := position{Next: w.next, Buckets: map[int]spill.Pile{}, outcome: outcome{runs, []spill.Pile{w.rows}}}
	for k, bucket := range w.buckets {
		if hasRows(bucket) {
			p.Buckets[k] = bucket
		}
	}
	if w.saved != nil {
		earlier := rows.ColumnOf(nil, []entry.Value{entry.Bytes("", w.saved).Value})
		if err := w.out.Append(ctx, &p.Earlier, rows.New(nil, 1, []string{"position"}, []rows.Column{earlier})); err != nil {
			return nil, err
		}
	}
	clear(w.buckets)
	w.saved, w.rows = positionFormat.Encode(p), spill.Pile{}
	return w.saved, w.out.Flush()
}

// history returns a position and all those before it, from the first.
func (s *state) history(ctx context.Context, last loader.Position) (all []position, err error) {
	for {
		p, err := positionFormat.Decode(last)
		if all = append(all, p); err != nil || !hasRows(p.Earlier) {
			slices.Reverse(all)
			return all, err
		}
		earlier, err := s.space.Read(p.Earlier).Next(ctx)
		if err != nil {
			return nil, err
		}
		last = earlier.Column(0).Bytes(0)
	}
}
