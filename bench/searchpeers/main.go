// Command searchpeers does the search workloads without Rowmill. It reads a [job.Job] from its
// standard input and prints a [job.Timing]. It stands apart from the runner because esutil is slow to compile.
package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"net/http"
	"os"

	"github.com/elastic/go-elasticsearch/v8"
	"github.com/elastic/go-elasticsearch/v8/esutil"

	"github.com/rowmill/rowmill/bench/job"
)

// inFlight is how many bulk requests are under way.
const inFlight = 4

func main() {
	job.Main(func(ctx context.Context, j job.Job) (job.Timing, error) {
		if j.Task == "esutil" {
			return job.Time(func() error { return bulkIndexer(ctx, j) })
		}
		return readyMade(ctx, j)
	})
}

// eachOrder takes each line's id from its first value, which is cheaper than any real decoding.
func eachOrder(path string, use func(id string, document []byte) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	lines := bufio.NewScanner(file)
	for err == nil && lines.Scan() {
		id, _, _ := bytes.Cut(bytes.TrimPrefix(lines.Bytes(), []byte(`{"order_id":`)), []byte(","))
		err = use(string(id), lines.Bytes())
	}
	return errors.Join(err, lines.Err(), file.Close())
}

func bulkIndexer(ctx context.Context, j job.Job) error {
	client, err := elasticsearch.NewClient(elasticsearch.Config{
		Addresses: []string{j.Database}, Transport: &http.Transport{DisableCompression: true, MaxIdleConnsPerHost: inFlight},
	})
	if err != nil {
		return err
	}
	// The client itself would refuse OpenSearch's replies.
	indexer, err := esutil.NewBulkIndexer(esutil.BulkIndexerConfig{Client: client.Transport, Index: job.TargetIndex, NumWorkers: inFlight})
	if err != nil {
		return err
	}
	err = eachOrder(j.Input, func(id string, document []byte) error {
		return indexer.Add(ctx, esutil.BulkIndexerItem{Action: "index", DocumentID: id, Body: bytes.NewReader(bytes.Clone(document))})
	})
	return errors.Join(err, indexer.Close(ctx), refresh(ctx, j))
}

func refresh(ctx context.Context, j job.Job) error {
	_, err := j.Ask(ctx, http.MethodPost, "/"+job.TargetIndex+"/_refresh", "")
	return err
}
