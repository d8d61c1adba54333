package job

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
)

// The indices that the search workloads read and write.
const (
	SourceIndex = "rowmill-bench-source"
	TargetIndex = "rowmill-bench-target"
)

var uncompressed = &http.Client{Transport: &http.Transport{DisableCompression: true, MaxIdleConnsPerHost: 16}}

// Ask sends a request to the job's search server, and returns the reply.
func (j Job) Ask(ctx context.Context, method, target, body string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, j.Database+target, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	reply, err := uncompressed.Do(request)
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	text.Grow(int(reply.ContentLength) + bytes.MinRead)
	if _, err = text.ReadFrom(reply.Body); err == nil && reply.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s %s: %s: %.300s", method, target, reply.Status, &text)
	}
	return text.Bytes(), errors.Join(err, reply.Body.Close())
}
