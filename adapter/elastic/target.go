package elastic

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/rowmill/rowmill/internal/stored"
	"github.com/rowmill/rowmill/loader"
)

// Prepare checks the options.
func (b Loader) Prepare(_ context.Context, setup loader.Setup) (loader.Target, error) {
	if err := b.check(setup); err != nil {
		return nil, err
	}
	t := &bulkTarget{Loader: b, setup: setup, into: b.index, query: url.Values{"filter_path": {"items.*.status,items.*.error,items.*.failure_store"}}}
	t.before, t.after = b.frame()
	if b.pipeline != "" {
		t.query.Set("pipeline", b.pipeline)
	}
	if b.rebuild {
		return newRebuild(t), nil
	}
	return t, nil
}

// A bulkTarget writes to an index that others can see.
type bulkTarget struct {
	// One partition opens while another writes, so these do not change after Prepare.
	Loader
	setup         loader.Setup
	into          string     // the index or alias that requests go to
	query         url.Values // of each request
	before, after string     // see frame

	refreshed sync.Map    // by name, the indices that it stood for when it was refreshed for a repeat
	probed    atomic.Bool // a repeat has had an answer, which showed no rollover that it could not look into

	mu      sync.Mutex
	created bool
}

// sealedFormat holds the indices to refresh.
var sealedFormat = stored.Format[[]string]{Name: "sealed bulk index", Version: 1}

func decodeWriter(from loader.Position) (writerState, error) {
	if from == nil {
		return writerState{}, nil
	}
	return writerFormat.Decode(from)
}

func (t *bulkTarget) Open(ctx context.Context, partition int, from loader.Position) (loader.Writer, error) {
	state, err := decodeWriter(from)
	if err == nil {
		err = t.create(ctx, t.index, nil)
	}
	if err != nil {
		return nil, err
	}
	return newBulkWriter(ctx, t, partition, state), nil
}

// create makes an index by the definition, unless it exists. If aliases is not nil, it has just those.
func (t *bulkTarget) create(ctx context.Context, index string, aliases object) (err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.created {
		return nil
	}
	def := t.definition
	if t.copies != nil {
		if def, err = t.copyDefinition(ctx); err != nil {
			return err
		}
	}
	if t.created = aliases == nil && !def.isSet(); t.created { // the server makes it with the first document
		return nil
	}
	body, err := t.define(ctx, def)
	if err != nil {
		return err
	}
	if aliases != nil {
		if body.Aliases != nil {
			return errors.New("the definition of a rebuilt index must have no aliases, which would show it early")
		}
		body.Aliases = aliases
	}
	if _, err = t.api.indices(ctx, index); statusOf(err) == http.StatusNotFound {
		err = t.api.createIndex(ctx, index, body)
	}
	t.created = err == nil
	return err
}

func (t *bulkTarget) Seal(_ context.Context, finished []loader.Position) (loader.Position, error) {
	indices := []string{t.index}
	for _, position := range finished {
		state, err := decodeWriter(position)
		if err != nil {
			return nil, err
		}
		indices = append(indices, state.Indices...)
	}
	slices.Sort(indices)
	return sealedFormat.Encode(slices.Compact(indices)), nil
}

// Publish makes the documents searchable, if the user has the right to.
func (t *bulkTarget) Publish(ctx context.Context, sealed loader.Position) error {
	indices, err := sealedFormat.Decode(sealed)
	if err != nil {
		return err
	}
	for _, index := range indices {
		if err := t.api.refresh(ctx, index); err != nil && statusOf(err) != http.StatusForbidden {
			return err
		}
	}
	return nil
}

func (*bulkTarget) Close(context.Context, bool) error { return nil }
