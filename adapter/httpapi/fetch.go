package httpapi

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rowmill/rowmill/batch"
)

const (
	maxRedirects = 10
	// maxWait is the longest Retry-After that is waited out. Hourly quotas are common.
	maxWait = time.Hour
)

// A StatusError is a reply that is not a success.
type StatusError struct {
	Code int
	// Body is the start of the reply's text, without credentials.
	Body string
	// RetryAfter is how long the server asked to be left alone, or 0.
	RetryAfter time.Duration
}

func (e *StatusError) Error() string {
	text := fmt.Sprintf("the server answered %d %s", e.Code, http.StatusText(e.Code))
	if e.RetryAfter > 0 {
		text += fmt.Sprintf(" and asks for a wait of %s", e.RetryAfter)
	}
	if e.Body != "" {
		text += fmt.Sprintf(": %q", e.Body)
	}
	return text
}

func (e *StatusError) passes() bool {
	passing := []int{
		http.StatusRequestTimeout, http.StatusTooEarly, http.StatusTooManyRequests, http.StatusInternalServerError,
		http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout,
	}
	return e.RetryAfter <= maxWait && (e.RetryAfter > 0 || slices.Contains(passing, e.Code))
}

type reply struct {
	from   *url.URL // after redirects
	status int
	header http.Header
	body   []byte
}

// fetch makes one attempt at a page. It follows redirects itself, since a client would send
// custom headers, and the query as the Referer, to any host.
func (s *source) fetch(ctx context.Context, u *url.URL) (reply, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, s.timeout, fmt.Errorf("no whole reply within the Timeout of %s: %w", s.timeout, context.DeadlineExceeded))
	defer cancel()
	for range maxRedirects + 1 {
		r, err := s.get(ctx, u)
		switch location := r.header.Get("Location"); {
		case err != nil:
			return r, err
		case r.status == http.StatusOK || r.status == http.StatusNonAuthoritativeInfo || r.status == http.StatusNoContent:
			return r, nil
		case r.status/100 != 3 || location == "":
			return r, s.refusal(r)
		default:
			if u, err = resolve(u, location); err != nil {
				return r, err
			}
		}
	}
	return reply{}, fmt.Errorf("more than %d redirects", maxRedirects)
}

func (s *source) get(ctx context.Context, u *url.URL) (reply, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return reply{}, errBadLink
	}
	request.Header.Set("Accept", "application/json")
	client := *s.client
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	if s.guard.isHome(u) {
		s.authorize(request)
	} else if client.Jar, err = nil, s.guard.admit(u); err != nil {
		return reply{}, err
	}
	response, err := client.Do(request)
	if err != nil {
		return reply{}, broken(ctx, err)
	}
	defer response.Body.Close() //nolint:errcheck // only read
	var body bytes.Buffer
	body.Grow(int(min(max(response.ContentLength, 0), s.maxReply)) + bytes.MinRead)
	if _, err := body.ReadFrom(io.LimitReader(response.Body, s.maxReply+1)); err != nil {
		return reply{}, broken(ctx, fmt.Errorf("the reply was cut short: %w", err))
	}
	if int64(body.Len()) > s.maxReply {
		return reply{}, fmt.Errorf("the reply has more than %d bytes: ask for smaller pages, or raise MaxReplySize", s.maxReply)
	}
	return reply{u, response.StatusCode, response.Header, body.Bytes()}, nil
}

func (s *source) authorize(request *http.Request) {
	for _, h := range s.headers {
		request.Header.Set(h.name, h.value)
	}
	request.Host = request.Header.Get("Host")
	for _, p := range s.auth {
		if value, _ := parameterOf(request.URL, p.name); value != p.value {
			request.URL = withParameter(request.URL, p.name, p.value)
		}
	}
}

// broken describes an exchange that did not finish.
func broken(ctx context.Context, err error) error {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return err
	}
	if cause := context.Cause(ctx); cause != nil {
		err = cause
	}
	return batch.Transient(err)
}

func (s *source) refusal(r reply) error {
	const shown = 300
	body := strings.TrimSpace(s.guard.hide(string(r.body)))
	err := &StatusError{Code: r.status, Body: strings.Clone(body[:min(len(body), shown)]), RetryAfter: retryAfter(r.header)}
	if err.passes() {
		return batch.Transient(err)
	}
	return err
}

// retryAfter reads seconds or a date. A date is measured on the server's clock, if it tells the time.
func retryAfter(header http.Header) time.Duration {
	text := header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(text, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, 1e9) * float64(time.Second))
	}
	until, err := http.ParseTime(text)
	if err != nil {
		return 0
	}
	now, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	return max(until.Sub(now), 0)
}
