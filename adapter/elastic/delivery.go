package elastic

import (
	"context"
	"errors"
	"fmt"
	"maps"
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

	done      chan struct{}
	err       error // why some items were neither written nor refused
	maxBytes  int   // lowered when the server finds a request too large
	throttled bool  // the server answered 429
	inDoubt   bool  // a failed attempt may have stored items
}

// An item is one row's write.
type item struct {
	receipt          loader.Receipt
	row              int
	id, routing      string
	index            string // or empty
	from, second, to int    // its lines in the body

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
func (b *bulk) add(it item, w *write, t *bulkTarget, maxBytes int) bool {
	body, second := w.appendTo(b.body, t)
	if len(b.items) > 0 && len(body) > maxBytes {
		return false
	}
	it.id, it.routing, it.index = w.id, w.routing, w.index
	it.from, it.second, it.to = len(b.body), second, len(body)
	b.body, b.items, b.ids[it.id] = body, append(b.items, it), struct{}{}
	return true
}

func (b *bulk) has(id string) bool {
	_, ok := b.ids[id]
	return ok
}

func (b *bulk) sharesID(other *bulk) bool {
	for id := range b.ids {
		if other.has(id) {
			return true
		}
	}
	return false
}

// deliver sends the items, in order, until each is written or refused, or the retries run out.
// Only attempts that get nowhere count towards that.
//
// After such an attempt the request is halved, since its size may be the cause: a server that is
// short of memory answers 429 even when idle, and one that finds it too large may just hang up.
func (b *bulk) deliver(ctx context.Context, t *bulkTarget) {
	defer close(b.done)
	pending := make([]*item, len(b.items))
	for i := range pending {
		pending[i] = &b.items[i]
	}
	most := len(pending)
	var setback error // of an attempt that got somewhere; it earns a pause all the same
	attempt := func() error {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		part := b.fit(pending[:min(most, len(pending))])
		again, err := b.post(ctx, t, part)
		pending = slices.Concat(again, pending[len(part):])
		throttled := statusOf(err) == http.StatusTooManyRequests
		b.inDoubt, b.throttled = b.inDoubt || err != nil && !throttled, b.throttled || throttled
		if setback = nil; len(again) == len(part) {
			most = max(len(part)/2, 1)
			return err
		}
		most, setback = min(2*most, len(b.items)), err
		return nil
	}
	for len(pending) > 0 && b.err == nil {
		if setback == nil {
			b.err = t.api.retry.Do(ctx, attempt)
		} else {
			b.err = t.api.retry.Again(ctx, setback, attempt)
		}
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

// post makes one attempt at part, and returns the items that are still to be sent.
func (b *bulk) post(ctx context.Context, t *bulkTarget, part []*item) (again []*item, err error) {
	if (b.inDoubt || t.setup.Repeating) && t.addsOnly() {
		return b.repeat(ctx, t, part)
	}
	again, _, err = b.send(ctx, t, part, false)
	return again, err
}

// send sends part once, and also returns the outcomes that it has settled by. If located, they name their indices.
func (b *bulk) send(ctx context.Context, t *bulkTarget, part []*item, located bool) (again []*item, _ []outcome, err error) {
	query := t.query
	if located {
		query = maps.Clone(query)
		query.Set("filter_path", query.Get("filter_path")+",items.*._index")
	}
	body := b.body
	if len(part) < len(b.items) {
		body = nil
		for _, it := range part {
			body = append(body, b.body[it.from:it.to]...)
		}
	}
	// A request that is given up may still be applied, over what a later run writes. So a cancel waits a little for it.
	patient, stop := withGrace(ctx, cleanupTime)
	defer stop()
	answer, err := t.api.send(patient, request{method: http.MethodPost, path: "/" + t.into + "/_bulk", query: query.Encode(), body: body, lines: true})
	switch tooLarge := statusOf(err) == http.StatusRequestEntityTooLarge; {
	case tooLarge && len(part) == 1:
		part[0].refusal = fmt.Errorf("the document takes %d bytes: %w", len(body), err)
		return nil, nil, nil
	case tooLarge:
		b.maxBytes = len(body) / 2
		return part, nil, nil
	case err != nil:
		return part, nil, t.guardRepeat(err)
	}
	outcomes, err := readOutcomes(answer, len(part))
	if err != nil {
		return part, nil, t.guardRepeat(err)
	}
	if t.action == creating {
		if err := b.forgiveOwnConflicts(ctx, t, part, outcomes); err != nil {
			return part, nil, err
		}
	}
	again, err = t.settle(part, outcomes)
	return again, outcomes, err
}

var errInDoubt = errors.New("the server may have run the Script for some rows, so they are not sent again; if that would be harmless, mark it Repeatable")

// guardRepeat forbids a retry after a failure that may have come after the work, if the work must be done only once.
func (b Loader) guardRepeat(err error) error {
	if status := statusOf(err); !b.onlyOnce() || status/100 == 4 && status != http.StatusRequestTimeout {
		return err
	}
	return batch.Fatal(fmt.Errorf("%w: %w", errInDoubt, err))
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
