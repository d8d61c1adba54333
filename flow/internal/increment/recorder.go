package increment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/internal/barrier"
	"github.com/rowmill/rowmill/internal/stored"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

// recorder is the [plan.Cursor]. It sees the known rows too, seals the next position, and publishes that.
type recorder struct{ *window }

func (r recorder) String() string { return Call{r.Cursor}.String() }

func (recorder) Traits() loader.Traits { return loader.Traits{Staged: true, Borrows: true} }

func (r recorder) Column() string { return r.Cursor.Column }

func (r recorder) Started() bool { return r.last.Moved || r.last.Floor != none }

func (r recorder) Since(in rows.Schema) []rows.Condition {
	t, err := in.Type(r.Column())
	if err != nil || r.tracked() || r.last.Floor == none {
		return nil
	}
	bound, err := expr.Col(r.Column()).Ge(r.last.Floor.bound(r.last.Unit, t.Kind)).Bind(in)
	if err != nil {
		return nil
	}
	return bound.Conditions()
}

func (r recorder) Narrow() {
	r.bound = r.Since(r.head.Schema)
	r.head.Where = append(r.head.Where, r.bound...)
}

func (r recorder) Bind(in rows.Schema) (barrier.Input, error) {
	need := barrier.Input{Reads: append([]string{r.Column()}, r.Key...), Passes: r.passes}
	for _, name := range need.Reads {
		if _, err := in.Type(name); err != nil {
			return need, err
		}
	}
	if t, _ := in.Type(r.Column()); !isCursorKind(t.Kind) {
		return need, fmt.Errorf("column %q is of type %s: %w", r.Column(), t, errNoCursor)
	}
	return need, nil
}

func (r recorder) Prepare(context.Context, loader.Setup) (loader.Target, error) { return r, nil }

// Open is for a partition's start, since a writer that is no checkpointer is never resumed.
func (r recorder) Open(_ context.Context, partition int, _ loader.Position) (loader.Writer, error) {
	if partition == 0 {
		r.tally = newTally()
	}
	return &writer{window: r.window, seen: r.nothing(), audits: !r.IgnoreLate && !r.tracked()}, nil
}

// A sighting is what a run has seen of the overlap.
type sighting struct {
	Units []unit  `json:"units"`
	High  ordinal `json:"high"`
	Floor ordinal `json:"floor"`
	Marks marks   `json:"marks"`
	// Forgotten is the highest ordinal of a mark for which there was no room.
	Forgotten ordinal `json:"forgotten"`
	// Read counts the rows from the last run's floor on, and Below those under it from the cut on, if the run audits.
	Read  census `json:"read,omitempty"`
	Below census `json:"below,omitempty"`
}

var sightingFormat = stored.Format[sighting]{Name: "rows of a cursor's overlap", Version: 1}

func (w *window) nothing() sighting {
	return sighting{High: none, Floor: max(w.last.Floor, w.Next.Floor), Forgotten: none}
}

func (s *sighting) add(t sighting) {
	s.High, s.Floor, s.Forgotten = max(s.High, t.High), max(s.Floor, t.Floor), max(s.Forgotten, t.Forgotten)
	s.Marks = append(s.Marks, t.Marks...)
	s.Read.add(t.Read)
	s.Below.add(t.Below)
	for _, u := range t.Units {
		s.count(u)
	}
}

func (s *sighting) count(u unit) {
	if u != "" && !slices.Contains(s.Units, u) {
		s.Units = append(s.Units, u)
	}
}

// trim sorts the marks, and keeps at most n of those from the floor on.
func (s *sighting) trim(n int) {
	s.Marks = slices.DeleteFunc(s.Marks, func(m mark) bool { return m.at < s.Floor })
	slices.SortFunc(s.Marks, mark.compare)
	if over := len(s.Marks) - n; over > 0 {
		s.Forgotten, s.Marks = max(s.Forgotten, s.Marks[over-1].at), slices.Delete(s.Marks, 0, over)
	}
}

func (r recorder) Seal(_ context.Context, finished []loader.Position) (_ loader.Position, err error) {
	all := r.nothing()
	for _, position := range finished {
		seen, err := sightingFormat.Decode(position)
		if err != nil {
			return nil, err
		}
		all.add(seen)
		all.trim(r.Remember)
	}
	next := r.Next
	if next.Columns = r.last.Columns; len(all.Marks) > 0 {
		next.Columns = columnsOf(r.head.Schema)
	}
	next.Unit = cmp.Or(append(all.Units, next.Unit, r.last.Unit)...)
	if next.Account, err = r.audit(all, next.Unit); err != nil {
		return nil, err
	}
	earlier := r.last.Marks
	if !r.tracked() { // every row with a null cursor that is still there has been seen again
		earlier = earlier[:len(earlier)-len(earlier.from(null))]
	}
	all.Marks = all.Marks.union(earlier)
	all.trim(r.Remember)
	switch {
	case len(all.Units) > 1:
		return nil, errors.New("the column holds both numbers and times")
	case all.Forgotten == null && !r.tracked():
		return nil, fmt.Errorf("more than %d rows have a null cursor: raise the cursor's Remember, or give them values", r.Remember)
	case all.Forgotten >= all.Floor && all.Forgotten != none && !r.tracked():
		return nil, fmt.Errorf("more than %d rows lie within the overlap: raise the cursor's Remember, or shorten the overlap", r.Remember)
	}
	next.Key, next.Moved = r.Key, true
	next.High, next.Floor, next.Marks = max(all.High, next.High, r.last.High), all.Floor, all.Marks
	return positionFormat.Encode(next), nil
}

func (r recorder) Publish(ctx context.Context, sealed loader.Position) error {
	next, err := positionFormat.Decode(sealed)
	if err != nil {
		return err
	}
	return r.save(ctx, next)
}

func (recorder) Close(context.Context, bool) error { return nil }
