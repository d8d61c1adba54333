// Package httpapi reads the rows of a JSON API, page by page.
//
// Rows are documents, as those of a JSON file are. Credentials go only to the origin of the URL
// that was given, and reach no error, plan or checkpoint.
package httpapi

import (
	"encoding/base64"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/rows"
)

// An Extractor reads an API. See [Read].
type Extractor struct {
	url      string
	client   *http.Client
	headers  []pair
	auth     []pair // query parameters
	secrets  []string
	others   []string // origins
	pointer  string
	schema   rows.Schema
	paging   paging
	timeout  time.Duration
	retry    batch.RetryPolicy
	maxReply int64
}

type pair struct{ name, value string }

// Read gets a URL whose reply is an array of objects, or one object. Unless another kind of paging
// is chosen, it follows each reply's Link header with rel="next".
func Read(url string) Extractor {
	return Extractor{
		url: url, client: http.DefaultClient, paging: paging{Style: byLink},
		timeout: time.Minute, retry: batch.Retry(6).Backoff(500*time.Millisecond, 30*time.Second), maxReply: 64 << 20,
	}
}

// Pointer reads the rows from under a JSON pointer, such as "/data", in each reply.
func (r Extractor) Pointer(pointer string) Extractor {
	r.pointer = pointer
	return r
}

// Schema declares the types of some keys. A value that its type cannot hold unchanged fails its row.
func (r Extractor) Schema(s rows.Schema) Extractor {
	r.schema = s
	return r
}

// NextURL follows the URL under a JSON pointer, until that is missing, null, false or empty.
func (r Extractor) NextURL(pointer string) Extractor {
	r.paging = paging{Style: byURL, Pointer: pointer}
	return r
}

// Cursor sends the string or number under a JSON pointer back in a query parameter, until that
// value is missing, null, false or empty.
func (r Extractor) Cursor(pointer, parameter string) Extractor {
	r.paging = paging{Style: byCursor, Pointer: pointer, Parameter: parameter}
	return r
}

// Offset sends the number of rows that have come in a query parameter, until a page is empty.
// It counts from the parameter's value in the URL, or else from 0.
func (r Extractor) Offset(parameter string) Extractor {
	r.paging = paging{Style: byOffset, Parameter: parameter}
	return r
}

// PageNumber counts pages in a query parameter, from first on, until a page is empty.
func (r Extractor) PageNumber(parameter string, first int) Extractor {
	r.paging = paging{Style: byNumber, Parameter: parameter, First: int64(first)}
	return r
}

// OnePage reads just the first reply, even if that says that there are more.
func (r Extractor) OnePage() Extractor {
	r.paging = paging{Style: onePage}
	return r
}

// Client sends the requests through c. Its CheckRedirect is not used; see [Extractor.AlsoFrom].
func (r Extractor) Client(c *http.Client) Extractor {
	r.client = c
	return r
}

// Header sets a header of each request to the URL's own origin. Its value is treated as a secret.
func (r Extractor) Header(name, value string) Extractor {
	r.headers = append(slices.Clip(r.headers), pair{name, value})
	return r
}

// Bearer authorizes the requests with a token.
func (r Extractor) Bearer(token string) Extractor {
	return r.hiding(token).Header("Authorization", "Bearer "+token)
}

// BasicAuth authorizes the requests with a name and a password.
func (r Extractor) BasicAuth(user, password string) Extractor {
	token := base64.StdEncoding.EncodeToString([]byte(user + ":" + password))
	if password == "" { // then the name is a key
		password = user
	}
	return r.hiding(password, token).Header("Authorization", "Basic "+token)
}

// QueryAuth authorizes the requests with a query parameter. Unlike one in the URL, it is added to
// next links that lack it, and may change between the restarts of a job.
func (r Extractor) QueryAuth(parameter, key string) Extractor {
	r.auth = append(slices.Clip(r.auth), pair{parameter, key})
	return r.hiding(key)
}

func (r Extractor) hiding(secrets ...string) Extractor {
	r.secrets = slices.Concat(r.secrets, secrets)
	return r
}

// AlsoFrom lets redirects and next links lead to other origins, such as "https://cdn.example.com",
// which is otherwise an error. They get no headers, credentials or cookies, except for any that
// the client's own Transport adds.
func (r Extractor) AlsoFrom(origins ...string) Extractor {
	r.others = slices.Concat(r.others, origins)
	return r
}

// Timeout limits each attempt at a page, with its redirects and its body. The default is a minute.
func (r Extractor) Timeout(d time.Duration) Extractor {
	r.timeout = d
	return r
}

// Retry sets how a page is asked for again after a passing failure. The default is six attempts.
// Whatever the policy, no request is sent before the time that a Retry-After header names.
func (r Extractor) Retry(policy batch.RetryPolicy) Extractor {
	r.retry = policy
	return r
}

// MaxReplySize sets the most bytes that a reply may take, once decompressed. The default is 64 MiB,
// and the most 1 GiB.
func (r Extractor) MaxReplySize(n int) Extractor {
	r.maxReply = int64(n)
	return r
}

// String leaves out the URL's user and query, which may hold credentials.
func (r Extractor) String() string {
	u, err := parseURL(r.url)
	if err != nil {
		return "HTTP API"
	}
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()
}
