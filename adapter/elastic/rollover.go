package elastic

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
)

// An id is unique only within an index. So if a data stream or an alias has rolled over since an
// earlier attempt stored a document, the server would store it again.

// addsOnly reports whether no write is meant to replace a document.
func (t *bulkTarget) addsOnly() bool { return t.action == creating || t.idsAreOwn() }

// idsAreOwn reports whether a document with a row's id can only be that row's, as holds until the run starts over.
func (t *bulkTarget) idsAreOwn() bool { return t.id.kind == generated && t.setup.Generation <= 1 }

// settleStored settles the items whose id is in any of several indices behind their name, as conflicts.
// It returns the others. Without the right to read, it finds none.
func (b *bulk) settleStored(ctx context.Context, t *bulkTarget, part []*item) (rest []*item, _ error) {
	byName := map[string][]*item{}
	for _, it := range part {
		name := cmp.Or(it.index, t.into)
		byName[name] = append(byName[name], it)
	}
	holders := map[*item]string{}
	for name, items := range byName {
		err := t.findStored(ctx, name, items, holders)
		if status := statusOf(err); err != nil && status != http.StatusForbidden && status != http.StatusNotFound {
			return part, fmt.Errorf("look for the documents of an earlier attempt: %w", err)
		}
	}
	var stored []*item
	var outcomes []outcome
	for _, it := range part {
		if index, ok := holders[it]; ok {
			stored, outcomes = append(stored, it), append(outcomes, conflictIn(index, it.id))
		} else {
			rest = append(rest, it)
		}
	}
	if err := b.forgiveOwnConflicts(ctx, t, stored, outcomes); err != nil {
		return part, err
	}
	_, err := t.settle(stored, outcomes)
	return rest, err
}

// findStored notes the index that holds each item's id, unless the name stands for just one.
func (t *bulkTarget) findStored(ctx context.Context, name string, items []*item, holders map[*item]string) error {
	api := t.api.once()
	indices, err := api.indices(ctx, name)
	if err != nil || len(indices) < 2 {
		return err
	}
	// Once is enough for the indices that have rolled over, and the newest knows its own ids.
	if now := fmt.Sprint(slices.Sorted(maps.Values(indices))); !t.isRefreshed(name, now) {
		if err := api.refresh(ctx, name); err != nil && statusOf(err) != http.StatusForbidden {
			return err
		}
		t.refreshed.Store(name, now)
	}
	for some := range slices.Chunk(items, firstSize) {
		ids, byID := make([]string, len(some)), map[string][]*item{}
		for i, it := range some {
			ids[i], byID[it.id] = it.id, append(byID[it.id], it)
		}
		page, err := api.search(ctx, "/"+name, object{"query": clause("ids", "values", encode(ids)), "_source": encode(false), "size": encode(maxSize)})
		if err == nil {
			err = page.complete()
		}
		if err != nil {
			return err
		}
		for _, hit := range page.hits {
			for _, it := range byID[unquote(hit.id)] {
				if it.routing == "" || it.routing == unquote(hit.routing) {
					holders[it] = max(holders[it], unquote(hit.index)) // names grow with each rollover
				}
			}
		}
	}
	return nil
}

func (t *bulkTarget) isRefreshed(name, indices string) bool {
	last, _ := t.refreshed.Load(name)
	return last == indices
}
