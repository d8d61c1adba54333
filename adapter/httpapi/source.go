package httpapi

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"sync/atomic"

	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/internal/cast"
	"github.com/rowmill/rowmill/internal/jsonread"
	"github.com/rowmill/rowmill/internal/stored"
	"github.com/rowmill/rowmill/rows"
)

type source struct {
	Extractor
	guard *guard
	first *url.URL
	// unpaged means that the first reply had nothing under the paging's pointer.
	unpaged atomic.Bool
}

// A state identifies the request without showing it.
type state struct {
	Salt   string `json:"salt"`
	Digest string `json:"digest"`
}

var stateFormat = stored.Format[state]{Name: "state of an HTTP API", Version: 1}

// Open implements [extractor.Extractor]. It sends no request.
func (r Extractor) Open(_ context.Context, saved []byte) (extractor.Source, error) {
	home, err := parseURL(r.url)
	if err = errors.Join(err, r.checkOptions()); err != nil {
		return nil, err
	}
	if user := home.User; user != nil {
		password, _ := user.Password()
		own := r.headers // which come last, and so win
		r.headers, home.User = nil, nil
		r = r.BasicAuth(user.Username(), password)
		r.headers = append(r.headers, own...)
	}
	s := &source{Extractor: r}
	if s.guard, err = newGuard(r, home); err != nil {
		return nil, err
	}
	if s.first, err = r.paging.start(home); err != nil {
		return nil, err
	}
	if saved == nil {
		return s, nil
	}
	then, err := stateFormat.Decode(saved)
	if err != nil {
		return nil, err
	}
	if then != s.state(then.Salt) {
		return nil, errors.New("the URL's query, the pointer or the paging has changed since the checkpoint; give a key that may change with QueryAuth")
	}
	return s, nil
}

func (r Extractor) checkOptions() error {
	_, rowsErr := jsonread.ParsePointer(r.pointer)
	_, nextErr := jsonread.ParsePointer(r.paging.Pointer)
	switch {
	case r.client == nil:
		return errors.New("the client is nil")
	case r.timeout <= 0:
		return fmt.Errorf("the Timeout is %s, and must be positive", r.timeout)
	case r.maxReply < 1 || r.maxReply > 1<<30:
		return fmt.Errorf("MaxReplySize is %d, and must be from 1 to %d", r.maxReply, 1<<30)
	}
	return errors.Join(rowsErr, nextErr, r.paging.check(), cast.CheckSchema(r.schema))
}

func (s *source) state(salt string) state {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %q %q %#v %q", salt, s.first, s.pointer, s.paging, s.schema))
	return state{salt, fmt.Sprintf("%x", sum)}
}

// State implements [extractor.Resumable].
func (s *source) State() ([]byte, error) { return stateFormat.Encode(s.state(rand.Text())), nil }

func (s *source) Schema() rows.Schema { return rows.OpenSchema().WithFields(s.schema.Fields()...) }

func (s *source) Close(context.Context) error { return nil }

// Notes implements [extractor.Noter]. A misspelt pointer looks just like an API with one page.
func (s *source) Notes() []extractor.Note {
	if !s.unpaged.Load() {
		return nil
	}
	if s.paging.Style == byLink {
		return extractor.NotesOf(fmt.Sprintf("%s: the first reply has no Link to a next page, so it was taken as the only one; "+
			"if there are more, use NextURL, Cursor, Offset or PageNumber", s.Extractor))
	}
	return extractor.NotesOf(fmt.Sprintf("%s: the first reply has nothing at %q, so it was taken as the only page", s.Extractor, s.paging.Pointer))
}

func (s *source) Scan(_ context.Context, scan extractor.Scan) (extractor.Cutter, error) {
	c := &cutter{source: s, scan: scan, at: place{url: s.first, progress: progress{Page: 1}}, seen: map[uint64]bool{}}
	if scan.From == nil {
		return c, nil
	}
	var err error
	c.at, err = s.restore(scan.From)
	return c, err
}
