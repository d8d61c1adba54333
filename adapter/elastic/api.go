package elastic

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"reflect"
	"strings"
	"time"

	"github.com/rowmill/rowmill/batch"
)

// A Transport sends requests to a cluster. Any esapi.Transport is one, and so is an
// *elasticsearch.Client, also where the server is OpenSearch.
type Transport interface {
	Perform(*http.Request) (*http.Response, error)
}

// An api is a transport with the rules that every request follows.
type api struct {
	transport Transport
	timeout   time.Duration
	retry     batch.RetryPolicy
}

var defaultRetry = batch.Retry(10)

// newAPI returns an api that does not retry.
func newAPI(t Transport) api { return api{transport: beneathProductCheck(t), timeout: 2 * time.Minute} }

// once returns the api for a caller that does its own retrying.
func (a api) once() api {
	a.retry = batch.RetryPolicy{}
	return a
}

// beneathProductCheck returns the exported Transport field of a go-elasticsearch client, which
// has its credentials and nodes. The client itself calls every reply of OpenSearch an error, after
// the work is done. Naming its type would link the whole typed API into the user's program.
func beneathProductCheck(t Transport) Transport {
	client := reflect.Indirect(reflect.ValueOf(t))
	if !client.IsValid() {
		return nil
	}
	if client.Kind() == reflect.Struct && strings.HasPrefix(client.Type().PkgPath(), "github.com/elastic/go-elasticsearch/") {
		if field := client.FieldByName("Transport"); field.IsValid() {
			inner, _ := reflect.TypeAssert[Transport](field)
			return inner
		}
	}
	return t
}

func (a api) check() error {
	switch {
	case a.transport == nil:
		return errors.New("the client is nil")
	case a.timeout <= 0:
		return fmt.Errorf("the timeout must be positive, not %v", a.timeout)
	}
	return nil
}

type request struct {
	method string
	path   string // not escaped
	query  string // escaped
	body   []byte
	lines  bool // the body is NDJSON
}

type reply struct {
	header http.Header
	body   []byte
}

// send makes one attempt. A status other than 2xx gives the reply and a [*ServerError].
// Errors that another attempt may cure are marked as transient.
func (a api) send(ctx context.Context, r request) (reply, error) {
	attempt, cancel := context.WithTimeout(ctx, a.timeout)
	defer cancel()
	status, answer, err := a.exchange(attempt, r)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case err == nil && status/100 == 2:
		return answer, nil
	case err == nil:
		var body struct{ Error cause }
		_ = json.Unmarshal(answer.body, &body) // a proxy's page, or no body at all, leaves just the status
		return answer, body.Error.asError(status)
	case ctx.Err() != nil:
		return reply{}, context.Cause(ctx)
	case attempt.Err() != nil:
		return reply{}, batch.Transient(fmt.Errorf("no reply within %v: %w", a.timeout, attempt.Err()))
	case untrusted:
		return reply{}, err
	}
	return reply{}, batch.Transient(err)
}

// call sends a request that may be repeated, and reads its reply into v, unless that is nil.
func (a api) call(ctx context.Context, r request, v any) error {
	return a.retry.Do(ctx, func() error {
		answer, err := a.send(ctx, r)
		if err != nil || v == nil {
			return err
		}
		return answer.decode(v)
	})
}

// maxReserved bounds the memory that is set aside on the word of a Content-Length header.
const maxReserved = 64 << 20

func (a api) exchange(ctx context.Context, r request) (int, reply, error) {
	target := url.URL{Path: r.path, RawQuery: r.query}
	request, err := http.NewRequestWithContext(ctx, r.method, target.String(), bytes.NewReader(r.body))
	if err != nil {
		return 0, reply{}, err
	}
	if r.lines {
		request.Header.Set("Content-Type", "application/x-ndjson")
	} else if r.body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := a.transport.Perform(request)
	if err != nil {
		return 0, reply{}, err
	}
	var body bytes.Buffer
	body.Grow(int(min(response.ContentLength, maxReserved)) + bytes.MinRead)
	_, err = body.ReadFrom(response.Body)
	return response.StatusCode, reply{response.Header, body.Bytes()}, errors.Join(err, response.Body.Close())
}

// decode reads the reply's JSON into v.
func (r reply) decode(v any) error { return malformed(json.Unmarshal(r.body, v)) }

func malformed(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the server's reply is malformed: %w", err)
}

// checkIndex refuses a name that would address something else than the user wrote.
// Where several is true, patterns and lists are allowed.
func checkIndex(name string, several bool) error {
	forbidden := `/\?#"<>| `
	if !several {
		forbidden += "*,"
	}
	if i := strings.IndexAny(name, forbidden); i >= 0 {
		return fmt.Errorf("the index name must not contain %q", name[i])
	}
	for part := range strings.SplitSeq(name, ",") {
		if part == "" || part == "." || part == ".." || part[0] == '_' && (!several || part != "_all") {
			return fmt.Errorf("%q is not an index name", part)
		}
	}
	return nil
}
