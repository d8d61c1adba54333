package adapter

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/rows"
)

// Read reads every pair, in order of key.
func Read(client Client) extractor.Extractor { return reader{client} }

const version = "kv1:"

// A reader has nothing to open, so it is its own source.
type reader struct{ client Client }

func (reader) String() string              { return "KV()" }
func (reader) State() ([]byte, error)      { return []byte(version), nil }
func (reader) Close(context.Context) error { return nil }

func (r reader) Open(_ context.Context, saved []byte) (extractor.Source, error) {
	if saved != nil && string(saved) != version {
		return nil, fmt.Errorf("the checkpoint has the unknown version %q", saved)
	}
	return r, nil
}

func (reader) Schema() rows.Schema {
	schema, _ := rows.SchemaOf[Pair]() // it fails only for a field of an unsupported type
	return schema
}

func (r reader) Scan(_ context.Context, scan extractor.Scan) (extractor.Cutter, error) {
	return &pager{r.client, strings.TrimPrefix(string(scan.From), version)}, nil
}

type pager struct {
	client Client
	after  string
}

func (p *pager) Cut(ctx context.Context, _ extractor.Memory) (extractor.Piece, error) {
	pairs, err := p.client.List(ctx, p.after)
	if err != nil {
		return nil, err
	} else if len(pairs) == 0 {
		return nil, io.EOF
	}
	next := page{p.after, pairs}
	p.after = pairs[len(pairs)-1].Key
	return next, nil
}

func (*pager) Close() error { return nil }

type page struct {
	after string
	pairs []Pair
}

func (p page) Position() []byte { return []byte(version + p.after) }

// PositionAfter makes a restart go on from a key, since the page may be another by then.
func (p page) PositionAfter(n int) []byte { return []byte(version + p.pairs[n-1].Key) }

func (p page) Place(record int) rows.Place { return rows.Place{Source: "KV", Key: p.pairs[record].Key} }

func (p page) Decode() (extractor.Decoded, error) {
	chunk, err := rows.FromStructs(p.pairs)
	if err != nil {
		return extractor.Decoded{}, err
	}
	return extractor.Decoded{Chunks: []rows.Rows{chunk.WithOrigin(p, 0)}}, nil
}
