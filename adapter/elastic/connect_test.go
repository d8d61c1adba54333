package elastic_test

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rowmill/rowmill/adapter/elastic"
	"github.com/rowmill/rowmill/internal/testservice"
)

const secret = "s3cret"

// guarded puts TLS and a check of credentials before the real server, under the path /search.
func guarded(t *testing.T) (address string, ca elastic.Option) {
	behind := testservice.Elastic(t)
	server := httptest.NewUnstartedServer(http.StripPrefix("/search", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		if (user != "etl" || password != secret) && !strings.EqualFold(r.Header.Get("Authorization"), "ApiKey "+secret) {
			http.Error(w, "refused "+password+r.Header.Get("Authorization"), http.StatusUnauthorized)
			return
		}
		_, body, _ := ask(behind, r.Method, r.URL.Path, "", false)
		fmt.Fprint(w, body)
	})))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	return server.URL + "/search/", elastic.CACert(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
}

func TestConnect(t *testing.T) {
	address, ca := guarded(t)
	signed := func(userinfo string) string { return strings.Replace(address, "://", "://"+userinfo+"@", 1) }
	type options = []elastic.Option
	for name, c := range map[string]struct {
		address string
		options options
		want    string // in the error
	}{
		"basic auth":         {address, options{ca, elastic.BasicAuth("etl", secret)}, ""},
		"API key":            {address, options{ca, elastic.APIKey(secret)}, ""},
		"in the address":     {signed("etl:" + secret), options{ca}, ""},
		"wrong password":     {signed("etl:no" + secret), options{ca}, "401 Unauthorized"},
		"wrong key":          {address, options{ca, elastic.APIKey("no" + secret)}, "401 Unauthorized"},
		"key with a newline": {address, options{ca, elastic.APIKey(secret + "\nx")}, "Authorization"},
		"empty key":          {address, options{ca, elastic.APIKey("")}, "is empty"},
		"two credentials":    {signed("etl:" + secret), options{ca, elastic.APIKey(secret)}, "more than one"},
		"unknown authority":  {signed("etl:" + secret), nil, "certificate"},
		"not a certificate":  {address, options{elastic.CACert([]byte(secret))}, "no PEM certificate"},
		"unescaped percent":  {signed("etl:%" + secret), nil, "percent-encoded"},
		"unescaped slash":    {signed("127.0.0.1:1/" + secret), nil, "percent-encoded"},
		"no scheme":          {"etl:" + secret + "@127.0.0.1:1", nil, "must have the form"},
	} {
		t.Run(name, func(t *testing.T) {
			client, err := elastic.Connect(t.Context(), c.address, c.options...)
			shown := fmt.Sprint(err)
			if c.want == "" {
				must(t, err)
				defer client.Close()
				equal(t, "address", client.String()+"/", address)
				shown = fmt.Sprintf("%+v %#v %v %v", client, client, elastic.Search(client, "a"), elastic.BulkIndex(client, "a"))
			} else {
				wantError(t, err, c.want)
			}
			if strings.Contains(shown, secret) {
				t.Errorf("the secret shows in %s", shown)
			}
		})
	}
}

func TestConnectToAnotherKindOfServer(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") }))
	defer server.Close()
	_, err := elastic.Connect(t.Context(), server.URL)
	wantError(t, err, server.URL, "neither Elasticsearch nor OpenSearch")
}

func TestCompression(t *testing.T) {
	t.Parallel()
	behind, err := url.Parse(testservice.Elastic(t))
	must(t, err)
	var zippedRequests, zippedReplies atomic.Int32
	count := func(n *atomic.Int32, header http.Header) {
		if header.Get("Content-Encoding") == "gzip" {
			n.Add(1)
		}
	}
	server := httptest.NewServer(&httputil.ReverseProxy{
		Transport: direct.Transport,
		Rewrite: func(r *httputil.ProxyRequest) {
			count(&zippedRequests, r.In.Header)
			r.SetURL(behind)
			if password, ok := behind.User.Password(); ok {
				r.Out.SetBasicAuth(behind.User.Username(), password)
			}
		},
		ModifyResponse: func(r *http.Response) error {
			count(&zippedReplies, r.Header)
			return nil
		},
	})
	defer server.Close()
	client, err := elastic.Connect(t.Context(), server.URL, elastic.Compress())
	must(t, err)
	defer client.Close()
	index := indexName(t)
	store(t, elastic.BulkIndex(client, index), numbered(0, 50)...)
	wantOnce(t, elastic.Search(client, index), numbered(0, 50))
	if zippedRequests.Load() == 0 || zippedReplies.Load() == 0 {
		t.Errorf("%d requests and %d replies were compressed", zippedRequests.Load(), zippedReplies.Load())
	}
}
