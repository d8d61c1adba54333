package elastic

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"

	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/internal/stored"
)

// A cursor is a place between two hits of a scan.
type cursor struct {
	After  json.RawMessage `json:"after,omitempty"` // the last hit's sort values, exactly as the server wrote them
	Read   int64           `json:"read"`
	Total  int64           `json:"total"`            // or uncounted
	Filter json.RawMessage `json:"filter,omitempty"` // what was pushed down, on which the total depends
	Lanes  []cursor        `json:"lanes,omitempty"`  // in place of all that, if the scan has [lanes]
}

const uncounted = -1

// pieceSize is the most hits that are decoded together, so that they fit in a core's cache.
const pieceSize = 1000

// The pages of a search whose Size is not set. Each costs the server time of its own, so few are better.
const (
	firstSize = 1000
	maxSize   = 10_000
	pageBytes = 4 << 20
)

var cursorFormat = stored.Format[cursor]{Name: "position in a search", Version: 1}

// A pager cuts a scan into pages, and has the next one under way while the last is decoded.
type pager struct {
	source   *source
	scan     extractor.Scan
	body     object   // less what changes from page to page
	includes []string // the keys of _source to ask for, or nil for all
	at       cursor   // after the last page
	rest     piece    // what is not yet cut of that page
	pages    int64
	records  int64 // in those pages
	size     int64 // of the next page
	most     int64 // that the size may grow to

	fetching context.Context //nolint:containedctx // outlives the Cut that starts a request
	cancel   context.CancelFunc
	next     chan fetched // nil unless a request is under way
}

type fetched struct {
	page *page
	size int64
	err  error
}

// newPager reads a slice from a cursor on. Either may be nil.
func newPager(ctx context.Context, s *source, scan extractor.Scan, share *slice, from *cursor) (*pager, error) {
	p := &pager{source: s, scan: scan, body: maps.Clone(s.query.body), at: cursor{Total: uncounted}, size: int64(s.size), most: maxSize}
	p.rest = piece{source: s, want: scan.Columns}
	if p.body["sort"] = encode(s.wholeSort(share)); share != nil {
		p.body["slice"], p.rest.slice = encode(share), share.ID
	}
	if err := p.pushDown(ctx); err != nil {
		return nil, err
	}
	if from != nil {
		p.at = *from
	}
	p.body = filtered(p.body, p.at.Filter)
	if s.key != "" {
		if err := p.startAtKey(ctx); err != nil {
			return nil, fmt.Errorf("ByKey(%q): %w", s.key, err)
		}
	}
	p.rest.from = p.at
	p.fetching, p.cancel = context.WithCancel(context.WithoutCancel(ctx))
	return p, nil
}

func (p *pager) Cut(ctx context.Context, memory extractor.Memory) (extractor.Piece, error) {
	next, err := p.cut(ctx, memory, pieceSize)
	if err != nil {
		return nil, err
	}
	return next, nil
}

// cut returns up to most hits, or a whole page if that is what makes a row.
func (p *pager) cut(ctx context.Context, memory extractor.Memory, most int) (*piece, error) {
	if len(p.rest.page.hits) == 0 {
		if err := p.turn(ctx); err != nil {
			return nil, err
		}
	}
	next, n := p.rest, len(p.rest.page.hits)
	if p.source.yields != pages {
		n = min(n, most)
	}
	next.page.hits, next.memory = next.page.hits[:n], memory
	p.rest.from, p.rest.page.hits = p.rest.after(n), p.rest.page.hits[n:]
	return &next, nil
}

// Measure counts hits.
func (p *pager) Measure() (done, total int64) {
	return p.at.Read - int64(len(p.rest.page.hits)), max(p.at.Total, 0)
}

// turn waits for the next page and makes it the rest, or returns io.EOF.
func (p *pager) turn(ctx context.Context) error {
	if p.prefetch(); p.next == nil {
		return io.EOF
	}
	var got fetched
	select {
	case got = <-p.next:
		p.next = nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if got.size > int64(p.source.size) && statusOf(got.err) == http.StatusBadRequest { // the index has a smaller max_result_window
		p.size, p.most = firstSize, firstSize
		return p.turn(ctx)
	}
	from := p.at
	if got.err == nil {
		got.err = p.advance(got.page, got.size)
	}
	switch {
	case got.err != nil:
		return fmt.Errorf("page %d: %w", p.pages+1, got.err)
	case len(got.page.hits) == 0:
		return io.EOF
	case !p.source.sized && p.source.yields != pages:
		p.size = min(1+pageBytes*int64(len(got.page.hits))/int64(len(got.page.body)), p.most)
	}
	p.prefetch()
	from.Total = p.at.Total
	p.rest.page, p.rest.from = *got.page, from
	return nil
}

// nextSize returns how many hits to ask for, or 0 at the end.
func (p *pager) nextSize() int64 {
	size, limit := p.size, p.scan.Limit
	switch {
	case p.at.Read == p.at.Total, limit > 0 && p.records >= limit:
		return 0
	case limit > 0 && p.source.yields != pages:
		return min(size, limit-p.records)
	}
	return size
}

// prefetch starts the request for the next page, if there is one and it is not under way.
func (p *pager) prefetch() {
	size := p.nextSize()
	if size == 0 || p.next != nil {
		return
	}
	body := maps.Clone(p.body)
	body["size"] = encode(size)
	// Unless it counts on every page, OpenSearch skips documents that lack a sort value.
	body["track_total_hits"] = encode(p.at.Total == uncounted || p.source.query.sorted && p.source.key == "")
	if p.at.After != nil {
		body["search_after"] = p.at.After
	}
	next := make(chan fetched, 1)
	p.next = next
	go func() {
		page, err := p.fetch(body)
		next <- fetched{page, size, err}
	}()
}

// fetch asks for whole documents from the first page on in which the server may have rewritten a value.
func (p *pager) fetch(body object) (*page, error) {
	if p.includes != nil {
		narrow := maps.Clone(body)
		narrow["_source"] = encode(p.includes)
		if page, err := p.source.pit.search(p.fetching, narrow); err != nil || page.survivedFiltering() {
			return page, err
		}
		p.includes = nil
	}
	return p.source.pit.search(p.fetching, body)
}

// advance moves past a page, unless the page shows that documents are being lost or repeated.
func (p *pager) advance(page *page, size int64) error {
	at, n, exact := p.at, int64(len(page.hits)), page.total.Relation == "eq"
	if at.Total == uncounted {
		if !exact {
			return errors.New("the server gave no exact total to check the hits against")
		}
		at.Total = page.total.Value
	}
	hint := `does the query depend on "now" or on chance?`
	if p.source.key != "" {
		hint = "is the field of ByKey unique, with one value in each document, or " + hint
	}
	switch {
	case exact && page.total.Value != at.Total:
		return fmt.Errorf("the total changed from %d to %d; %s", at.Total, page.total.Value, hint)
	case n != min(size, at.Total-at.Read):
		return fmt.Errorf("the server counted %d documents, but the hits add up to %d; %s", at.Total, at.Read+n, hint)
	}
	for i := range page.hits {
		hit := &page.hits[i]
		if p.source.key != "" {
			hit.sort = firstOnly(hit.sort)
		}
		switch {
		case hit.sort == nil:
			return malformed(errors.New("a hit has no sort values"))
		case string(hit.sort) == string(at.After):
			return fmt.Errorf("two hits have the sort values %s; %s", hit.sort, hint)
		}
		at.After = hit.sort
	}
	p.pages, at.Read = p.pages+1, at.Read+n
	if p.at = at; p.source.yields == pages {
		n = 1
	}
	p.records += n
	return nil
}

func (p *pager) Close() error {
	if p.cancel(); p.next != nil {
		<-p.next
		p.next = nil
	}
	return nil
}
