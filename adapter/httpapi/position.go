package httpapi

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/stored"
)

// A place is where a scan goes on. After the last page it has no URL.
type place struct {
	url *url.URL
	progress
}

type progress struct {
	Page     int64  `json:"page"`
	Before   int64  `json:"before"`   // records on earlier pages
	Previous uint64 `json:"previous"` // the digest of the page before
	// Skip is how many of the page's records were taken, when it had this Digest.
	Skip   int    `json:"skip,omitempty"`
	Digest uint64 `json:"digest,omitempty"`
}

// A position is a place as it is saved.
type position struct {
	progress
	URL   string `json:"url,omitempty"` // without its query
	Query []term `json:"query,omitempty"`
}

// A term is a part of a query. If Given is set, Text stops short of the value, which is that of
// the reader's own parameter with that number, from 1.
type term struct {
	Text  string `json:"text"`
	Given int    `json:"given,omitempty"`
}

var positionFormat = stored.Format[position]{Name: "position in an HTTP API", Version: 1}

// save returns nil, for no checkpoint, if a link holds a credential that cannot be taken out.
func (s *source) save(at place) []byte {
	saved := position{progress: at.progress}
	if at.url == nil {
		return positionFormat.Encode(saved)
	}
	bare := *at.url
	bare.RawQuery = ""
	saved.URL = bare.String()
	all := strings.TrimPrefix(saved.URL, s.String())
	for _, text := range termsOf(at.url) {
		given := slices.Index(s.guard.given, readTerm(text))
		if name, _, hasValue := strings.Cut(text, "="); given >= 0 && hasValue {
			text = name + "="
		} else {
			given = -1
		}
		saved.Query, all = append(saved.Query, term{text, given + 1}), all+"&"+text
	}
	if s.guard.shows(all) {
		return nil
	}
	return positionFormat.Encode(saved)
}

func (s *source) restore(data []byte) (place, error) {
	saved, err := positionFormat.Decode(data)
	if err != nil || saved.URL == "" {
		return place{progress: saved.progress}, err
	}
	u, err := parseURL(saved.URL)
	if err != nil {
		return place{}, err
	}
	terms := make([]string, len(saved.Query))
	for i, t := range saved.Query {
		if terms[i] = t.Text; t.Given > len(s.guard.given) {
			return place{}, fmt.Errorf("the checkpoint needs the parameter %q, which is no longer given", readTerm(t.Text).name)
		} else if t.Given > 0 {
			terms[i] += url.QueryEscape(s.guard.given[t.Given-1].value)
		}
	}
	u.RawQuery = strings.Join(terms, "&")
	return place{u, saved.progress}, nil
}
