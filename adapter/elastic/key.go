package elastic

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// keyTypes are the types whose sort values are the same in every snapshot, and fit a range query.
var keyTypes = []string{"keyword", "long", "integer", "short", "byte", "unsigned_long"}

// sortByKey makes the unique key the whole sort. A tiebreaker would tie it to one snapshot.
func (s *source) sortByKey(ctx context.Context) error {
	if !s.query.sorted {
		s.query.sort = []sortKey{{s.key, object{}}}
	}
	if sort := s.query.sort; len(sort) > 1 || sort[0].field != s.key {
		return errors.New("the body must have no sort but this field")
	}
	types, err := s.api.fieldTypes(ctx, s.index, s.key)
	switch {
	case err != nil:
		return err
	case len(types) != 1 || !slices.Contains(keyTypes, types[0]):
		return fmt.Errorf("the field must be a keyword or an integer, and it is mapped as %q", types)
	case s.dialect.openSearch:
		s.sliceField = "_id"
	case types[0] != "keyword":
		// Elasticsearch's own slices differ from one snapshot to the next, and it takes no field but a number.
		s.sliceField = s.key
	}
	return nil
}

// firstOnly drops the tiebreaker that Elasticsearch adds to a hit's sort values, and does without if search_after lacks it.
func firstOnly(sort []byte) []byte {
	r := newReader(sort)
	if _, err := r.ReadToken(); err != nil {
		return nil
	}
	first, err := r.raw()
	if err != nil {
		return nil
	}
	return slices.Concat([]byte("["), first, []byte("]"))
}

// startAtKey narrows the scan to the keys after its cursor, so that the rest has a total of its
// own in whichever snapshot it is read. It checks for the documents that this would leave out.
func (p *pager) startAtKey(ctx context.Context) error {
	key := p.source.key
	lacking, err := p.count(ctx, not(exists(key)))
	if err != nil {
		return err
	}
	if lacking > 0 {
		return fmt.Errorf("it is missing from %d of the documents", lacking)
	}
	if p.at.Read, p.at.Total = 0, uncounted; p.at.After == nil {
		return nil
	}
	var last [1]json.RawMessage
	if err := json.Unmarshal(p.at.After, &last); err != nil {
		return malformed(err)
	}
	tied, err := p.count(ctx, clause("term", key, last[0]))
	if err != nil {
		return err
	}
	if tied > 1 {
		return fmt.Errorf("%d documents have the value %s", tied, last[0])
	}
	beyond := "gt"
	if p.source.query.sort[0].is("order", "desc") {
		beyond = "lt"
	}
	p.body = filtered(p.body, clause("range", key, encode(object{beyond: last[0]})))
	return nil
}

// count returns how many of the scan's documents pass a filter.
func (p *pager) count(ctx context.Context, filter json.RawMessage) (int64, error) {
	body := maps.Clone(filtered(p.body, filter))
	body["size"], body["track_total_hits"] = encode(0), encode(true)
	page, err := p.source.pit.search(ctx, body)
	if err != nil {
		return 0, err
	}
	return page.total.Value, nil
}
