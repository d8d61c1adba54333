package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/rowmill/rowmill/bench/job"
)

// perRequest is the documents in a bulk request or a page.
const perRequest = 5000

// readyMade times the server alone. Requests are made before the clock starts, and replies are read after it stops.
func readyMade(ctx context.Context, j job.Job) (timing job.Timing, err error) {
	reads, writes := j.Task != "import", j.Task != "export"
	var bodies []string
	var pages [][]byte
	if writes {
		if bodies, err = bulkBodies(j.Input); err != nil {
			return timing, err
		}
	}
	timing, err = job.Time(func() error {
		var both errgroup.Group
		if reads {
			both.Go(func() (err error) {
				pages, err = scroll(ctx, j)
				return err
			})
		}
		if writes {
			both.Go(func() error { return post(ctx, j, bodies) })
		}
		return both.Wait()
	})
	if err == nil && !writes {
		err = writeSources(j.Output, pages)
	}
	return timing, err
}

func bulkBodies(path string) (bodies []string, err error) {
	var body strings.Builder
	n := 0
	err = eachOrder(path, func(id string, document []byte) error {
		if n++; n > perRequest {
			bodies, n = append(bodies, body.String()), 1
			body.Reset()
		}
		_, err := fmt.Fprintf(&body, "{\"index\":{\"_id\":%q}}\n%s\n", id, document)
		return err
	})
	return append(bodies, body.String()), err
}

func post(ctx context.Context, j job.Job, bodies []string) error {
	var requests errgroup.Group
	requests.SetLimit(inFlight)
	for _, body := range bodies {
		requests.Go(func() error {
			_, err := j.Ask(ctx, http.MethodPost, "/"+job.TargetIndex+"/_bulk?filter_path=errors", body)
			return err
		})
	}
	if err := requests.Wait(); err != nil {
		return err
	}
	return refresh(ctx, j)
}

// scroll is the server's fastest way to give every document in one stream. It cannot repeat a page.
func scroll(ctx context.Context, j job.Job) (pages [][]byte, _ error) {
	target, body := "/"+job.SourceIndex+"/_search?scroll=1m", fmt.Sprintf(`{"size":%d,"sort":["_doc"]}`, perRequest)
	var id []byte
	for read := 0; read < j.Rows; read += perRequest {
		page, err := j.Ask(ctx, http.MethodPost, target, body)
		if err != nil {
			return nil, err
		}
		_, id, _ = bytes.Cut(page, []byte(`"_scroll_id":"`))
		id, _, _ = bytes.Cut(id, []byte(`"`))
		pages, target, body = append(pages, page), "/_search/scroll", fmt.Sprintf(`{"scroll":"1m","scroll_id":%q}`, id)
	}
	_, err := j.Ask(ctx, http.MethodDelete, "/_search/scroll", fmt.Sprintf(`{"scroll_id":%q}`, id))
	return pages, err
}

func writeSources(path string, pages [][]byte) error {
	var lines []byte
	for _, page := range pages {
		var reply struct {
			Hits struct {
				Hits []struct {
					Source json.RawMessage `json:"_source"`
				}
			}
		}
		if err := json.Unmarshal(page, &reply); err != nil {
			return err
		}
		for _, hit := range reply.Hits.Hits {
			lines = append(append(lines, hit.Source...), '\n')
		}
	}
	return os.WriteFile(path, lines, 0o600)
}
