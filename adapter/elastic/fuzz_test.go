package elastic

import (
	"bytes"
	"encoding/json"
	"strconv"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/internal/expect"
	"github.com/rowmill/rowmill/rows"
)

// below follows keys through JSON with the standard library. It gives nil where they lead nowhere.
func below(value json.RawMessage, keys ...string) json.RawMessage {
	for _, key := range keys {
		var members map[string]json.RawMessage
		_ = json.Unmarshal(value, &members) // anything but an object has none
		value = members[key]
	}
	return value
}

func itemsOf(value json.RawMessage) (items []json.RawMessage) {
	_ = json.Unmarshal(value, &items) // anything but an array has none
	return items
}

func FuzzReply(f *testing.F) {
	f.Add([]byte(`{"pit_id":"p","timed_out":false,"_shards":{"total":1,"failed":0},"hits":{"total":{"value":2,"relation":"eq"},"hits":[` +
		`{"_index":"i","_id":"1","_score":null,"_source":{"a":[1,{"b":"\"}"}],"n":9007199254740993},"sort":[1,"x"]}, {"_id":"2","_routing":"r","fields":{"a":[1]}}]}}`))
	f.Add([]byte(`{"_shards":{"total":2,"failed":1,"failures":[{"reason":{"type":"t","caused_by":{"reason":"r"}}}]},"hits":{"hits":[]}}`))
	f.Add([]byte(`{"errors":true,"items":[{"index":{"_id":"1","status":201}},{"create":{"status":400,"error":{"type":"t","root_cause":[{"reason":"r"}]}}}]}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		// A server repeats no key, and escapes none of its own.
		comparable := jsontext.Value(body).IsValid() && !bytes.Contains(body, []byte(`\u`))
		if p, err := readPage(body); err == nil {
			_ = p.complete()
			decoded := p.decode(rows.ColumnSet{}, extractor.Memory{})
			records := len(decoded.Failures)
			for _, chunk := range decoded.Chunks {
				records += chunk.Len()
			}
			expect.Equal(t, records, len(p.hits))
			if comparable {
				want := itemsOf(below(body, "hits", "hits"))
				expect.Equal(t, len(p.hits), len(want))
				for i, h := range p.hits {
					for key, got := range map[string][]byte{"_id": h.id, "_source": h.source, "fields": h.fields, "sort": h.sort} {
						expect.Equal(t, string(got), string(below(want[i], key)))
					}
				}
			}
		}
		want := itemsOf(below(body, "items"))
		if outcomes, err := readOutcomes(reply{body: body}, len(want)); err == nil && comparable {
			for i, o := range outcomes {
				var actions map[string]json.RawMessage
				expect.Is(t, json.Unmarshal(want[i], &actions), nil)
				for _, action := range actions {
					if status, _ := strconv.Atoi(string(below(action, "status"))); len(actions) == 1 && o.failure != &divertedCause {
						expect.Equal(t, o.status, status)
					}
				}
			}
		}
	})
}
