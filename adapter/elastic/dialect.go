package elastic

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
)

// A dialect is a kind of server. Version 0.0 is unknown, and is treated as the oldest.
type dialect struct {
	openSearch   bool
	major, minor int
}

func (a api) detect(ctx context.Context) (dialect, error) {
	var answer reply
	err := a.retry.Do(ctx, func() (err error) {
		answer, err = a.send(ctx, request{method: http.MethodGet, path: "/"})
		return err
	})
	elasticsearch := answer.header.Get("X-Elastic-Product") == "Elasticsearch"
	if statusOf(err) == http.StatusForbidden { // the user has rights to indices only
		return dialect{openSearch: !elasticsearch}, nil
	}
	if err != nil {
		return dialect{}, err
	}
	var info struct {
		Version struct{ Number, Distribution string }
	}
	var d dialect
	if err = answer.decode(&info); err == nil {
		_, err = fmt.Sscanf(info.Version.Number, "%d.%d", &d.major, &d.minor)
	}
	switch {
	case err != nil:
		return d, errors.New("the server is neither Elasticsearch nor OpenSearch")
	case info.Version.Distribution == "opensearch":
		d.openSearch = true
	case !elasticsearch && info.Version.Number == "7.10.2": // OpenSearch, set to pose as its ancestor
		d = dialect{openSearch: true}
	}
	return d, nil
}

func (d dialect) atLeast(major, minor int) bool {
	return slices.Compare([]int{d.major, d.minor}, []int{major, minor}) >= 0
}

// tiebreakers returns the keys that, after the user's sort, give each document a place of its own.
// Without them search_after silently drops the ties at the edge of a page.
func (d dialect) tiebreakers(sorted, oneIndex, oneShard bool) (keys []string) {
	switch {
	case !d.openSearch:
		return []string{"_shard_doc"}
	case oneShard:
		return []string{"_doc"}
	case !d.atLeast(3, 3):
		keys = []string{"_doc", "_id"}
	case sorted:
		keys = []string{"_shard_doc"}
	default:
		keys = []string{"_doc", "_shard_doc"} // _doc lets the server skip what was read
	}
	if !oneIndex { // here _shard_doc repeats across indices
		keys = append(keys, "_index")
	}
	return keys
}

// hidesVectors reports whether the server leaves vectors out of _source unless asked for them.
func (d dialect) hidesVectors() bool { return !d.openSearch && d.atLeast(9, 2) }

func (d dialect) openPIT(index, keepAlive string) request {
	r := request{method: http.MethodPost, path: "/" + index + "/_pit", query: "keep_alive=" + keepAlive}
	// Elasticsearch refuses missing shards by default, and before 8.16 also the option to say so.
	if d.openSearch {
		r.path = "/" + index + "/_search/point_in_time"
		r.query += "&allow_partial_pit_creation=false"
	}
	return r
}

func (d dialect) closePIT(id string) request {
	if d.openSearch {
		return request{method: http.MethodDelete, path: "/_search/point_in_time", body: fmt.Appendf(nil, `{"pit_id":[%s]}`, encode(id))}
	}
	return request{method: http.MethodDelete, path: "/_pit", body: fmt.Appendf(nil, `{"id":%s}`, encode(id))}
}
