package officialclient_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"github.com/elastic/go-elasticsearch/v8"
	"github.com/elastic/go-elasticsearch/v8/typedapi"
	"github.com/elastic/go-elasticsearch/v8/typedapi/core/closepointintime"
	"github.com/elastic/go-elasticsearch/v8/typedapi/core/mget"
	"github.com/elastic/go-elasticsearch/v8/typedapi/core/search"
	"github.com/elastic/go-elasticsearch/v8/typedapi/indices/create"
	"github.com/elastic/go-elasticsearch/v8/typedapi/indices/updatealiases"
	"github.com/elastic/go-elasticsearch/v8/typedapi/types"
)

// An endpoint is a call of the typed API, and the check of its body, or nil if it takes none.
type endpoint struct {
	call interface {
		HttpRequest(context.Context) (*http.Request, error)
	}
	body func([]byte) error
}

// endpoints returns the calls that the adapter may make, addressed to one index.
func endpoints(index string) []endpoint {
	api := typedapi.New(&elasticsearch.BaseClient{}) // it only builds requests
	return []endpoint{
		{api.Info(), nil},
		{api.Search(), fits[search.Request]},
		{api.Search().Index(index), fits[search.Request]},
		{api.OpenPointInTime(index), nil},
		{api.ClosePointInTime(), fits[closepointintime.Request]},
		{api.FieldCaps().Index(index), nil},
		{api.Mget(), fits[mget.Request]},
		{api.Bulk().Index(index), fitsBulk},
		{api.Indices.Create(index), fits[create.Request]},
		{api.Indices.Delete(index), nil},
		{api.Indices.Get(index), nil},
		{api.Indices.GetAlias().Index(index), nil},
		{api.Indices.GetMapping().Index(index), nil},
		{api.Indices.GetSettings().Index(index).Name("index.uuid"), nil},
		{api.Indices.GetSettings().Index(index).Name("index.number_of_shards"), nil},
		{api.Indices.Refresh().Index(index), nil},
		{api.Indices.UpdateAliases(), fits[updatealiases.Request]},
	}
}

// checkRequest returns an error unless the typed API could have made the request.
func checkRequest(r *http.Request, body []byte) error {
	index, _, _ := strings.Cut(r.URL.Path[1:], "/")
	if strings.HasPrefix(index, "_") || index == "" {
		index = "none"
	}
	for _, e := range endpoints(index) {
		own, err := e.call.HttpRequest(r.Context())
		if err != nil {
			return err
		}
		if own.Method != r.Method || own.URL.Path != r.URL.Path {
			continue
		}
		for parameter := range r.URL.Query() {
			if !hasSetter(e.call, parameter) {
				return fmt.Errorf("it has no parameter %q", parameter)
			}
		}
		if e.body != nil {
			return e.body(body)
		}
		if len(body) > 0 {
			return fmt.Errorf("it takes no body, and got %s", body)
		}
		return nil
	}
	return fmt.Errorf("it has no %s %s", r.Method, r.URL.Path)
}

func hasSetter(call any, parameter string) bool {
	for method := range reflect.TypeOf(call).Methods() {
		if strings.EqualFold(method.Name, strings.ReplaceAll(parameter, "_", "")) {
			return true
		}
	}
	return false
}

// fits checks that T reads a body, and keeps every key of it.
func fits[T any](body []byte) error {
	var typed T
	if err := json.Unmarshal(body, &typed); err != nil {
		return fmt.Errorf("%T: %w: %s", typed, err, body)
	}
	back, err := json.Marshal(typed)
	if err != nil {
		return err
	}
	var sent, kept any
	if err := json.Unmarshal(body, &sent); err != nil {
		return err
	}
	if err := json.Unmarshal(back, &kept); err != nil {
		return err
	}
	if lost := lostKey(sent, kept); lost != "" {
		return fmt.Errorf("%T has no %s: %s", typed, lost, body)
	}
	return nil
}

// lostKey returns the path of a key that sent has and kept lacks. The typed API spells out what
// may be written short, such as a list of one, and leaves out what is empty.
func lostKey(sent, kept any) string {
	keptItems, isList := kept.([]any)
	if !isList {
		keptItems = []any{kept}
	}
	switch sent := sent.(type) {
	case []any:
		for i := range min(len(sent), len(keptItems)) {
			if lost := lostKey(sent[i], keptItems[i]); lost != "" {
				return lost
			}
		}
	case map[string]any:
		members, _ := append(keptItems, nil)[0].(map[string]any)
		for key, value := range sent {
			inner, isObject := value.(map[string]any)
			if _, ok := members[key]; !ok && value != nil && (!isObject || len(inner) > 0) {
				return "." + key
			}
			if lost := lostKey(value, members[key]); lost != "" {
				return "." + key + lost
			}
		}
	}
	return ""
}

func fitsBulk(body []byte) error {
	lines := bytes.Split(body, []byte("\n"))
	for len(lines) > 1 {
		action := lines[0]
		err := fits[types.OperationContainer](action)
		if lines = lines[1:]; err == nil && bytes.HasPrefix(action, []byte(`{"update"`)) {
			err = fits[types.UpdateAction](lines[0])
		}
		if err != nil {
			return err
		}
		if !bytes.HasPrefix(action, []byte(`{"delete"`)) {
			lines = lines[1:]
		}
	}
	if len(lines) != 1 || len(lines[0]) > 0 {
		return fmt.Errorf("the bulk request ends badly: %s", body)
	}
	return nil
}

func TestTheCheckRefusesOpenSearchsDialect(t *testing.T) {
	for _, c := range []struct{ method, target, body, want string }{
		{"POST", "/a/_search/point_in_time?keep_alive=1m", "", "has no POST"},
		{"POST", "/a/_pit?keep_alive=1m&allow_partial_pit_creation=false", "", "no parameter"},
		{"DELETE", "/_pit", `{"pit_id":["a"]}`, "has no .pit_id"},
		{"POST", "/_search", `{"slice":{"id":"0","most":2}}`, "has no .slice.most"},
		{"POST", "/_search", `{"size":"many"}`, "many"},
		{"POST", "/a/_bulk", `{"index":{"_routing":"a"}}` + "\n{}\n", "has no .index._routing"},
	} {
		r, err := http.NewRequestWithContext(t.Context(), c.method, c.target, nil)
		if err == nil {
			err = checkRequest(r, []byte(c.body))
		}
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s %s: got %v, want %q", c.target, c.body, err, c.want)
		}
	}
}
