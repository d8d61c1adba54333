package elastic

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/loader"
)

// Rebuild writes to a new index, and once the run has succeeded makes the loader's name an alias
// of it, in one step. A failed run leaves the old documents. The new index is defined like the
// old one, unless [Loader.DefineLike] or [Loader.DefineFromSchema] says otherwise.
//
// That step deletes an index that has the name itself, or that an earlier rebuild made and no
// other alias uses. Any other index only loses the alias.
func (b Loader) Rebuild() Loader {
	b.rebuild = true
	return b
}

// KeepOld makes a rebuild delete no index. It is refused if an index has the name itself.
func (b Loader) KeepOld() Loader {
	b.keepOld = true
	return b
}

// A rebuild stages documents in an index of its own. It writes through an alias that goes when the
// index is published or deleted, so that a late request can neither change it nor bring it back.
type rebuild struct {
	*bulkTarget
	staging string
	inDoubt bool // a swap may still take effect
}

const (
	rebuiltMark = "-rowmill-" // in the name of the index
	stagingMark = "-staging"  // follows that in the name of its alias
)

func newRebuild(t *bulkTarget) *rebuild {
	r := &rebuild{bulkTarget: t}
	r.staging = r.indexOf(t.setup.Generation)
	t.into = r.staging + stagingMark
	t.query.Set("require_alias", "true")
	return r
}

func (r *rebuild) indexOf(generation int) string {
	return fmt.Sprintf("%s%s%016x-%d", r.index, rebuiltMark, xxh3.HashString(r.setup.Run), generation)
}

func (r *rebuild) Open(ctx context.Context, partition int, from loader.Position) (loader.Writer, error) {
	state, err := decodeWriter(from)
	if err != nil {
		return nil, err
	}
	if from == nil {
		if _, err := r.planSwap(ctx); err != nil { // better refused now than after the load
			return nil, err
		}
		if err := r.create(ctx, r.staging, object{r.into: []byte("{}")}); err != nil {
			return nil, err
		}
	}
	if state.Staging, err = r.checkStaging(ctx, state); err != nil {
		return nil, err
	}
	return newBulkWriter(ctx, r.bulkTarget, partition, state), nil
}

// checkStaging returns the UUID of the new index, unless that is not the one that the writers wrote to.
func (r *rebuild) checkStaging(ctx context.Context, writers ...writerState) (uuid string, err error) {
	uuids, err := r.api.indices(ctx, r.staging)
	uuid = uuids[r.staging]
	replaced := slices.ContainsFunc(writers, func(w writerState) bool { return w.Staging != "" && w.Staging != uuid })
	if statusOf(err) == http.StatusNotFound || err == nil && replaced {
		err = fmt.Errorf("the index %q was deleted with the documents written so far; run a new job instance", r.staging)
	}
	return uuid, err
}

func (r *rebuild) Seal(ctx context.Context, finished []loader.Position) (_ loader.Position, err error) {
	writers := make([]writerState, len(finished))
	for i, position := range finished {
		if writers[i], err = decodeWriter(position); err != nil {
			return nil, err
		}
	}
	if _, err := r.checkStaging(ctx, writers...); err != nil {
		return nil, err
	}
	if err := r.api.refresh(ctx, r.staging); err != nil || !r.setup.Restartable {
		return nil, err
	}
	return nil, r.checkCount(ctx, writers)
}

// checkCount finds documents that followed a checkpoint, and that the restart has not written over.
func (r *rebuild) checkCount(ctx context.Context, writers []writerState) error {
	var sent int64
	for _, w := range writers {
		sent += w.Sent
	}
	var counted *page
	err := r.api.retry.Do(ctx, func() (err error) {
		if counted, err = r.api.search(ctx, "/"+r.staging, object{"size": encode(0), "track_total_hits": encode(true)}); err != nil {
			return err
		}
		return counted.complete()
	})
	if statusOf(err) == http.StatusForbidden && !r.setup.Repeating {
		return nil
	}
	if err != nil {
		return fmt.Errorf("count the new index: %w", err)
	}
	if counted.total.Value > sent {
		return fmt.Errorf("the new index has %d documents for %d rows, since a restart did not bring the same ids again; "+
			"run once with flow.StartOver", counted.total.Value, sent)
	}
	return nil
}

// planSwap returns the actions that put the new index in place, or nil if it is there.
func (r *rebuild) planSwap(ctx context.Context) ([]json.RawMessage, error) {
	holders, err := r.api.aliases(ctx, r.index)
	if _, done := holders[r.staging]; done || err != nil {
		return nil, err
	}
	errNoPlainAlias := fmt.Errorf("%q is a data stream, or an alias with a filter or routing, and cannot be rebuilt", r.index)
	if len(holders) == 0 {
		if backing, _ := r.api.indices(ctx, r.index); len(backing) > 0 { // if that fails, so does the swap
			return nil, errNoPlainAlias
		}
	}
	detach := func(index, alias string) json.RawMessage {
		return encode(map[string]object{"remove": {"index": encode(index), "alias": encode(alias), "must_exist": encode(true)}})
	}
	actions := []json.RawMessage{
		detach(r.staging, r.into),
		encode(map[string]object{"add": {"index": encode(r.staging), "alias": encode(r.index)}}),
	}
	for _, index := range slices.Sorted(maps.Keys(holders)) {
		aliases := holders[index]
		options := members(aliases[r.index])
		delete(options, "is_write_index")
		switch {
		case index == r.index && (r.keepOld || len(aliases) > 0):
			return nil, fmt.Errorf("%q is an index, which must be deleted to become an alias; KeepOld and its own aliases forbid that", index)
		case index != r.index && (options == nil || len(options) > 0):
			return nil, errNoPlainAlias
		case index == r.index, !r.keepOld && len(aliases) == 1 && strings.HasPrefix(index, r.index+rebuiltMark):
			actions = append(actions, clause("remove_index", "index", encode(index)))
		default:
			actions = append(actions, detach(index, r.index))
		}
	}
	return actions, nil
}

func (r *rebuild) Publish(ctx context.Context, _ loader.Position) error {
	err := r.api.retry.Do(ctx, func() error {
		actions, err := r.planSwap(ctx)
		if actions == nil {
			return err
		}
		answer, err := r.api.send(ctx, request{method: http.MethodPost, path: "/_aliases", body: encode(object{"actions": encode(actions)})})
		var swapped struct{ Acknowledged bool }
		if err == nil && (answer.decode(&swapped) != nil || !swapped.Acknowledged) {
			err = batch.Transient(errors.New("not every node has acknowledged it"))
		}
		r.inDoubt = r.inDoubt || batch.IsTransient(err)
		return err
	})
	if err != nil {
		return fmt.Errorf("move the alias to %q: %w", r.staging, err)
	}
	return nil
}

// Close deletes the indices of the run that were not published.
func (r *rebuild) Close(ctx context.Context, keepStaged bool) error {
	if keepStaged {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, cleanupTime)
	defer cancel()
	for generation := r.setup.Generation; generation >= 0; generation-- {
		index := r.indexOf(generation)
		if index == r.staging && r.inDoubt {
			continue
		}
		aliases, err := r.api.aliases(ctx, index)
		if aliases[index][index+stagingMark] != nil {
			err = r.api.deleteIndex(ctx, index)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Info implements [loader.Informer].
func (r *rebuild) Info() loader.Info {
	return loader.Info{Leftovers: "the index " + r.staging + ", unless the alias leads to it"}
}
