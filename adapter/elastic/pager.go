package elastic

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/rows"
)

// A pager cuts a search into pages.
type pager struct {
	search *openSearcher
	scan   extractor.Scan

	pages int64  // fetched so far
	read  int64  // hits in those
	total int64  // of the first page
	after []byte // the last hit's sort values, exactly as the server wrote them
}

func (p *pager) Cut(ctx context.Context, memory extractor.Memory) (extractor.Piece, error) {
	size := p.nextSize()
	if size == 0 {
		return nil, io.EOF
	}
	page, err := p.fetch(ctx, size)
	if err == nil {
		err = p.advance(page, size)
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("page %d: %w", p.pages+1, err)
	case len(page.hits) == 0:
		return nil, io.EOF
	case p.search.documents:
		return piece(func() extractor.Decoded { return page.decode(p.scan.Columns, memory) }), nil
	}
	origin := pageOrigin{Source: p.search.index, Key: fmt.Sprint("page ", p.pages)}
	return piece(func() extractor.Decoded {
		return decodeDocuments([][]byte{page.body}, p.scan.Columns, origin, memory)
	}), nil
}

// nextSize returns how many hits to ask for, or 0 at the end.
func (p *pager) nextSize() int64 {
	size, limit := int64(p.search.size), p.scan.Limit
	switch {
	case p.pages > 0 && p.read == p.total:
		return 0
	case limit > 0 && p.search.documents:
		return min(size, limit-p.read)
	case limit > 0 && p.pages == limit:
		return 0
	}
	return size
}

func (p *pager) fetch(ctx context.Context, size int64) (page *page, err error) {
	s := p.search
	err = s.api.retry.Do(ctx, func() error {
		request, err := s.query.page(s.pit.clause(), size, p.after)
		if err != nil {
			return err
		}
		answer, err := s.api.send(ctx, request)
		if err != nil {
			return err
		}
		if page, err = readPage(answer.body); err != nil {
			return err
		}
		s.pit.renew(page.pitID)
		return page.complete()
	})
	if statusOf(err) == http.StatusNotFound {
		err = fmt.Errorf("the point in time is gone; if it expired, raise KeepAlive from %v: %w", s.keepAlive, err)
	}
	return page, err
}

// advance moves past a page, unless the page shows that documents are being lost or repeated.
func (p *pager) advance(page *page, size int64) error {
	n, exact := int64(len(page.hits)), page.total.Relation == "eq"
	if p.pages == 0 {
		if !exact {
			return errors.New("the server gave no exact total to check the hits against")
		}
		p.total = page.total.Value
	}
	const hint = `does the query depend on "now" or on chance?`
	switch {
	case exact && page.total.Value != p.total:
		return fmt.Errorf("the total changed from %d to %d; %s", p.total, page.total.Value, hint)
	case n != min(size, p.total-p.read):
		return fmt.Errorf("the server counted %d documents, but the hits add up to %d; %s", p.total, p.read+n, hint)
	case n > 0 && page.hits[n-1].sort == nil:
		return malformed(errors.New("its last hit has no sort values"))
	case n > 0:
		p.after = page.hits[n-1].sort
	}
	p.pages++
	p.read += n
	return nil
}

func (*pager) Close() error { return nil }

// A piece decodes a page.
type piece func() extractor.Decoded

func (p piece) Decode() (extractor.Decoded, error) { return p(), nil }

func (piece) Position() []byte { return nil }

type pageOrigin rows.Place

func (o pageOrigin) Place(int) rows.Place { return rows.Place(o) }
