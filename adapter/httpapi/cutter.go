package httpapi

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strconv"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/internal/filescan"
	"github.com/rowmill/rowmill/internal/pause"
	"github.com/rowmill/rowmill/rows"
)

// ErrLoop means that the paging came back to a page that it had read.
var ErrLoop = errors.New("the paging goes in a circle")

// A cutter makes a piece of each page that has rows.
type cutter struct {
	*source
	scan      extractor.Scan
	at        place
	cut       int64           // records
	seen      map[uint64]bool // the hashes of each page's URL and of its records
	notBefore time.Time
}

func (c *cutter) Cut(ctx context.Context, memory extractor.Memory) (extractor.Piece, error) {
	for c.at.url != nil && (c.scan.Limit <= 0 || c.cut < c.scan.Limit) {
		p, err := c.turn(ctx)
		if err != nil {
			return nil, hiddenError{fmt.Sprintf("page %d: %s", c.at.Page, c.guard.hide(err.Error())), err}
		}
		if c.at, c.cut = p.next, c.cut+int64(len(p.records)); len(p.records) > 0 {
			p.memory = memory
			return p, nil
		}
	}
	return nil, io.EOF
}

// turn reads the page in hand, and finds the next.
func (c *cutter) turn(ctx context.Context) (*piece, error) {
	var r reply
	var content page
	err := c.retry.Do(ctx, func() (err error) {
		if r, err = c.fetchWhenAllowed(ctx); err == nil {
			content, err = c.split(r)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	digest := content.digest()
	if c.at.Skip > 0 && (digest != c.at.Digest || c.at.Skip > len(content.records)) {
		return nil, errors.New("its rows have changed since the checkpoint, which is in the middle of them")
	}
	next, err := c.paging.next(c.at.url, r, content)
	if err == nil {
		next, err = c.checkLoop(next, digest, len(content.records) == 0)
	}
	if err != nil {
		return nil, err
	}
	wrapped := c.paging.Style == byLink && c.pointer != "" // such a reply often says itself how to go on
	if c.at.Page == 1 && (c.paging.Pointer != "" && content.next == nil || wrapped && next == nil) {
		if err := c.checkSingle(r); err != nil {
			return nil, err
		}
		c.unpaged.Store(true)
	}
	p := &piece{source: c.source, want: c.scan.Columns, at: c.at, records: content.records[c.at.Skip:]}
	p.at.Digest = digest
	p.next = place{next, progress{Page: c.at.Page + 1, Before: c.at.Before + int64(len(content.records)), Previous: digest}}
	return p, nil
}

func (c *cutter) fetchWhenAllowed(ctx context.Context) (reply, error) {
	if err := pause.For(ctx, time.Until(c.notBefore)); err != nil {
		return reply{}, err
	}
	r, err := c.fetch(ctx, c.at.url)
	if refusal, ok := errors.AsType[*StatusError](err); ok {
		c.notBefore = time.Now().Add(min(refusal.RetryAfter, maxWait))
	}
	return r, err
}

// checkLoop returns the URL to go on with, or nil at the end.
func (c *cutter) checkLoop(next *url.URL, digest uint64, empty bool) (*url.URL, error) {
	switch {
	case next == nil:
		return nil, nil
	case !empty && c.paging.Parameter != "" && (digest == c.at.Previous || c.seen[digest]):
		return nil, fmt.Errorf("%w: it has the very rows of an earlier page; does the server know the parameter %q?", ErrLoop, c.paging.Parameter)
	case empty && *next == *c.at.url: // how a feed says that there is no more yet
		return nil, nil
	}
	c.seen[digest], c.seen[xxh3.HashString(c.at.url.String())] = true, true
	if c.seen[xxh3.HashString(next.String())] {
		return nil, fmt.Errorf("%w: it leads to a page that was read before", ErrLoop)
	}
	return next, nil
}

func (c *cutter) Close() error { return nil }

// A piece is the records of a page, less any that an earlier run took.
type piece struct {
	source   *source
	want     rows.ColumnSet
	at, next place
	records  [][]byte
	memory   extractor.Memory
}

func (p *piece) Decode() (extractor.Decoded, error) {
	declared := p.source.schema
	return filescan.Documents(p.records, p.want.With(declared.Names()...), p, p.memory).Cast(declared), nil
}

// Place implements [rows.Origin]. Records are numbered from 1, through all pages.
func (p *piece) Place(record int) rows.Place {
	number := p.at.Before + int64(p.at.Skip+record+1)
	return rows.Place{Source: p.source.String(), Key: strconv.FormatInt(number, 10), Raw: string(p.records[record])}
}

func (p *piece) Position() []byte { return p.source.save(p.at) }

// PositionAfter implements [extractor.Seeker].
func (p *piece) PositionAfter(n int) []byte {
	if n == len(p.records) {
		return p.source.save(p.next)
	}
	at := p.at
	at.Skip += n
	return p.source.save(at)
}
