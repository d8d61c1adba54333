package increment

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow/internal/run"
	"github.com/rowmill/rowmill/rows"
)

// An account is what is known of the rows below a position's floor, by which a later run notices new ones.
type account struct {
	Rows census `json:"rows,omitempty"`
	// Unread is how many records were rejected before their cursor was seen, and so may be missing from Rows.
	Unread int64 `json:"unread,omitempty"`
	// Checked is when they were last compared with the source, and Stamp is the source's for that.
	Checked time.Time `json:"checked"`
	Stamp   []byte    `json:"stamp,omitempty"`
}

// A count is what a source has said of the rows that a run did not read.
type count struct {
	// checked means that old has all such rows below the last floor.
	checked bool
	old     census
	passing census // a tracker's rows between the last floor and the next
	unread  int64
	stamp   []byte
}

// countedPerMinute bounds what the check costs a sync that runs often on a large source.
const countedPerMinute = 1_000_000

// due reports whether this run is to count the old rows.
func (w *window) due() bool {
	last := w.last.Account
	return last == nil || float64(last.Rows.total()) <= countedPerMinute*(1+w.Now.Sub(last.Checked).Abs().Minutes())
}

// filters returns the conditions that the source was given, less the cursor's own.
func (w *window) filters() []rows.Condition { return w.head.Where[:len(w.head.Where)-len(w.bound)] }

// cut returns the ordinal below which the run's own rows are not all there are.
func (w *window) cut() ordinal {
	if w.bound == nil {
		return none
	}
	t, _ := w.head.Schema.Type(w.Column)
	at, _, _ := ordinalOf(w.last.Floor.bound(w.last.Unit, t.Kind))
	return at
}

// Count implements [plan.Cursor].
func (r recorder) Count(ctx context.Context, source extractor.Source, unread int64) (err error) {
	r.counted = &count{checked: true, unread: unread}
	switch {
	case r.IgnoreLate:
		r.counted = nil
	case r.tracked():
		if err = r.countTracked(ctx, source); errors.Is(err, errors.ErrUnsupported) {
			r.counted, err = nil, nil
		}
	case r.bound == nil:
	case !r.due():
		r.counted.checked = false
	default:
		if _, err = r.ask(ctx, source, &r.counted.old, extractor.Census{To: r.cut().value(r.last.Unit)}); errors.Is(err, errors.ErrUnsupported) {
			r.counted.old, err = r.readOld(ctx)
		}
	}
	return err
}

func (w *window) ask(ctx context.Context, source extractor.Source, into *census, c extractor.Census) (extractor.Counted, error) {
	counter, ok := source.(extractor.Counter)
	if !ok {
		return extractor.Counted{}, errors.ErrUnsupported
	}
	c.Column, c.Where = w.Column, w.filters()
	counted, err := counter.Count(ctx, c)
	if err != nil {
		return counted, fmt.Errorf("count the rows below the overlap: %w", err)
	}
	for bucket, n := range counted.Rows {
		into.put(bucket, n)
	}
	return counted, nil
}

func (w *window) countTracked(ctx context.Context, source extractor.Source) error {
	c, last, next := w.counted, w.last.bookmark().Floor, w.Next.bookmark().Floor
	if next.IsNull() {
		return nil
	}
	passing, err := w.ask(ctx, source, &c.passing, extractor.Census{From: last, To: next})
	if c.stamp, c.checked = passing.Stamp, w.due(); err != nil || last.IsNull() || !c.checked {
		return err
	}
	below := extractor.Census{To: last}
	if w.last.Account != nil && w.key() == nil { // or a row that has changed is not new
		below.Stamp = w.last.Account.Stamp
	}
	old, err := w.ask(ctx, source, &c.old, below)
	if err == nil && !old.Written.IsNull() {
		return w.tooLate(fmt.Sprintf("rows that were added or changed (the lowest at %s)", old.Written), "; if only added rows count, the cursor needs a Key")
	}
	return err
}

// readOld counts the rows below the cut by reading their cursors.
func (w *window) readOld(ctx context.Context) (old census, err error) {
	below, cut := rows.Condition{Column: w.Column, Test: rows.Below, Values: w.bound[0].Values}, w.cut()
	scan := extractor.Scan{Columns: rows.Only(w.Column), Where: append(slices.Clip(w.filters()), below)}
	for _, survey := range []bool{false, true} {
		old = nil
		err = run.Probe(ctx, w.source, scan, survey, func(d extractor.Decoded, fault error) (bool, error) {
			for _, chunk := range d.Chunks {
				column := chunk.ColumnOrNull(w.Column)
				for i := range chunk.Len() {
					if at, u, err := w.ordinalAt(&column, i); err == nil && at < cut {
						old.count(at, u, 1)
					}
				}
			}
			return true, fault
		})
		if !errors.Is(err, extractor.ErrMisfit) {
			break
		}
	}
	return old, err
}

// audit fails if rows have come below the floor, and else returns the next position's account.
// The sighting's marks must be this run's alone.
func (w *window) audit(all sighting, u unit) (*account, error) {
	c, last := w.counted, w.last.Account
	switch {
	case c == nil:
		return nil, nil
	case c.checked && c.old == nil && all.Below == nil && all.Read == nil && !w.tracked() && last != nil: // a source that is empty for once
		return last, nil
	}
	next := &account{Unread: c.unread, Checked: w.Now, Stamp: c.stamp}
	if c.checked {
		next.Rows.add(c.old)
		next.Rows.add(all.Below)
	} else {
		next.Rows.add(last.Rows)
		next.Unread, next.Checked, next.Stamp = last.Unread+c.unread, last.Checked, last.Stamp
	}
	if last != nil {
		late := next.Rows.beyond(last.Rows)
		if c.old != nil { // the source counts records that a run cannot read
			late -= last.Unread
		}
		if late > 0 {
			return nil, w.tooLate(fmt.Sprintf("new rows (at least %d)", late), "")
		}
	}
	next.Rows.add(c.passing)
	if !w.tracked() {
		next.Rows.add(all.Read)
		for _, m := range all.Marks {
			next.Rows.count(m.at, u, -1)
		}
	}
	return next, nil
}

func (w *window) tooLate(which, hint string) error {
	return fmt.Errorf("%s have %q below %s, where the overlap begins, and would never be delivered: "+
		"ResetTo a value below them; or Backfill them, and run once with the cursor's IgnoreLate%s", which, w.Column, w.last.bookmark().Floor, hint)
}
