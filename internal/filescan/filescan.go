// Package filescan is the source of a format whose files can be cut into pieces only from their start.
// It goes through the files in order, resumes at a piece, and splits between files.
package filescan

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/internal/errs"
	"github.com/rowmill/rowmill/internal/fileset"
	"github.com/rowmill/rowmill/internal/stored"
	"github.com/rowmill/rowmill/rows"
)

// A File is an open file of some format.
type File interface {
	// Next returns the next piece, or io.EOF. Where it cuts depends on the file alone.
	Next(memory extractor.Memory) (Piece, error)
	Close() error
}

// A Piece is some of a file's records.
type Piece struct {
	// Start is where they start. It grows from piece to piece.
	Start  int64
	Decode func() (extractor.Decoded, error)
}

// An Opener opens one of a set's files.
type Opener func(ctx context.Context, file int) (File, error)

// Files serves an [extractor.Source] that embeds it.
type Files struct{ Set *fileset.Set }

type position struct {
	File  int   `json:"file"`
	Start int64 `json:"start"`
}

type part struct {
	From int `json:"from"`
	To   int `json:"to"`
}

var (
	positionFormat = stored.Format[position]{Name: "position in files", Version: 1}
	partFormat     = stored.Format[part]{Name: "part of files", Version: 1}
)

// Close implements [extractor.Source].
func (f Files) Close(context.Context) error { return f.Set.Close() }

// Split implements [extractor.Splitter].
func (f Files) Split(_ context.Context, n int) (parts [][]byte, _ error) {
	count := len(f.Set.Files)
	if n = min(n, count); n < 2 {
		return nil, nil
	}
	for i := range n {
		parts = append(parts, partFormat.Encode(part{count * i / n, count * (i + 1) / n}))
	}
	return parts, nil
}

// Cutter starts a scan of files that hold the columns own.
func (f Files) Cutter(own rows.Schema, scan extractor.Scan, open Opener) (extractor.Cutter, error) {
	selection, err := f.Set.Select(own, scan.Columns, scan.Where)
	span := part{To: len(f.Set.Files)}
	if scan.Part != nil && err == nil {
		span, err = partFormat.Decode(scan.Part)
	}
	c := &cutter{set: f.Set, selection: selection, open: open, at: position{File: span.From}, first: span.From, end: span.To}
	if scan.From != nil && err == nil {
		c.at, err = positionFormat.Decode(scan.From)
		c.resuming = true
	}
	if err != nil {
		return nil, err
	}
	return c, nil
}

type cutter struct {
	set        *fileset.Set
	selection  fileset.Selection
	open       Opener
	at         position // the pieces before it are passed over
	first, end int
	seeking    bool // the open file has not come that far
	resuming   bool // a piece must start exactly there
	file       File
}

func (c *cutter) Cut(ctx context.Context, memory extractor.Memory) (extractor.Piece, error) {
	for c.at.File < c.end {
		found, err := c.next(ctx, memory)
		if err == nil {
			at := position{c.at.File, found.Start}
			c.at.Start = found.Start + 1
			return piece{at, found.Decode, &c.selection}, nil
		}
		if err == io.EOF { //nolint:errorlint // as File has it
			err = nil
		}
		// A change to the file explains whatever else went wrong. A retry opens the file again.
		if err = errs.Also(errs.Also(err, c.Close()), c.set.CheckUnchanged(ctx, c.at.File)); err != nil {
			return nil, err
		}
		c.at = position{File: c.at.File + 1}
	}
	return nil, io.EOF
}

func (c *cutter) next(ctx context.Context, memory extractor.Memory) (found Piece, err error) {
	if c.selection.Skips(c.at.File) {
		return found, io.EOF
	}
	if c.file == nil {
		if err := c.set.CheckUnchanged(ctx, c.at.File); err != nil {
			return found, err
		}
		file, err := c.open(ctx, c.at.File)
		if err != nil {
			return found, err
		}
		c.file, c.seeking = file, c.at.Start > 0
	}
	if !c.seeking {
		c.resuming = false
		return c.file.Next(memory)
	}
	// The pieces that are passed over live on the heap, since an arena would keep them all.
	for found.Start = -1; found.Start < c.at.Start && err == nil; {
		if err = context.Cause(ctx); err == nil {
			found, err = c.file.Next(extractor.Memory{})
		}
	}
	if c.resuming && (errors.Is(err, io.EOF) || err == nil && found.Start != c.at.Start) {
		return found, fmt.Errorf("%w: no piece of %s starts at the checkpoint", extractor.ErrChanged, c.set.Files[c.at.File].Name)
	}
	c.seeking, c.resuming = false, c.resuming && err != nil
	return found, err
}

// Measure counts bytes as they are stored. Of a file that is read in any order, it knows only the ends.
func (c *cutter) Measure() (done, total int64) {
	first := c.set.Offset(c.first, 0)
	done, total = c.set.Offset(c.at.File, 0)-first, c.set.Offset(c.end, 0)-first
	if c.file != nil {
		done += c.set.Reached(c.at.File)
	}
	if done == 0 && c.end-c.first == 1 {
		return 0, 0
	}
	return done, total
}

func (c *cutter) Close() error {
	if c.file == nil {
		return nil
	}
	file := c.file
	c.file = nil
	return file.Close()
}

type piece struct {
	at        position
	decode    func() (extractor.Decoded, error)
	selection *fileset.Selection
}

func (p piece) Position() []byte { return positionFormat.Encode(p.at) }

func (p piece) Decode() (extractor.Decoded, error) {
	decoded, err := p.decode()
	if err := p.selection.Complete(p.at.File, decoded.Chunks); err != nil {
		return extractor.Decoded{}, err
	}
	return decoded, err
}
