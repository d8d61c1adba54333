package httpapi_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/rowmill/rowmill/adapter/httpapi"
	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/loader"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	total  = 10
	secret = "s3cr3t/key+0123"
	// Cursors are past what a float or an int64 holds.
	cursorPrefix = "9007199254740993123"
)

var (
	quickly = batch.Retry(3).Backoff(time.Microsecond, time.Microsecond)
	// patiently goes with a short timeout, which a busy machine misses now and then.
	patiently = batch.Retry(100).Backoff(time.Microsecond, time.Microsecond)
)

func serve(t *testing.T, handler http.HandlerFunc) (url string, requests *atomic.Int64) {
	requests = new(atomic.Int64)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		handler(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL, requests
}

func fixed(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) }
}

func records(from, to int) (list []string) {
	for i := from; i < min(to, total); i++ {
		list = append(list, fmt.Sprintf(`{"id":%d}`, i))
	}
	return list
}

func lines(from, to int) string { return strings.Join(records(from, to), "\n") + "\n" }

// paged knows every kind of paging, and gives three rows a page whatever is asked for.
func paged(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	from, _ := strconv.Atoi(query.Get("offset") + strings.TrimPrefix(query.Get("after"), cursorPrefix))
	if page, err := strconv.Atoi(query.Get("page")); err == nil {
		from = (page - 1) * 3
	}
	next, cursor := "null", "null"
	if from+3 < total {
		query.Set("offset", fmt.Sprint(from+3))
		w.Header().Add("Link", `</a,b>; title="x, <y>; rel=next"; rel=prev`)
		w.Header().Add("Link", `</first>; rel="first", <?`+query.Encode()+`>; REL="last next"`)
		next, cursor = strconv.Quote("/items?"+query.Encode()), fmt.Sprint(cursorPrefix, from+3)
	}
	fmt.Fprintf(w, `{"data": [ %s ], "meta": {"next": %s, "cursor": %s}}`, strings.Join(records(from, from+3), ",\n"), next, cursor)
}

func pagings(url string) map[string]httpapi.Extractor {
	r := httpapi.Read(url).Pointer("/data").Retry(quickly)
	return map[string]httpapi.Extractor{
		"link": r, "url": r.NextURL("/meta/next"), "cursor": r.Cursor("/meta/cursor", "after"),
		"offset": r.Offset("offset"), "number": r.PageNumber("page", 1),
	}
}

func read(t *testing.T, f flow.Flow, options ...flow.Option) (string, error) {
	var out strings.Builder
	_, err := f.Load(loader.NDJSONTo(&out)).Run(t.Context(), options...)
	return out.String(), err
}

func wantRows(t *testing.T, r httpapi.Extractor, want string) {
	t.Helper()
	if got, err := read(t, flow.Extract(r)); err != nil || got != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func wantError(t *testing.T, r httpapi.Extractor, want string) {
	t.Helper()
	_, err := read(t, flow.Extract(r.Retry(quickly)))
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cr3t") {
		t.Errorf("got %v, want an error with %q and no secret", err, want)
	}
}

func TestEveryPagingReadsAllRowsOfCappedPages(t *testing.T) {
	url, requests := serve(t, paged)
	for name, r := range pagings(url + "/items?limit=100") {
		t.Run(name, func(t *testing.T) {
			wantRows(t, r, lines(0, total))
			requests.Store(0)
			if got, err := read(t, flow.Extract(r).Limit(4)); err != nil || got != lines(0, 4) || requests.Load() != 2 {
				t.Errorf("with a limit: got %q, %v, after %d requests", got, err, requests.Load())
			}
		})
	}
	wantRows(t, pagings(url + "?offset=4")["offset"], lines(4, total))
}

func TestDocumentsStayDocuments(t *testing.T) {
	url, _ := serve(t, fixed("\xef\xbb\xbf"+`[{"a":9007199254740993,"b":{"c": [1]}}, {"b":null,"z":"007"}, 5, {"a":0.12345678901234567890}]`))
	var rejects strings.Builder
	got, err := read(t, flow.Extract(httpapi.Read(url)), flow.Skip(1, loader.NDJSONTo(&rejects)))
	want := `{"a":9007199254740993,"b":{"c":[1]}}` + "\n" + `{"b":null,"z":"007"}` + "\n" + `{"a":0.12345678901234567890}` + "\n"
	if err != nil || got != want || strings.Count(rejects.String(), "\n") != 1 {
		t.Errorf("got %q, %v, and the rejects %q", got, err, &rejects)
	}
}

func TestBadReplies(t *testing.T) {
	for body, want := range map[string]string{
		``:                               "cut short",
		`{"data":[{"id":1}`:              "cut short",
		`{"data":[{"id":1}]`:             "cut short",
		`{"data":[]} {"data":[]}`:        "goes on after",
		`<html>`:                         "is not JSON",
		`{"error":"` + secret + `"}`:     "leads nowhere",
		`{"data":{"id":1}}`:              "does not lead to an array",
		`{"data":[],"data":[]}`:          "ambiguous",
		`{"data":[],"next":{}}`:          "is not one that Cursor can use",
		`{"data":[{"id":1}],"next":"a"}`: "circle",
		`{"data":[` + strings.Repeat(" ", 99) + `]}`: "raise MaxReplySize",
	} {
		url, _ := serve(t, fixed(body))
		wantError(t, httpapi.Read(url).Bearer(secret).Pointer("/data").Cursor("/next", "c").MaxReplySize(100), want)
	}
	wantError(t, httpapi.Read("http://u:"+secret+"@%zz"), "not a valid one")
}

func TestLoopsEndBeforeARowIsDoubled(t *testing.T) {
	url, _ := serve(t, fixed(`{"data":[{"id":0}],"meta":{"next":"/"}}`))
	for _, name := range []string{"url", "offset", "number"} {
		got, err := read(t, flow.Extract(pagings(url + "/")[name]))
		if !errors.Is(err, httpapi.ErrLoop) || strings.Count(got, "id") > 1 {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestPassingFailuresAreRetried(t *testing.T) {
	for name, fail := range map[string]http.HandlerFunc{
		"503":   func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) },
		"stall": func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
		"short body": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "99")
			fmt.Fprint(w, `{"data":[]}`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			var failed atomic.Bool
			url, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Query().Get("offset") == "3" && !failed.Swap(true) {
					fail(w, r)
				} else {
					paged(w, r)
				}
			})
			wantRows(t, pagings(url)["link"].Timeout(500*time.Millisecond).Retry(patiently), lines(0, total))
		})
	}
	url, requests := serve(t, func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, fmt.Sprint(r.URL, r.Header), http.StatusUnauthorized)
	})
	r := httpapi.Read(url+"?key=s3cr3t-in-url").Header("X-Key", "s3cr3t-header").Bearer(secret).QueryAuth("k", secret)
	if wantError(t, r, "page 1: the server answered 401"); requests.Load() != 1 {
		t.Errorf("a 401 was asked for %d times", requests.Load())
	}
}

// direct calls a handler without a socket, so that a test's clock can be a fake one.
type direct http.HandlerFunc

func (d direct) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	d(w, r)
	return w.Result(), nil
}

func TestRetryAfter(t *testing.T) {
	for header, want := range map[string]time.Duration{"120": 2 * time.Minute, "Mon, 01 Jan 1990 00:05:00 GMT": 5 * time.Minute, "86400": 0} {
		synctest.Test(t, func(t *testing.T) {
			start, calls := time.Now(), 0
			client := &http.Client{Transport: direct(func(w http.ResponseWriter, r *http.Request) {
				if calls++; calls > 1 {
					paged(w, r)
					return
				}
				w.Header().Set("Date", "Mon, 01 Jan 1990 00:00:00 GMT")
				w.Header().Set("Retry-After", header)
				w.WriteHeader(http.StatusTooManyRequests)
			})}
			_, err := scan(t, pagings("http://127.0.0.1")["link"].Client(client), nil, nil).Cut(t.Context(), extractor.Memory{})
			if waited := time.Since(start); waited != want || (err != nil) != (want == 0) {
				t.Errorf("%s: waited %s, and got %v", header, waited, err)
			}
		})
	}
}

func scan(t *testing.T, r httpapi.Extractor, state, from []byte) extractor.Cutter {
	t.Helper()
	source, err := r.Open(t.Context(), state)
	if err != nil {
		t.Fatal(err)
	}
	cutter, err := source.Scan(t.Context(), extractor.Scan{From: from})
	if err != nil {
		t.Fatal(err)
	}
	return cutter
}

func TestBasicAuth(t *testing.T) {
	url, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != "etl" || password != secret {
			http.Error(w, r.Header.Get("Authorization"), http.StatusUnauthorized)
			return
		}
		paged(w, r)
	})
	wantRows(t, pagings(url)["link"].BasicAuth("etl", secret), lines(0, total))
	wantError(t, pagings(url)["link"].BasicAuth("other", secret), "page 1: the server answered 401")
}

func TestCredentialsStayAtHome(t *testing.T) {
	other, reached := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if seen := fmt.Sprint(r.URL, r.Header); strings.Contains(seen, "s3cr3t") || r.Header.Get("Authorization") != "" {
			t.Errorf("the other server got %s", seen)
		}
		fmt.Fprint(w, `[{"id":0}]`)
	})
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "s3cr3t" || r.Header.Get("X-Key") != secret || r.FormValue("key") != secret {
			t.Errorf("the API got %s with %v", r.URL, r.Header)
		}
		switch r.URL.Path {
		case "/moved":
			http.Redirect(w, r, "/redirect", http.StatusMovedPermanently)
		case "/redirect":
			http.Redirect(w, r, other, http.StatusFound)
		case "/echo":
			http.Redirect(w, r, other+"?"+r.URL.RawQuery, http.StatusFound)
		default:
			w.Header().Set("Link", "<"+other+">; rel=next")
			fmt.Fprint(w, "[]")
		}
	})
	for _, server := range []*httptest.Server{httptest.NewServer(handler), httptest.NewTLSServer(handler)} {
		defer server.Close()
		at := func(path string) httpapi.Extractor {
			return httpapi.Read(strings.Replace(server.URL, "//", "//me:s3cr3t@", 1)+path).Client(server.Client()).Header("X-Key", secret).QueryAuth("key", secret)
		}
		for _, path := range []string{"/moved", "/link"} {
			reached.Store(0)
			if wantError(t, at(path), "not the URL's origin"); reached.Load() > 0 {
				t.Errorf("%s reached the other server", path)
			}
			wantRows(t, at(path).AlsoFrom(other), lines(0, 1))
		}
		wantError(t, at("/echo").AlsoFrom(other), "may be a credential")
	}
}

func TestPositionsHoldNoCredentials(t *testing.T) {
	url, _ := serve(t, paged)
	for name, r := range pagings(strings.Replace(url, "//", "//me:s3cr3t@", 1) + "?token=s3cr3t") {
		piece, err := scan(t, r.QueryAuth("key", secret), nil, nil).Cut(context.Background(), extractor.Memory{})
		if err != nil {
			t.Fatal(err)
		}
		for n := 1; n <= 3; n++ {
			if position, _ := extractor.Resume(piece, n); position == nil || strings.Contains(r.String()+string(position), "s3cr3t") {
				t.Errorf("%s: %s has the position %s", name, r, position)
			}
		}
	}
}

func TestAJobGoesOnFromItsPage(t *testing.T) {
	var failAt, served atomic.Int64
	url, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if served.Add(1) == failAt.Load() || r.FormValue("token") != "a b" {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		paged(w, r)
	})
	for name, r := range pagings(url + "?token=a+b") {
		out, job := filepath.Join(t.TempDir(), "out.ndjson"), flow.Job(batch.InMemory(), "copy", nil)
		run := func(r httpapi.Extractor, fail int64) error {
			served.Store(0)
			failAt.Store(fail)
			_, err := flow.Extract(r).Load(loader.NDJSON(out)).Run(t.Context(), job, flow.ChunkSize(2))
			return err
		}
		if status, ok := errors.AsType[*httpapi.StatusError](run(r, 3)); !ok || status.Code != http.StatusForbidden {
			t.Fatalf("%s: got %v", name, status)
		}
		if err := run(pagings(url + "?token=c")[name], 0); err == nil || !strings.Contains(err.Error(), "has changed") {
			t.Errorf("%s, with another query: got %v", name, err)
		}
		err := run(r, 0)
		if got, _ := os.ReadFile(out); err != nil || string(got) != lines(0, total) || served.Load() > 3 {
			t.Errorf("%s: got %q, %v, after %d requests", name, got, err, served.Load())
		}
	}
}

func TestResumingWithinAPage(t *testing.T) {
	var first atomic.Int64
	url, _ := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, "[%s]", strings.Join(records(int(first.Load()), total), ","))
	})
	cut := func(from []byte) (extractor.Piece, error) {
		return scan(t, httpapi.Read(url), nil, from).Cut(t.Context(), extractor.Memory{})
	}
	piece, err := cut(nil)
	if err != nil {
		t.Fatal(err)
	}
	position, _ := extractor.Resume(piece, 4)
	if piece, err = cut(position); err != nil {
		t.Fatal(err)
	}
	if rest, _ := piece.Decode(); rest.Len() != 6 || rest.Chunks[0].Row(0).String() != "{id: 4}" || rest.Chunks[0].Place(0).Key != "5" {
		t.Errorf("got %v", rest.Chunks)
	}
	first.Store(1)
	if _, err := cut(position); err == nil || !strings.Contains(err.Error(), "have changed") {
		t.Errorf("after the page changed: got %v", err)
	}
}

func TestPagesThatThePagingMissesFailTheRun(t *testing.T) {
	for envelope, more := range map[string]bool{
		`"next":"?page=2"`: true, `"meta":{"paging":{"nextPageToken":7}}`: true, `"has_more":true`: true, `"@odata.nextLink":"x"`: true,
		`"next":null,"has_more":false,"next_review":"2027"`: false,
	} {
		url, _ := serve(t, fixed(`{"results":[{"id":1,"next":2}],`+envelope+`}`))
		source := httpapi.Read(url).Pointer("/results")
		for _, unpaged := range []httpapi.Extractor{source, source.NextURL("/nxt")} {
			report, err := flow.Extract(unpaged).Load(loader.NDJSONTo(io.Discard)).Run(t.Context())
			if more != strings.Contains(fmt.Sprint(err), "there are more pages") || more == strings.Contains(fmt.Sprint(report.Notes), "taken as the only") {
				t.Errorf("%s: got the notes %q, %v", envelope, report.Notes, err)
			}
		}
		if n, err := flow.Extract(source.OnePage()).Count(t.Context()); n != 1 || err != nil {
			t.Errorf("%s: got %d rows, %v", envelope, n, err)
		}
	}
}
