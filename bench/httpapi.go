package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"

	"github.com/rowmill/rowmill/bench/job"
)

var apiToNDJSON = workload{
	name: "api-to-ndjson", from: ndjson, to: ndjson, output: unchanged,
	before: func(_ context.Context, a *arena, j *job.Job) error {
		if j.Database == "" {
			a.closeAPI()
			a.api = httptest.NewServer(pagesOf(j.Input))
			j.Database = a.api.URL
		}
		return nil
	},
	entrants: againstLoop("export api"),
}

func (a *arena) closeAPI() {
	if a.api != nil {
		a.api.Close()
	}
}

// pagesOf serves the lines of a file, about a thousand to a page. A cursor is an offset in the file.
func pagesOf(path string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		from, _ := strconv.ParseInt(r.FormValue("after"), 10, 64)
		lines, err := linesAt(path, from)
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		next := ""
		if len(lines) > 0 {
			next = fmt.Sprint(from + int64(len(lines)))
		}
		fmt.Fprintf(w, `{"data":[%s],"next":%q}`, bytes.ReplaceAll(bytes.TrimSpace(lines), []byte("\n"), []byte(",")), next)
	}
}

func linesAt(path string, offset int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	block, err := io.ReadAll(io.NewSectionReader(file, offset, 256<<10))
	return block[:bytes.LastIndexByte(block, '\n')+1], errors.Join(err, file.Close())
}
