// Package increment runs flows that deliver only the rows that are new since their last run.
//
// A [Cursor] is an instance of its own in the repository, whose lease keeps runs apart. A run is a
// job beside it, in which two stages follow the source: a recorder, which notes the rows of the
// overlap and is the last target to publish, and a filter, which drops those that are known.
package increment

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/internal/errs"
	"github.com/rowmill/rowmill/internal/stored"
	"github.com/rowmill/rowmill/rows"
)

// A Cursor describes a sync.
type Cursor struct {
	extractor.Cursor
	Repository batch.Repository
	Name       string
	Key        []string // or nil for all columns
	Remember   int
	IgnoreLate bool
}

// A position says which rows have been delivered: those below Floor, and those that Marks or Source cover.
type position struct {
	Column string   `json:"column"`
	Key    []string `json:"key,omitempty"`
	Unit   unit     `json:"unit,omitempty"`
	High   ordinal  `json:"high"`
	Floor  ordinal  `json:"floor"`
	Marks  marks    `json:"marks,omitempty"`
	// Columns are those that the marks were made of, if the source lists them.
	Columns []column `json:"columns,omitempty"`
	// Account is nil if nothing is known of the rows below Floor.
	Account *account `json:"account,omitempty"`
	// Source and Serial are those of a tracker's bookmark.
	Source []byte `json:"source,omitempty"`
	Serial bool   `json:"serial,omitempty"`
	// Moved means that a run has published since the cursor was made or set.
	Moved bool `json:"moved,omitempty"`
}

var positionFormat = stored.Format[position]{Name: "cursor of an incremental flow", Version: 1}

const instanceKey = "cursor"

func (p position) bookmark() extractor.Bookmark {
	return extractor.Bookmark{High: p.High.value(p.Unit), Floor: p.Floor.value(p.Unit), Serial: p.Serial, State: p.Source}
}

func (c Cursor) start() position { return position{Column: c.Column, High: none, Floor: none} }

func (c Cursor) keeper() string { return "cursor " + c.Name }

// JobName names the job whose one instance is the latest run.
func (c Cursor) JobName() string { return "sync " + c.Name }

func (c Cursor) blame(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cursor %q: %w", c.Name, err)
}

func (c Cursor) check() error {
	switch {
	case c.Repository == nil || c.Name == "" || c.Column == "":
		return errors.New("it needs a repository, a name and a column")
	case c.Overlap < 0 || c.OverlapBy < 0 || c.Remember < 1:
		return errors.New("the overlap must not be negative, and Remember must be at least 1")
	}
	return nil
}

// load returns the stored position, and the revision of its record.
func (c Cursor) load(ctx context.Context) (position, int64, error) {
	if err := c.check(); err != nil {
		return position{}, 0, err
	}
	instances, err := c.Repository.Instances(ctx, c.keeper())
	i := slices.IndexFunc(instances, func(in batch.Instance) bool { return in.Key == instanceKey })
	if err != nil || i < 0 {
		return c.start(), 0, err
	}
	records, err := c.Repository.Load(ctx, batch.Query{Instance: instances[i].ID})
	if err != nil || len(records) == 0 {
		return c.start(), 0, err
	}
	p, err := positionFormat.Decode(records[0].Context.Bytes(instanceKey))
	return p, records[0].Revision, err
}

// A saver stores a cursor's position, for as long as its lease lasts.
type saver func(ctx context.Context, p position) error

// hold calls fn while no other process can use the cursor.
func (c Cursor) hold(ctx context.Context, fn func(context.Context, saver) error) (err error) {
	if err := c.check(); err != nil {
		return c.blame(err)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	lease, err := c.Repository.Acquire(ctx, c.keeper(), instanceKey, cancel)
	if err != nil {
		return c.blame(err)
	}
	defer func() { err = errs.Also(err, c.blame(c.Repository.Release(context.WithoutCancel(ctx), lease))) }()
	return fn(ctx, func(ctx context.Context, p position) error {
		_, revision, err := c.load(ctx)
		if err != nil && revision == 0 { // a damaged position can still be reset
			return err
		}
		// It is never Completed, so that batch.Prune leaves it.
		record := batch.Record{Start: 1, Execution: 1, Round: 1, Revision: revision + 1, Status: batch.Stopped, Started: time.Now(), Ended: time.Now()}
		record.Context.SetBytes(instanceKey, positionFormat.Encode(p))
		_, err = c.Repository.Save(ctx, lease, record)
		return err
	})
}

// Value returns the highest cursor that has been delivered, or null.
func (c Cursor) Value(ctx context.Context) (entry.Value, error) {
	p, _, err := c.load(ctx)
	return p.High.value(p.Unit), c.blame(err)
}

// Set makes the next run deliver the rows from a value on, or all for nil.
func (c Cursor) Set(ctx context.Context, from any) error {
	p := c.start()
	v, err := rows.ValueOf(from)
	if err == nil && !v.IsNull() {
		p.Floor, p.Unit, err = ordinalOf(v)
	}
	if err != nil {
		return c.blame(err)
	}
	return c.hold(ctx, func(ctx context.Context, save saver) error {
		if err := c.abandon(ctx); err != nil {
			return err
		}
		return c.blame(save(ctx, p))
	})
}

// Abandon gives up an unfinished run.
func (c Cursor) Abandon(ctx context.Context) error {
	return c.hold(ctx, func(ctx context.Context, _ saver) error { return c.abandon(ctx) })
}

func (c Cursor) abandon(ctx context.Context) error {
	err := batch.Abandon(ctx, c.Repository, c.JobName(), nil)
	if errors.Is(err, batch.ErrNoInstance) || errors.Is(err, batch.ErrAlreadyComplete) {
		return nil
	}
	return err
}
