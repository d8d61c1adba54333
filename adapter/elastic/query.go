package elastic

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// An object is a JSON object whose values stay as they were written.
type object map[string]json.RawMessage

// A query is the body of a search, less what changes from page to page.
type query struct {
	body   object    // without the sort
	sort   []sortKey // the user's, or the unique key
	sorted bool      // by the user
	plain  bool      // it only chooses and orders whole documents, so a filter changes nothing else
}

// A sortKey is one level of a sort.
type sortKey struct {
	field   string
	options object
}

// reserved lists the keys that a body must not have, each with the reason.
var reserved = map[string]string{
	"size":             "use Size for the hits in a page, or the flow's Limit for their total",
	"from":             "the search pages by itself, from the first hit",
	"search_after":     "the search pages by itself; use a range query to start further on",
	"pit":              "the search opens and closes its own point in time",
	"track_total_hits": "the search always takes the exact total, to check that nothing is lost",
	"slice":            "use flow.Partitions",
	"terminate_after":  "use the flow's Limit",
	"collapse":         "collapsed hits cannot be checked against the total",
}

func (s Extractor) parseQuery() (query, error) {
	q, err := parseBody(s.body)
	if err != nil {
		return q, err
	}
	_, hasQuery := q.body["query"]
	q.plain = s.fields == nil && (len(q.body) == 0 || len(q.body) == 1 && hasQuery)
	if s.fields != nil {
		if _, taken := q.body["fields"]; taken {
			return q, errors.New(`the body must not set "fields" as well as Fields`)
		}
		q.body["fields"], q.body["_source"] = encode(s.fields), encode(false)
	}
	for _, name := range s.metadata {
		if option := metadata[name].option; option != "" {
			q.body[option] = encode(true)
		}
	}
	return q, nil
}

func parseBody(body string) (query, error) {
	q := query{body: object{}}
	if strings.TrimSpace(body) == "" {
		return q, nil
	}
	text := jsontext.Value(body)
	if err := text.Compact(jsontext.AllowDuplicateNames(false), jsontext.AllowInvalidUTF8(false)); err != nil {
		return q, fmt.Errorf("the body is not JSON: %w", err)
	}
	if text.Kind() != '{' || json.Unmarshal(text, &q.body) != nil {
		return q, errors.New("the body is not a JSON object")
	}
	for _, key := range slices.Sorted(maps.Keys(q.body)) {
		if reason, ok := reserved[key]; ok {
			return q, fmt.Errorf("the body must not set %q: %s", key, reason)
		}
	}
	if sort, ok := q.body["sort"]; ok {
		delete(q.body, "sort")
		if err := q.addSort(sort); err != nil {
			return q, fmt.Errorf("the body's sort must be a field, an object or a list of those: %w", err)
		}
	}
	q.sorted = len(q.sort) > 0
	return q, nil
}

// addSort reads any of the forms "a", {"a":"desc"}, {"a":{"order":"desc"},"b":…} and […].
func (q *query) addSort(sort []byte) error {
	r := newReader(sort)
	switch r.PeekKind() {
	case '[':
		return r.items(func() error {
			item, err := r.raw()
			if err != nil {
				return err
			}
			return q.addSort(item)
		})
	case '"':
		q.sort = append(q.sort, sortKey{unquote(sort), object{}})
		return nil
	}
	return r.members(func(name []byte) error {
		key := sortKey{field: unquote(name)}
		value, err := r.raw()
		if err == nil && value[0] == '{' {
			err = json.Unmarshal(value, &key.options)
		} else {
			key.options = object{"order": value}
		}
		q.sort = append(q.sort, key)
		return err
	})
}

// adaptQuery adds what the server needs to give each document once and whole.
func (s *source) adaptQuery(ctx context.Context) error {
	q := &s.query
	if _, chosen := q.body["_source"]; !chosen && s.dialect.hidesVectors() {
		q.body["_source"] = []byte(`{"exclude_vectors":false}`)
	}
	if s.key != "" {
		if err := s.sortByKey(ctx); err != nil {
			return fmt.Errorf("ByKey(%q): %w", s.key, err)
		}
		return nil
	}
	if s.dialect.openSearch {
		return s.guardNanos(ctx)
	}
	return nil
}

// wholeSort returns a sort that leaves no ties in a slice, which may be nil. Should the name have come
// to stand for more shards while the snapshot was taken, the hits fall short of their total.
func (s *source) wholeSort(share *slice) []sortKey {
	sort, shards := slices.Clone(s.query.sort), s.state.Shards
	if s.key != "" {
		return sort
	}
	oneShard := shards == 1 || shards > 1 && share != nil && share.Max >= shards
	for _, field := range s.dialect.tiebreakers(s.query.sorted, shards > 0, oneShard) {
		if !slices.ContainsFunc(sort, func(k sortKey) bool { return k.field == field }) {
			sort = append(sort, sortKey{field, object{}})
		}
	}
	return sort
}

// guardNanos makes the least date_nanos, 0, stand for a missing one where OpenSearch would take
// a negative number, on which it hangs or fails.
func (s *source) guardNanos(ctx context.Context) error {
	for _, key := range s.query.sort {
		if strings.HasPrefix(key.field, "_") || !key.missingIsLeast() {
			continue
		}
		types, err := s.api.fieldTypes(ctx, s.index, key.field)
		if err != nil {
			return err
		}
		if slices.Contains(types, "date_nanos") || key.is("numeric_type", "date_nanos") {
			key.options["missing"] = []byte("0")
		}
	}
	return nil
}

func (k sortKey) is(option, value string) bool {
	return strings.EqualFold(unquote(k.options[option]), value)
}

func (k sortKey) missingIsLeast() bool {
	if k.is("order", "desc") {
		return k.options["missing"] == nil || k.is("missing", "_last")
	}
	return k.is("missing", "_first")
}

func (k sortKey) MarshalJSON() ([]byte, error) {
	if len(k.options) == 0 {
		return encode(k.field), nil
	}
	return json.Marshal(map[string]object{k.field: k.options})
}
