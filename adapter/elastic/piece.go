package elastic

import (
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/internal/filescan"
	"github.com/rowmill/rowmill/rows"
)

// A piece is a page, or some of its hits, that is still to be decoded.
type piece struct {
	source *source
	page   page
	from   cursor
	slice  int
	lanes  []cursor // or nil; by slice
	want   rows.ColumnSet
	memory extractor.Memory
}

func (p *piece) Position() []byte { return p.position(p.from) }

func (p *piece) PositionAfter(n int) []byte {
	if p.source.yields == pages {
		n = len(p.page.hits)
	}
	return p.position(p.after(n))
}

func (p *piece) position(at cursor) []byte {
	if p.lanes != nil {
		all := slices.Clone(p.lanes)
		all[p.slice] = at
		at = cursor{Lanes: all}
	}
	return cursorFormat.Encode(at)
}

func (p *piece) after(hits int) cursor {
	at := p.from
	at.After, at.Read = p.page.hits[hits-1].sort, at.Read+int64(hits)
	return at
}

func (p *piece) Decode() (decoded extractor.Decoded, _ error) {
	s := p.source
	switch {
	case s.yields == pages:
		return filescan.Documents([][]byte{p.page.body}, p.want, p.origin(), p.memory), nil
	case s.yields == verbatim:
		decoded = p.page.undecoded(p.memory.Chunks, true)
	case s.needsNoDocument(p.want):
		decoded = p.page.undecoded(p.memory.Chunks, false)
	case s.fields != nil:
		decoded = p.page.decodeFields(p.want, p.memory)
	default:
		decoded = p.page.decode(p.want, p.memory)
	}
	for i, chunk := range decoded.Chunks {
		decoded.Chunks[i] = p.withMetadata(chunk)
	}
	wanted := s.Schema().Keep(p.want.Has).Fields()
	return conform(decoded, rows.NewSchema(wanted...), s.fields != nil), nil
}

func (p *piece) withMetadata(chunk rows.Rows) rows.Rows {
	for _, name := range p.source.metadata {
		if !p.want.Has(name) {
			continue
		}
		values, of := make([]entry.Value, chunk.Len()), metadata[name].of
		for i := range values {
			switch raw := of(&p.page.hits[chunk.Record(i)]); {
			case raw == nil || raw[0] == 'n':
			case raw[0] == '"':
				values[i] = entry.Binary(entry.KindString, unquote(raw))
			default: // the schema's type reads the number
				values[i] = entry.Binary(entry.KindString, string(raw))
			}
		}
		chunk = chunk.With(name, rows.ColumnOf(chunk.Arena(), values))
	}
	return chunk
}

// metadata describes the parts of a hit that can be columns.
var metadata = map[string]struct {
	typ    entry.Type
	of     func(*hit) []byte
	option string // of the body, without which hits lack it
}{
	"_id":      {entry.StringType, func(h *hit) []byte { return h.id }, ""},
	"_index":   {entry.StringType, func(h *hit) []byte { return h.index }, ""},
	"_routing": {entry.StringType, func(h *hit) []byte { return h.routing }, ""},
	"_version": {entry.Int64Type, func(h *hit) []byte { return h.version }, "version"},
	"_score":   {entry.Float64Type, func(h *hit) []byte { return h.score }, "track_scores"},
}

// origin names a whole page by what stays the same in another snapshot.
func (p *piece) origin() pageOrigin {
	key := fmt.Sprintf("page from hit %d of slice %d", p.from.Read+1, p.slice)
	if p.source.key != "" {
		key = fmt.Sprintf("page from key %s", p.page.hits[0].sort)
	}
	return pageOrigin{Source: p.source.index, Key: key}
}

type pageOrigin rows.Place

func (o pageOrigin) Place(int) rows.Place { return rows.Place(o) }
