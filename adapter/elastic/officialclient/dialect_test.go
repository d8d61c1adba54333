package officialclient_test

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rowmill/rowmill/internal/invariants"
	"github.com/rowmill/rowmill/internal/testservice"
)

// TestSuiteInElasticsearchsDialect runs the adapter's tests, as they are, on what seems to be Elasticsearch 8.
func TestSuiteInElasticsearchsDialect(t *testing.T) {
	behind, err := url.Parse(testservice.Elastic(t))
	if err != nil {
		t.Fatal(err)
	}
	e := &elasticsearch8{t: t, behind: behind}
	if !strings.Contains(e.get("/"), `"opensearch"`) {
		t.Skip("the server is Elasticsearch itself")
	}
	server := httptest.NewServer(e)
	defer server.Close()
	suite := exec.CommandContext(t.Context(), "go", "test", "-count=1", fmt.Sprint("-race=", invariants.Enabled), "..")
	suite.Env = append(os.Environ(), "ROWMILL_ELASTIC_URL="+server.URL)
	if out, err := suite.CombinedOutput(); err != nil || e.checked.Load() == 0 {
		t.Errorf("%v, after %d requests were checked\n%s", err, e.checked.Load(), out)
	}
	t.Logf("%d requests were checked", e.checked.Load())
}

// An elasticsearch8 takes only what Elasticsearch would, and translates it for OpenSearch.
type elasticsearch8 struct {
	t                *testing.T
	behind           *url.URL
	checked, renames atomic.Int64
}

type object = map[string]json.RawMessage

func (e *elasticsearch8) get(target string) string {
	reply, err := http.Get(e.behind.String() + target)
	if err != nil {
		e.t.Error(err)
		return ""
	}
	text, err := io.ReadAll(reply.Body)
	if err := errors.Join(err, reply.Body.Close()); err != nil {
		e.t.Error(err)
	}
	return string(text)
}

func (e *elasticsearch8) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Elastic-Product", "Elasticsearch")
	body, err := plainBody(r)
	if err != nil { // the client was killed
		return
	}
	if r.Header.Get("X-Opaque-Id") != "test" { // the tests' own requests use more of the API
		e.checked.Add(1)
		err = checkRequest(r, body)
	}
	index := strings.Split(r.URL.Path, "/")[1]
	if err == nil {
		body, index, err = e.translate(r, body, index)
	}
	if err != nil {
		e.t.Errorf("Elasticsearch would refuse %s %s: %v", r.Method, r.URL, err)
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	proxy := httputil.NewSingleHostReverseProxy(e.behind)
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	if r.URL.Path == "/" || strings.Contains(r.URL.Path, "/_search") || strings.HasSuffix(r.URL.Path, "/_bulk") {
		r.Header.Del("Accept-Encoding")
		proxy.ModifyResponse = func(reply *http.Response) error { return e.translateReply(reply, index) }
	}
	proxy.ServeHTTP(w, r)
}

func plainBody(r *http.Request) (_ []byte, err error) {
	var body io.Reader = r.Body
	if r.Header.Get("Content-Encoding") == "gzip" {
		r.Header.Del("Content-Encoding")
		if body, err = gzip.NewReader(body); err != nil {
			return nil, err
		}
	}
	return io.ReadAll(body)
}

// A point in time's id changes with every reply, as Elasticsearch's may. It also carries the index.
var (
	ownID    = regexp.MustCompile(`"id":"renamed \d+ (\S+) ([^"]+)"`)
	actualID = regexp.MustCompile(`"pit_id":"([^"]+)"`)
)

func (e *elasticsearch8) translate(r *http.Request, body []byte, index string) (_ []byte, _ string, err error) {
	switch id := ownID.FindSubmatch(body); {
	case r.URL.Path != "/_pit" && strings.HasSuffix(r.URL.Path, "/_pit"):
		r.URL.Path, r.URL.RawPath = "/"+index+"/_search/point_in_time", ""
	case r.URL.Path != "/_pit" && r.URL.Path != "/_search":
	case id == nil:
		err = errors.New("it never gave this point in time")
	case r.URL.Path == "/_pit":
		r.URL.Path, body = "/_search/point_in_time", fmt.Appendf(nil, `{"pit_id":["%s"]}`, id[2])
	default:
		index = string(id[1])
		body, err = e.translateSearch(bytes.Replace(body, id[0], fmt.Appendf(nil, `"id":"%s"`, id[2]), 1), index)
	}
	return body, index, err
}

func (e *elasticsearch8) translateSearch(body []byte, index string) ([]byte, error) {
	var all object
	var search struct {
		Sort  []json.RawMessage
		After []json.RawMessage `json:"search_after"`
	}
	if err := errors.Join(json.Unmarshal(body, &all), json.Unmarshal(body, &search)); err != nil || search.Sort == nil {
		return body, err
	}
	has := func(field string) bool {
		return slices.ContainsFunc(search.Sort, func(key json.RawMessage) bool { return string(key) == strconv.Quote(field) })
	}
	if has("_id") || bytes.Contains(all["slice"], []byte(`"_id"`)) {
		return nil, errors.New("it can neither sort nor slice a point in time by _id")
	}
	for i, key := range search.Sort {
		search.Sort[i] = e.withMissingNanos(key, index)
	}
	// Elasticsearch adds its tiebreaker unless search_after has no value for it.
	// Only with _index is OpenSearch's as unique.
	if has("_shard_doc") {
		search.Sort = append(search.Sort, []byte(`"_index"`))
	} else if len(search.After) != len(search.Sort) {
		search.Sort = append(search.Sort, []byte(`"_shard_doc"`), []byte(`"_index"`))
	}
	var err error
	if all["sort"], err = json.Marshal(search.Sort); err != nil {
		return nil, err
	}
	return json.Marshal(all)
}

// withMissingNanos spells out the value that stands for a missing date_nanos, where OpenSearch's own would hang it.
func (e *elasticsearch8) withMissingNanos(key json.RawMessage, index string) json.RawMessage {
	var fields map[string]struct{ Order, Missing string }
	if json.Unmarshal(key, &fields) != nil {
		return key
	}
	for field, o := range fields {
		if (o.Order == "desc") != (o.Missing == "_first") && strings.Contains(e.get("/"+index+"/_field_caps?fields="+field), `"type":"date_nanos"`) {
			return fmt.Appendf(nil, `{%q:{"order":%q,"missing":0}}`, field, cmp.Or(o.Order, "asc"))
		}
	}
	return key
}

func (e *elasticsearch8) translateReply(reply *http.Response, index string) error {
	body, err := io.ReadAll(reply.Body)
	if err := errors.Join(err, reply.Body.Close()); err != nil {
		return err
	}
	key := "pit_id"
	switch path := reply.Request.URL.Path; {
	case path == "/":
		body = []byte(`{"version":{"number":"8.19.7","build_flavor":"default"},"tagline":"You Know, for Search"}`)
	case strings.HasSuffix(path, "/_bulk"):
		body = bytes.ReplaceAll(body, []byte("mapper_parsing_exception"), []byte("document_parsing_exception"))
	case strings.HasSuffix(path, "/point_in_time"):
		key = "id"
	}
	body = actualID.ReplaceAll(body, fmt.Appendf(nil, `%q:"renamed %d %s $1"`, key, e.renames.Add(1), index))
	reply.Body = io.NopCloser(bytes.NewReader(body))
	reply.Header.Set("Content-Length", strconv.Itoa(len(body)))
	return nil
}
