package elastic

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"

	"github.com/rowmill/rowmill/extractor"
)

// Count implements [extractor.Counter], for a cursor that is indexed as an integer or a date.
func (s *source) Count(ctx context.Context, c extractor.Census) (counted extractor.Counted, _ error) {
	m, err := s.mapped(ctx)
	if err != nil {
		return counted, err
	}
	key, limits := "doc[params.field].value", object{}
	isWhole := func(p property) bool { return integerLimits[p.Type] > 0 }
	if c.To.Kind().IsTimestamp() {
		key, limits["format"], limits["lt"] = key+".toInstant().toEpochMilli()", encode("epoch_millis"), encode(c.To.Time().UnixMilli())
		isWhole = func(p property) bool { return p.Type == "date" || p.Type == "date_nanos" }
	} else {
		limits["lt"] = encode(c.To.Int())
	}
	if fields := m.fields[c.Column]; !c.From.IsNull() || fields == nil || slices.ContainsFunc(fields, func(p property) bool { return !isWhole(p) }) {
		return counted, errors.ErrUnsupported
	}
	body := filtered(filtered(s.query.body, m.filter(c.Where, s.Schema())), clause("range", c.Column, encode(limits)))
	script := object{
		"source": encode("long k = " + key + "; long n = params.buckets; return (k % n + n) % n"),
		"params": encode(object{"field": encode(c.Column), "buckets": encode(extractor.Buckets)}),
	}
	terms := object{"script": encode(script), "value_type": encode("long"), "size": encode(extractor.Buckets)}
	body["size"], body["track_total_hits"], body["aggregations"] = encode(0), encode(false), clause("cursors", "terms", encode(terms))
	page, err := s.pit.search(ctx, body)
	if status := statusOf(err); status == http.StatusBadRequest || status == http.StatusForbidden || err != nil && hasType(err, "too_many_buckets_exception") {
		return counted, errors.ErrUnsupported // as where scripts are turned off, or the field has no doc values
	} else if err != nil {
		return counted, err
	}
	var answer struct {
		Cursors struct {
			Buckets []struct {
				Key  uint16
				Rows int64 `json:"doc_count"`
			}
		}
	}
	err = json.Unmarshal(page.aggregations, &answer)
	counted.Rows = map[int]int64{}
	for _, bucket := range answer.Cursors.Buckets {
		counted.Rows[int(bucket.Key)%extractor.Buckets] = bucket.Rows
	}
	return counted, malformed(err)
}
