package elastic

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"

	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/internal/stored"
	"github.com/rowmill/rowmill/rows"
)

// A source is a search over one point in time.
type source struct {
	Extractor
	dialect    dialect
	query      query
	pit        *pointInTime
	state      sourceState
	expired    error
	sliceField string // with a unique key, what slices can go by in any snapshot, if anything
	renewed    bool   // the saved snapshot is gone, so no other process knows of this one

	mu      sync.Mutex
	mapping *mapping // once it was needed
}

type sourceState struct {
	Search  string            `json:"search"` // a digest of what decides the rows
	PIT     string            `json:"pit"`
	Indices map[string]string `json:"indices,omitempty"` // their UUIDs by name, if there is a unique key
	Shards  int               `json:"shards,omitempty"`  // if the search is known to have just one index
	Schema  rows.Schema       `json:"schema"`
}

// A slice is a share of a search, as the server takes it.
type slice struct {
	ID    int    `json:"id,string"` // as the API of Elasticsearch specifies it
	Max   int    `json:"max"`
	Field string `json:"field,omitempty"`
}

var (
	sourceFormat = stored.Format[sourceState]{Name: "state of a search", Version: 1}
	sliceFormat  = stored.Format[slice]{Name: "slice of a search", Version: 1}
)

// Open takes the snapshot, or finds the saved one.
func (s Extractor) Open(ctx context.Context, saved []byte) (_ extractor.Source, err error) {
	if err := s.check(); err != nil {
		return nil, err
	}
	src := &source{Extractor: s}
	if src.query, err = s.parseQuery(); err != nil {
		return nil, err
	}
	if src.dialect, err = s.api.detect(ctx); err != nil {
		return nil, err
	}
	src.pit = &pointInTime{api: s.api, dialect: src.dialect, keepAlive: s.keepAlive}
	if err := src.adaptQuery(ctx); err != nil {
		return nil, err
	}
	search := digest(fmt.Appendf(nil, "%q", [][]string{{s.body, s.key}, s.fields, s.metadata}))
	if saved == nil {
		err = src.begin(ctx, search)
	} else {
		err = src.resume(ctx, search, saved)
	}
	if err != nil {
		return nil, err
	}
	return src, nil
}

func (s *source) begin(ctx context.Context, search string) (err error) {
	s.state.Search = search
	if s.state.Schema, err = s.columns(ctx); err != nil {
		return err
	}
	if s.key != "" {
		s.state.Indices, err = s.api.indices(ctx, s.index)
	} else {
		s.state.Shards, err = s.api.shardsOfOne(ctx, s.index)
	}
	if err != nil {
		return err
	}
	s.state.PIT, err = s.takeSnapshot(ctx)
	return err
}

func (s *source) takeSnapshot(ctx context.Context) (id string, err error) {
	if s.refresh {
		if err := s.api.refresh(ctx, s.index); err != nil {
			return "", err
		}
	}
	return s.pit.open(ctx, s.index)
}

func (s *source) resume(ctx context.Context, search string, saved []byte) (err error) {
	if s.state, err = sourceFormat.Decode(saved); err != nil {
		return err
	}
	if s.state.Search != search {
		return errors.New("the search differs from the one that this job instance began with")
	}
	if alive, err := s.pit.join(ctx, s.state.PIT); alive || err != nil {
		return err
	}
	if s.key == "" {
		s.expired = errors.New("its point in time has expired, and it is not read ByKey")
		return nil
	}
	indices, err := s.api.indices(ctx, s.index)
	if err != nil {
		return err
	}
	if !maps.Equal(indices, s.state.Indices) {
		s.expired = errors.New("its point in time has expired, and the name now stands for other indices")
		return nil
	}
	s.renewed = true
	_, err = s.takeSnapshot(ctx)
	return err
}

func (s *source) Schema() rows.Schema { return s.state.Schema }

func (s *source) State() ([]byte, error) { return sourceFormat.Encode(s.state), nil }

func (s *source) Expired() error { return s.expired }

// maxSlices is the servers' default limit.
const maxSlices = 1024

// Split gives slices, unless they would upset the order that the user asked for, or a restart by a key.
func (s *source) Split(_ context.Context, n int) (parts [][]byte, _ error) {
	if s.query.sorted || n < 2 || s.key != "" && s.sliceField == "" {
		return nil, nil
	}
	share := slice{Max: min(n, maxSlices), Field: s.sliceField}
	for ; share.ID < share.Max; share.ID++ {
		parts = append(parts, sliceFormat.Encode(share))
	}
	return parts, nil
}

func (s *source) Scan(ctx context.Context, scan extractor.Scan) (extractor.Cutter, error) {
	if s.expired != nil {
		return nil, s.expired
	}
	var from *cursor
	n := s.laneCount(scan)
	if scan.From != nil {
		at, err := cursorFormat.Decode(scan.From)
		if err != nil {
			return nil, err
		}
		from, n = &at, len(at.Lanes)
	}
	if n > 1 {
		return newLanes(ctx, s, scan, n, from)
	}
	var share *slice
	if scan.Part != nil {
		part, err := sliceFormat.Decode(scan.Part)
		if err != nil {
			return nil, err
		}
		share = &part
	}
	p, err := newPager(ctx, s, scan, share, from)
	if err != nil {
		return nil, err
	}
	return p, nil
}

// mapped returns the mapping, which it asks for once.
func (s *source) mapped(ctx context.Context) (_ *mapping, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.mapping == nil {
		s.mapping, err = s.api.mapping(ctx, s.index)
	}
	return s.mapping, err
}

func (s *source) Leave(ctx context.Context) error {
	if s.renewed {
		return s.Close(ctx)
	}
	s.pit.leave()
	return nil
}

func (s *source) Close(ctx context.Context) error { return s.pit.close(ctx) }
