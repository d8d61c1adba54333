package elastic_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/internal/testkill"
	"github.com/rowmill/rowmill/internal/testservice"
)

func TestMain(m *testing.M) {
	testkill.Serve(runVictim)
	batch.ServeChild(serveChild)
	goleak.VerifyTestMain(m)
}

var (
	quickRetry = batch.Retry(4).Backoff(time.Millisecond, time.Millisecond)
	// patientRetry goes with a short timeout, which a busy server misses now and then.
	patientRetry = batch.Retry(100).Backoff(time.Millisecond, time.Millisecond)
)

// direct reaches the real server, and leaves no connection open.
var direct = &http.Client{Transport: &http.Transport{DisableKeepAlives: true, DisableCompression: true}}

// ask sends a request. own tells those of a test from those that it passes on for the adapter.
func ask(server, method, target, body string, own bool) (int, string, error) {
	request, err := http.NewRequest(method, server+target, strings.NewReader(body))
	if err != nil {
		return 0, "", err
	}
	request.Header.Set("Content-Type", "application/json")
	if own {
		request.Header.Set("X-Opaque-Id", "test")
	}
	reply, err := direct.Do(request)
	if err != nil {
		return 0, "", err
	}
	defer reply.Body.Close() //nolint:errcheck // it was only read
	text, err := io.ReadAll(reply.Body)
	return reply.StatusCode, string(text), err
}

func mustAsk(t *testing.T, method, target, body string) string {
	t.Helper()
	status, reply, err := ask(testservice.Elastic(t), method, target, body, true)
	if err != nil || status >= 300 || strings.Contains(reply, `"errors":true`) {
		t.Fatalf("%s %s: %d %.500s, %v", method, target, status, reply, err)
	}
	return reply
}

// onOpenSearch reports which kind of server the environment names.
func onOpenSearch(t *testing.T) bool {
	return strings.Contains(mustAsk(t, "GET", "/", ""), `"opensearch"`)
}

// indicesOf returns the indices that a name or a pattern stands for.
func indicesOf(t *testing.T, name string) []string {
	t.Helper()
	var reply map[string]any
	must(t, json.Unmarshal([]byte(mustAsk(t, "GET", "/"+name+"/_settings/index.uuid", "")), &reply))
	return slices.Sorted(maps.Keys(reply))
}

// indexName returns a name of the test's own. At the end, it drops the indices that start with it.
func indexName(t *testing.T) string {
	_, name := testservice.ElasticIndex(t)
	return name
}

// newIndex makes an index with the given field mappings. Document i has the id i.
func newIndex(t *testing.T, shards int, properties string, documents ...string) string {
	t.Helper()
	name := indexName(t)
	mustAsk(t, "PUT", "/"+name, fmt.Sprintf(
		`{"settings":{"number_of_shards":%d,"number_of_replicas":0,"refresh_interval":"-1","translog.durability":"async"},"mappings":{"properties":{%s}}}`, shards, properties))
	var body bytes.Buffer
	for i, document := range documents {
		fmt.Fprintf(&body, "{\"index\":{\"_id\":\"%d\"}}\n%s\n", i, document)
	}
	if len(documents) > 0 {
		mustAsk(t, "POST", "/"+name+"/_bulk?refresh=true", body.String())
	}
	return name
}

// numbered returns the documents {"n":from} up to, and without, {"n":to}.
func numbered(from, to int) (documents []string) {
	for n := from; n < to; n++ {
		documents = append(documents, fmt.Sprintf(`{"n":%d}`, n))
	}
	return documents
}

// searchable returns the documents of a small index by id, without refreshing it.
func searchable(t *testing.T, index string) map[string]string {
	t.Helper()
	var reply struct {
		Hits struct {
			Hits []struct {
				ID     string          `json:"_id"`
				Source json.RawMessage `json:"_source"`
			}
		}
	}
	must(t, json.Unmarshal([]byte(mustAsk(t, "GET", "/"+index+"/_search?size=10000", "")), &reply))
	documents := map[string]string{}
	for _, hit := range reply.Hits.Hits {
		documents[hit.ID] = string(hit.Source)
	}
	return documents
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T, options ...cmp.Option) {
	t.Helper()
	if diff := cmp.Diff(want, got, options...); diff != "" {
		t.Errorf("%s (-want +got):\n%.2000s", what, diff)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Errorf("got no error, want one with %q", parts)
		return
	}
	wantText(t, err.Error(), parts...)
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("got %s, want %q in it", text, part)
		}
	}
}
