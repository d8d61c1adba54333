package regroup

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/rowmill/rowmill/internal/errs"
	"github.com/rowmill/rowmill/internal/frame"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

// maxRuns is how many runs are merged at once, and so how many files are open.
const maxRuns = 48

// A Visit takes rows of one label, which it may keep.
type Visit func(label string, chunk rows.Rows) error

type run struct {
	pages    storage.Content
	from, to int64
}

// Merge visits the rows of all parts in the order of their labels, and within a label in that of the parts.
func Merge(ctx context.Context, staging *storage.Staging, parts []Staged, memory int, visit Visit) error {
	var runs []run
	for _, part := range parts {
		own, err := runsOf(ctx, staging, part)
		if err != nil {
			return err
		}
		runs = append(runs, own...)
	}
	for len(runs) > maxRuns {
		var longer []run
		for len(runs) > 1 && len(longer)+len(runs) > maxRuns {
			n := min(maxRuns, len(runs), len(longer)+len(runs)-maxRuns+1) // no more than need be
			merged, err := mergeToRun(ctx, staging, runs[:n], memory)
			if err != nil {
				return err
			}
			longer, runs = append(longer, merged), runs[n:]
		}
		runs = append(longer, runs...)
	}
	return merge(ctx, staging, runs, visit)
}

func runsOf(ctx context.Context, staging *storage.Staging, part Staged) ([]run, error) {
	var starts bytes.Buffer
	if err := staging.Copy(ctx, &starts, part.Starts, 0, part.Starts.Size()); err != nil {
		return nil, err
	}
	var runs []run
	for start := range slices.Chunk(starts.Bytes(), 8) {
		from := int64(binary.LittleEndian.Uint64(start))
		if len(runs) > 0 {
			runs[len(runs)-1].to = from
		}
		runs = append(runs, run{part.Pages, from, part.Pages.Size()})
	}
	return runs, nil
}

func mergeToRun(ctx context.Context, staging *storage.Staging, runs []run, memory int) (_ run, err error) {
	w, err := Open(ctx, staging, Staged{}, memory)
	if err != nil {
		return run{}, err
	}
	defer func() { err = errs.Also(err, w.Close()) }()
	err = merge(ctx, staging, runs, func(label string, chunk rows.Rows) error {
		return w.Add(chunk, []string{label}, make([]int32, chunk.Len()))
	})
	if err != nil {
		return run{}, err
	}
	staged, err := w.Finish()
	return run{staged.Pages, 0, staged.Pages.Size()}, err
}

func merge(ctx context.Context, staging *storage.Staging, runs []run, visit Visit) (err error) {
	var cursors []*cursor
	defer func() {
		for _, c := range cursors {
			err = errs.Also(err, c.in.Close())
		}
	}()
	for _, r := range runs {
		in, err := staging.Read(ctx, r.pages, r.from)
		if err != nil {
			return err
		}
		c := &cursor{in: in, left: r.to - r.from}
		cursors = append(cursors, c)
		if err := c.readPage(); err != nil {
			return err
		}
	}
	for ctx.Err() == nil {
		var least *cursor
		for _, c := range cursors {
			if !c.done() && (least == nil || c.label() < least.label()) {
				least = c
			}
		}
		if least == nil {
			return nil
		}
		if err := visitLabel(ctx, least.label(), cursors, visit); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

// visitLabel joins the slices of a label where they are small.
func visitLabel(ctx context.Context, label string, cursors []*cursor, visit Visit) error {
	var held pile
	pass := func() error {
		chunk, err := held.take(nil)
		if err = errors.Join(err, context.Cause(ctx)); err != nil {
			return err
		}
		return visit(label, chunk)
	}
	for _, c := range cursors {
		for !c.done() && c.label() == label {
			chunk, err := c.next()
			if err == nil && !held.fits(chunk, pageSize) {
				err = pass()
			}
			if err != nil {
				return err
			}
			held.add(chunk)
		}
	}
	return pass()
}

// A cursor goes through a run, group by group.
type cursor struct {
	in          io.ReadCloser
	left        int64
	index, rows rows.Rows
	group, row  int
}

func (c *cursor) done() bool    { return c.group == c.index.Len() }
func (c *cursor) label() string { return c.index.Column(0).Text(c.group) }

func (c *cursor) next() (_ rows.Rows, err error) {
	end := int(rows.Values[int64](c.index.Column(1))[c.group])
	chunk := c.rows.Slice(c.row, end).Trim()
	if c.group, c.row = c.group+1, end; c.done() && c.left > 0 {
		err = c.readPage()
	}
	return chunk, err
}

func (c *cursor) readPage() error {
	for _, into := range []*rows.Rows{&c.index, &c.rows} {
		chunk, size, err := frame.Read(c.in, "of staged rows", c.left)
		if err != nil {
			return err
		}
		*into, c.left = chunk, c.left-size
	}
	c.group, c.row = 0, 0
	return nil
}
