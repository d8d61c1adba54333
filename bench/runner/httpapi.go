package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"

	"github.com/rowmill/rowmill/adapter/httpapi"
	"github.com/rowmill/rowmill/bench/job"
	"github.com/rowmill/rowmill/flow"
)

func exportAPI(ctx context.Context, j job.Job) error {
	_, err := flow.Extract(httpapi.Read(j.Database).Pointer("/data").Cursor("/next", "after")).Load(target(j)).Run(ctx)
	return err
}

// exportAPILoop does not look inside the rows, which is the least that the job needs.
func exportAPILoop(_ context.Context, j job.Job) error {
	return writeFile(j.Output, func(w io.Writer) error {
		for cursor := "0"; cursor != ""; {
			var page struct {
				Data []json.RawMessage
				Next string
			}
			if err := getJSON(j.Database+"?after="+url.QueryEscape(cursor), &page); err != nil {
				return err
			}
			for _, row := range page.Data {
				if _, err := w.Write(append(row, '\n')); err != nil {
					return err
				}
			}
			cursor = page.Next
		}
		return nil
	})
}

func getJSON(url string, into any) error {
	response, err := http.Get(url)
	if err != nil {
		return err
	}
	defer response.Body.Close() //nolint:errcheck // only read
	if response.StatusCode != http.StatusOK {
		return errors.New(response.Status)
	}
	return json.NewDecoder(response.Body).Decode(into)
}
