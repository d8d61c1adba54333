package elastic_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rowmill/rowmill/adapter/elastic"
	"github.com/rowmill/rowmill/internal/testservice"
)

// A call is a request on its way through a proxy.
type call struct {
	method, target, body string
	kind                 string          // "search", "bulk", "open", "close" or "other"
	n                    int             // among those of its kind, from 1
	abandoned            <-chan struct{} // closed when the client gives up
}

// An answer with no status drops the connection.
type answer struct {
	status int
	body   string
}

// A filter answers a call, with or without the help of what lies behind it.
type filter func(c call, next func(call) answer) answer

// A proxy stands before the real server and records what the client sent.
type proxy struct {
	*elastic.Client
	server  string
	mayLeak bool // a point in time, as when the reply that names it is lost

	mu     sync.Mutex
	bodies map[string][]string // by kind
	pits   []string            // as the real server named them
}

func newProxy(t *testing.T, filters ...filter) *proxy {
	t.Helper()
	p := &proxy{server: testservice.Elastic(t), bodies: map[string][]string{}}
	handle := p.forward
	for i := len(filters) - 1; i >= 0; i-- {
		next := handle
		handle = func(c call) answer { return filters[i](c, next) }
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reply := handle(p.record(r))
		if reply.status == 0 {
			panic(http.ErrAbortHandler)
		}
		w.WriteHeader(reply.status)
		fmt.Fprint(w, reply.body)
	}))
	t.Cleanup(server.Close)
	var err error
	p.Client, err = elastic.Connect(t.Context(), server.URL)
	must(t, err)
	t.Cleanup(p.Close)
	t.Cleanup(func() { p.checkClosed(t) })
	return p
}

func (p *proxy) record(r *http.Request) call {
	body, _ := io.ReadAll(r.Body)
	c := call{method: r.Method, target: r.RequestURI, body: string(body), kind: "other", abandoned: r.Context().Done()}
	switch path := r.URL.Path; {
	case path == "/_search":
		c.kind = "search"
	case strings.HasSuffix(path, "/_bulk"):
		c.kind = "bulk"
	case r.Method == http.MethodDelete:
		c.kind = "close"
	case strings.HasSuffix(path, "/_pit"), strings.HasSuffix(path, "/point_in_time"):
		c.kind = "open"
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.bodies[c.kind] = append(p.bodies[c.kind], c.body)
	c.n = len(p.bodies[c.kind])
	return c
}

var pitID = regexp.MustCompile(`"(?:pit_)?id":"([^"]*)"`)

func (p *proxy) forward(c call) answer {
	status, body, err := ask(p.server, c.method, c.target, c.body, false)
	if err != nil {
		return answer{}
	}
	if c.kind == "open" && status == http.StatusOK {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.pits = append(p.pits, pitID.FindStringSubmatch(body)[1])
	}
	return answer{status, body}
}

// sent returns the bodies of the calls of one kind.
func (p *proxy) sent(kind string) []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.bodies[kind]
}

// checkClosed ends every test: the server must hold none of its points in time.
func (p *proxy) checkClosed(t *testing.T) {
	if n := p.expire(t); n > 0 && !p.mayLeak {
		t.Errorf("%d points in time were left open", n)
	}
}

// expire closes the points in time that were opened through the proxy, and counts those that were still open.
func (p *proxy) expire(t *testing.T) (open int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, id := range p.pits {
		if status, _, _ := ask(p.server, "POST", "/_search", fmt.Sprintf(`{"size":0,"pit":{"id":%q}}`, id), true); status != http.StatusOK {
			continue
		}
		if open++; onOpenSearch(t) {
			mustAsk(t, "DELETE", "/_search/point_in_time", fmt.Sprintf(`{"pit_id":[%q]}`, id))
		} else {
			mustAsk(t, "DELETE", "/_pit", fmt.Sprintf(`{"id":%q}`, id))
		}
	}
	p.pits = nil
	return open
}

// on applies f to the listed calls of one kind, or to all of them.
func on(kind string, f filter, numbers ...int) filter {
	return func(c call, next func(call) answer) answer {
		listed := len(numbers) == 0
		for _, n := range numbers {
			listed = listed || n == c.n
		}
		if c.kind == kind && listed {
			return f(c, next)
		}
		return next(c)
	}
}

func refuse(status int) filter {
	return func(call, func(call) answer) answer { return answer{status: status} }
}

// rewrite replaces what matches pattern in the real reply.
func rewrite(pattern, replacement string) filter {
	return func(c call, next func(call) answer) answer {
		reply := next(c)
		reply.body = regexp.MustCompile(pattern).ReplaceAllString(reply.body, replacement)
		return reply
	}
}

// dropReply lets the server do the work, and hangs up.
func dropReply(c call, next func(call) answer) answer {
	next(c)
	return answer{}
}

func hang(c call, _ func(call) answer) answer {
	<-c.abandoned
	return answer{}
}

func badRequest(reason string) answer {
	return answer{400, fmt.Sprintf(`{"error":{"type":"illegal_argument_exception","reason":%q}}`, reason)}
}

// asOpenSearch2 poses as a version that has no _shard_doc.
func asOpenSearch2(c call, next func(call) answer) answer {
	switch {
	case c.target == "/":
		return answer{200, `{"version":{"distribution":"opensearch","number":"2.19.1"}}`}
	case strings.Contains(c.body, "_shard_doc"):
		return badRequest("No mapping found for [_shard_doc] in order to sort on")
	}
	return next(c)
}

func unchanged(c call, next func(call) answer) answer { return next(c) }

// inEachDialect runs test with a filter for each dialect that the server can be made to speak.
// Package officialclient runs all the tests again in Elasticsearch's.
func inEachDialect(t *testing.T, test func(t *testing.T, dialect filter)) {
	t.Run("its own", func(t *testing.T) { test(t, unchanged) })
	if onOpenSearch(t) {
		t.Run("OpenSearch 2", func(t *testing.T) { test(t, asOpenSearch2) })
	}
}

// stormy fails about one call in three, in every way that a retry can cure.
func stormy(seed uint64) filter {
	var mu sync.Mutex
	random := rand.New(rand.NewPCG(seed, 0))
	return func(c call, next func(call) answer) answer {
		mu.Lock()
		roll, delay := random.IntN(18), time.Duration(random.IntN(20))*time.Millisecond
		mu.Unlock()
		switch {
		case c.target == "/": // Connect does not retry
		case roll == 0:
			return dropReply(c, next)
		case roll == 1:
			next(c)
			return answer{status: 503}
		case roll == 2:
			return answer{status: 429}
		case roll == 3 && c.kind == "bulk" && strings.Count(c.body, "\n") > 2:
			return answer{status: 413}
		case roll == 4 && c.kind == "bulk" && strings.HasPrefix(c.body, `{"index":`):
			return failItem(0, 429, "rejected_execution_exception")(c, next)
		case roll == 5:
			defer time.Sleep(delay) // lets later requests overtake it
		}
		return next(c)
	}
}
