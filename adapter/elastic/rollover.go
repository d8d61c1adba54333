package elastic

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"

	"github.com/rowmill/rowmill/batch"
)

// An id is unique only within an index. So if a data stream or an alias has rolled over since an
// earlier attempt stored a document, the server would store it again. A repeat therefore looks
// for its ids before it writes, and again if it has written to an index that it had not seen.

// addsOnly reports whether no write is meant to replace another's document.
func (t *bulkTarget) addsOnly() bool {
	return !t.rebuild && (t.action == creating || t.id.kind == generated)
}

// idsAreOwn reports whether a document with a row's id can only be that row's, as holds until the run starts over.
func (t *bulkTarget) idsAreOwn() bool { return t.id.kind == generated && t.setup.Generation <= 1 }

var errCannotLook = errors.New("it has rolled over, so a repeat could store documents twice; " +
	"that can be ruled out with the rights to read it, to see its settings and to refresh it")

// A look is what was found of some items' ids.
type look struct {
	indices map[string]bool  // that their names stood for
	hidden  map[string]bool  // the names whose indices this user may not see
	holders map[*item]string // the newest index that has each id, where a name stands for several
}

func (t *bulkTarget) nameOf(it *item) string { return cmp.Or(it.index, t.into) }

// lookFor passes over each item's copy in the index that it has landed in, if any.
func (t *bulkTarget) lookFor(ctx context.Context, part []*item, landed map[*item]string) (look, error) {
	byName := map[string][]*item{}
	for _, it := range part {
		byName[t.nameOf(it)] = append(byName[t.nameOf(it)], it)
	}
	l := look{map[string]bool{}, map[string]bool{}, map[*item]string{}}
	for name, items := range byName {
		indices, err := t.api.once().indices(ctx, name)
		for index := range indices {
			l.indices[index] = true
		}
		if status := statusOf(err); status == http.StatusForbidden || status == http.StatusNotFound {
			l.hidden[name], err = status == http.StatusForbidden, nil
		}
		if len(indices) > 1 {
			err = t.refreshOnce(ctx, name, indices)
			for some := range slices.Chunk(items, firstSize) {
				if err == nil {
					err = t.findStored(ctx, name, some, landed, l.holders)
				}
			}
		}
		if statusOf(err) == http.StatusForbidden {
			err = fmt.Errorf("%q: %w: %w", name, errCannotLook, err)
		}
		if err != nil {
			return l, fmt.Errorf("look for the documents of an earlier attempt: %w", err)
		}
	}
	return l, nil
}

// refreshOnce is enough for the indices that have rolled over, and the newest knows its own ids.
func (t *bulkTarget) refreshOnce(ctx context.Context, name string, indices map[string]string) error {
	now := fmt.Sprint(slices.Sorted(maps.Values(indices)))
	if last, _ := t.refreshed.Load(name); last == now {
		return nil
	}
	err := t.api.once().refresh(ctx, name)
	if err == nil {
		t.refreshed.Store(name, now)
	}
	return err
}

func (t *bulkTarget) findStored(ctx context.Context, name string, items []*item, landed, holders map[*item]string) error {
	ids, byID := make([]string, len(items)), map[string][]*item{}
	for i, it := range items {
		ids[i], byID[it.id] = it.id, append(byID[it.id], it)
	}
	page, err := t.api.search(ctx, "/"+name, object{"query": clause("ids", "values", encode(ids)), "_source": encode(false), "size": encode(maxSize)})
	if err != nil {
		return err
	}
	for _, hit := range page.hits {
		for _, it := range byID[unquote(hit.id)] {
			if index := unquote(hit.index); index != landed[it] && (it.routing == "" || it.routing == unquote(hit.routing)) {
				holders[it] = max(holders[it], index) // names grow with each rollover
			}
		}
	}
	return page.complete()
}

// repeat is [bulk.send] for items that an earlier attempt may have stored.
func (b *bulk) repeat(ctx context.Context, t *bulkTarget, part []*item) (again []*item, _ error) {
	before, err := t.lookFor(ctx, part, nil)
	if err != nil {
		return part, err
	}
	if part, err = b.settleStored(ctx, t, part, before.holders); len(part) == 0 || err != nil {
		return part, err
	}
	var later []*item
	if before.hidden[t.nameOf(part[0])] && !t.probed.Load() { // only a write tells whether it has rolled over
		part, later = part[:1], part[1:]
	}
	again, outcomes, err := b.send(ctx, t, part, true)
	if outcomes != nil {
		if undoErr := t.undoDoubles(ctx, part, outcomes, before); undoErr != nil {
			return slices.Concat(part, later), batch.Fatal(undoErr)
		}
		t.probed.Store(true)
		again = slices.DeleteFunc(slices.Clone(part), func(it *item) bool { return it.written || it.refusal != nil })
	}
	return slices.Concat(again, later), err
}

// settleStored settles the items that have a holder, as conflicts, and returns the others.
func (b *bulk) settleStored(ctx context.Context, t *bulkTarget, part []*item, holders map[*item]string) (rest []*item, _ error) {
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

// generationPattern matches the name that a rollover gives an index.
var generationPattern = regexp.MustCompile(`-(\d{6})$`)

// undoDoubles deletes each new document that an older index has too, and leaves its item to be sent again.
func (t *bulkTarget) undoDoubles(ctx context.Context, part []*item, outcomes []outcome, before look) error {
	var doubted []*item
	landed := map[*item]string{}
	for i, it := range part {
		name, index := t.nameOf(it), outcomes[i].index
		switch number := generationPattern.FindStringSubmatch(index); {
		case index == name || before.indices[index]:
		case before.hidden[name] && number != nil && number[1] != "000001":
			return fmt.Errorf("%q: %w; document %q may be there twice already", name, errCannotLook, it.id)
		case !before.hidden[name] && outcomes[i].status == http.StatusCreated:
			doubted, landed[it] = append(doubted, it), index
		}
	}
	var after look
	err := t.api.retry.Do(ctx, func() (err error) {
		after, err = t.lookFor(ctx, doubted, landed)
		return err
	})
	if err == nil && len(after.holders) > 0 {
		err = t.deleteCopies(ctx, slices.Collect(maps.Keys(after.holders)), landed)
	}
	if err != nil {
		return fmt.Errorf("after a rollover during a repeat, %d documents such as %q may be there twice: %w", len(doubted), doubted[0].id, err)
	}
	return nil
}

func (t *bulkTarget) deleteCopies(ctx context.Context, items []*item, landed map[*item]string) error {
	var body []byte
	for _, it := range items {
		body, _ = (&write{action: deleting, id: it.id, index: landed[it], routing: it.routing}).appendTo(body, t)
		it.written = false
	}
	return t.api.retry.Do(ctx, func() error {
		answer, err := t.api.send(ctx, request{method: http.MethodPost, path: "/" + landed[items[0]] + "/_bulk", query: "refresh=true", body: body, lines: true})
		if err != nil {
			return err
		}
		outcomes, err := readOutcomes(answer, len(items))
		for _, o := range outcomes {
			if o.failure != nil {
				return o.failure.asError(o.status)
			}
		}
		return err
	})
}
