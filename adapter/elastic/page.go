package elastic

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/internal/filescan"
	"github.com/rowmill/rowmill/rows"
)

// A page is the reply to one search. Reading it finds where each part lies, and decodes no document.
type page struct {
	body     []byte
	pitID    string
	timedOut bool
	shards   *shards
	total    struct {
		Value    int64
		Relation string // "eq" if the value is exact
	}
	hits         []hit
	aggregations []byte
}

// A hit is parts of a reply, each still JSON. A part that the hit lacks is nil.
type hit struct{ index, id, routing, version, score, source, fields, sort []byte }

// search makes one attempt at a search below a path, which is empty if the body has a point in time.
func (a api) search(ctx context.Context, path string, body object) (*page, error) {
	answer, err := a.send(ctx, request{method: http.MethodPost, path: path + "/_search", query: "allow_partial_search_results=false", body: encode(body)})
	if err != nil {
		return nil, err
	}
	return readPage(answer.body)
}

func readPage(body []byte) (*page, error) {
	p, r := &page{body: body}, newReader(body)
	return p, malformed(r.members(func(name []byte) error {
		switch string(name) {
		case `"pit_id"`:
			return r.decode(&p.pitID)
		case `"timed_out"`:
			return r.decode(&p.timedOut)
		case `"_shards"`:
			return r.decode(&p.shards)
		case `"hits"`:
			return p.readHits(r)
		case `"aggregations"`:
			var err error
			p.aggregations, err = r.raw()
			return err
		}
		return r.SkipValue()
	}))
}

// guessAfter is how many hits are read before room is made for all.
const guessAfter = 64

// readHits reads the outer "hits", an object.
func (p *page) readHits(r reader) error {
	return r.members(func(name []byte) error {
		switch string(name) {
		case `"total"`:
			return r.decode(&p.total)
		case `"hits"`:
			return r.items(func() error {
				if len(p.hits) == guessAfter { // the rest are likely to be of the same size
					p.hits = slices.Grow(p.hits, min(len(r.data)/int(r.InputOffset()/guessAfter)*9/8, maxSize))
				}
				p.hits = append(p.hits, hit{})
				return p.hits[len(p.hits)-1].read(r)
			})
		}
		return r.SkipValue()
	})
}

func (h *hit) read(r reader) error {
	return r.members(func(name []byte) error {
		value, err := r.raw()
		switch string(name) {
		case `"_index"`:
			h.index = value
		case `"_id"`:
			h.id = value
		case `"_routing"`:
			h.routing = value
		case `"_source"`:
			h.source = value
		case `"_version"`:
			h.version = value
		case `"_score"`:
			h.score = value
		case `"fields"`:
			h.fields = value
		case `"sort"`:
			h.sort = value
		}
		return err
	})
}

// complete returns an error unless every shard gave its whole answer.
func (p *page) complete() error {
	switch {
	case p.timedOut:
		return batch.Transient(errors.New("the search timed out on the server"))
	case p.shards == nil:
		return malformed(errors.New("it has no _shards"))
	case p.shards.Total == 0:
		return errNoIndex
	}
	return p.shards.err()
}

// Place makes the page the [rows.Origin] of its documents.
func (p *page) Place(record int) rows.Place {
	hit := p.hits[record]
	key := unquote(hit.id)
	if hit.routing != nil { // an id is unique only with its routing
		key = fmt.Sprintf("%s routing=%s", key, hit.routing)
	}
	return rows.Place{Source: unquote(hit.index), Key: key, Raw: string(hit.source)}
}

var errNoSource = errors.New("the hit has no _source: the index does not store it, or the body turns it off")

// decode gives one row for each hit's _source.
func (p *page) decode(want rows.ColumnSet, memory extractor.Memory) extractor.Decoded {
	sources := make([][]byte, len(p.hits))
	for i := range sources {
		sources[i] = p.hits[i].source
	}
	decoded := filescan.Documents(sources, want, p, memory)
	for _, failure := range decoded.Failures {
		if sources[failure.Record] == nil {
			failure.Err.Err = errNoSource
		}
	}
	return decoded
}

// decodeFields gives one row for each hit's fields.
func (p *page) decodeFields(want rows.ColumnSet, memory extractor.Memory) extractor.Decoded {
	all := make([][]byte, len(p.hits))
	for i := range all {
		if all[i] = p.hits[i].fields; all[i] == nil {
			all[i] = []byte("{}")
		}
	}
	return filescan.Documents(all, want, p, memory)
}

// undecoded gives a row without entries for each hit.
func (p *page) undecoded(arena *rows.Arena, needSource bool) (decoded extractor.Decoded) {
	var records []int32
	for i := range p.hits {
		if needSource && p.hits[i].source == nil {
			decoded.Failures = append(decoded.Failures, extractor.Failure{Record: i, Err: rows.Locate(errNoSource, p.Place(i))})
		} else {
			records = append(records, int32(i))
		}
	}
	if records != nil {
		decoded.Chunks = []rows.Rows{rows.New(arena, len(records), nil, nil).WithRecords(p, records)}
	}
	return decoded
}
