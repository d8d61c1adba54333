package elastic

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/loader"
)

// A bulk is the documents of one request, and what became of them.
// While it is delivered, others may read only ids and done.
type bulk struct {
	body   []byte
	items  []item
	ids    map[string]struct{}
	chunks int // committed while it was gathered

	done     chan struct{}
	err      error // why some items were neither written nor refused
	maxBytes int   // lowered when the server finds a request too large
}

// An item is one row's write.
type item struct {
	receipt  loader.Receipt
	row      int
	id       string
	from, to int // its lines in the body

	written bool
	refusal error
}

func newBulk(items, bytes int) *bulk {
	return &bulk{
		body:  make([]byte, 0, bytes+bytes/8),
		items: make([]item, 0, items),
		ids:   make(map[string]struct{}, items),
		done:  make(chan struct{}), maxBytes: math.MaxInt,
	}
}

// add appends an item, unless it would take a bulk that has others past maxBytes.
func (b *bulk) add(it item, document []byte, maxBytes int) bool {
	action := append(appendQuoted(append(b.body, `{"index":{"_id":`...), it.id), "}}\n"...)
	if len(b.items) > 0 && len(action)+len(document)+1 > maxBytes {
		return false
	}
	it.from = len(b.body)
	b.body = append(append(action, document...), '\n')
	it.to = len(b.body)
	b.items, b.ids[it.id] = append(b.items, it), struct{}{}
	return true
}

func (b *bulk) sharesID(other *bulk) bool {
	for id := range b.ids {
		if _, shared := other.ids[id]; shared {
			return true
		}
	}
	return false
}

// deliver sends the items, in order, until each is written or refused, or the retries run out.
//
// A request that gets nowhere is halved, since its size may be the cause: a server that is short
// of memory answers 429 even when idle, and one that finds it too large may just hang up.
func (b *bulk) deliver(ctx context.Context, a api, index string) {
	defer close(b.done)
	pending := make([]*item, len(b.items))
	for i := range pending {
		pending[i] = &b.items[i]
	}
	most := len(pending)
	for len(pending) > 0 && b.err == nil {
		b.err = a.retry.Do(ctx, func() error {
			part := b.fit(pending[:min(most, len(pending))])
			again, err := b.post(ctx, a, index, part)
			if len(again) == len(part) {
				most = max(len(part)/2, 1)
			} else {
				most = min(2*most, len(b.items))
			}
			pending = slices.Concat(again, pending[len(part):])
			return err
		})
	}
}

// fit returns the first items, as many as fit in maxBytes and at least one.
func (b *bulk) fit(items []*item) []*item {
	size := 0
	for i, it := range items {
		if size += it.to - it.from; size > b.maxBytes && i > 0 {
			return items[:i]
		}
	}
	return items
}

// post sends part once, and returns the items that are still to be sent.
func (b *bulk) post(ctx context.Context, a api, index string, part []*item) ([]*item, error) {
	body := b.body
	if len(part) < len(b.items) {
		body = nil
		for _, it := range part {
			body = append(body, b.body[it.from:it.to]...)
		}
	}
	answer, err := a.send(ctx, request{
		method: http.MethodPost, path: "/" + index + "/_bulk", query: "filter_path=items.*.status,items.*.error",
		body: body, lines: true,
	})
	switch tooLarge := statusOf(err) == http.StatusRequestEntityTooLarge; {
	case tooLarge && len(part) == 1:
		part[0].refusal = fmt.Errorf("the document takes %d bytes: %w", len(body), err)
		return nil, nil
	case tooLarge:
		b.maxBytes = len(body) / 2
		return part, nil
	case err != nil:
		return part, err
	}
	return readOutcomes(answer, part)
}

// readOutcomes marks the items that a reply settles, and returns the others with the reason.
func readOutcomes(answer reply, part []*item) (again []*item, err error) {
	var outcomes struct {
		Items []struct {
			Index struct {
				Status int
				Error  cause
			}
		}
	}
	if err := answer.decode(&outcomes); err != nil {
		return part, err
	}
	if len(outcomes.Items) != len(part) {
		return part, fmt.Errorf("the server answered for %d of %d documents", len(outcomes.Items), len(part))
	}
	held := map[string]bool{} // a write that is sent again takes the later ones to its id with it
	for i, it := range part {
		outcome := outcomes.Items[i].Index
		if held[it.id] {
			again = append(again, it)
			continue
		}
		if it.written = outcome.Status/100 == 2; it.written {
			continue
		}
		failure := outcome.Error.asError(outcome.Status)
		if blamesDocument(failure) {
			it.refusal = failure
			continue
		}
		if err == nil || batch.IsTransient(err) && !batch.IsTransient(failure) {
			err = fmt.Errorf("document %q: %w", it.id, failure)
		}
		again, held[it.id] = append(again, it), true
	}
	return again, err
}

// blamesDocument tells a bad document, which may be skipped, from trouble with the whole index.
func blamesDocument(err error) bool {
	refusal, ok := errors.AsType[*ServerError](err)
	return ok && (refusal.Status == http.StatusBadRequest || refusal.Status == http.StatusConflict) &&
		refusal.Type != "index_closed_exception" && refusal.Type != "invalid_index_name_exception"
}

func (b *bulk) reportWritten() {
	for _, it := range b.items {
		if it.written {
			it.receipt.Written(1)
		}
	}
}

// reportFailures returns an error unless every item was written, or refused and skipped.
func (b *bulk) reportFailures() error {
	for _, it := range b.items {
		if it.refusal != nil {
			if err := it.receipt.Refused(it.row, it.refusal); err != nil {
				return err
			}
		}
	}
	return b.err
}
