package elastic

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"
)

// cleanupTime is how long a run that has ended waits to leave no point in time behind.
const cleanupTime = 10 * time.Second

var errNoIndex = errors.New("no index matches")

// A pointInTime is a snapshot that the server holds for a search. Scans may share it.
type pointInTime struct {
	api       api
	dialect   dialect
	keepAlive string

	mu sync.Mutex
	id string // the latest that the server gave; empty unless open
}

func (p *pointInTime) open(ctx context.Context, index string) error {
	// Only the reply says what there is to close, so a cancel waits a little for it.
	patient, stop := withGrace(ctx, cleanupTime)
	defer stop()
	err := p.api.retry.Do(ctx, func() error {
		answer, err := p.api.send(patient, p.dialect.openPIT(index, p.keepAlive))
		if err != nil {
			return err
		}
		var opened struct {
			ID     string `json:"id"`
			PITID  string `json:"pit_id"`
			Shards shards `json:"_shards"`
		}
		if err := answer.decode(&opened); err != nil {
			return err
		}
		p.renew(cmp.Or(opened.ID, opened.PITID))
		if err := opened.Shards.err(); err != nil {
			return errors.Join(err, p.close(patient))
		}
		return nil
	})
	if statusOf(err) == http.StatusBadRequest && strings.Contains(err.Error(), "invalid id: [null]") {
		return errNoIndex // in OpenSearch's words
	}
	if err != nil {
		return fmt.Errorf("open a point in time: %w", err)
	}
	return nil
}

// withGrace returns a context that ends some time after ctx does.
func withGrace(ctx context.Context, grace time.Duration) (context.Context, func()) {
	later, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		select {
		case <-later.Done():
		case <-time.After(grace):
			cancel()
		}
	})
	return later, func() { stop(); cancel() }
}

// renew notes the id in a reply, if it had one.
func (p *pointInTime) renew(id string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.id = cmp.Or(id, p.id)
}

// clause returns the "pit" of a search.
func (p *pointInTime) clause() []byte {
	p.mu.Lock()
	defer p.mu.Unlock()
	return fmt.Appendf(nil, `{"id":%s,"keep_alive":%s}`, quote(p.id), quote(p.keepAlive))
}

func (p *pointInTime) close(ctx context.Context) error {
	p.mu.Lock()
	id := p.id
	p.id = ""
	p.mu.Unlock()
	if id == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, cleanupTime)
	defer cancel()
	err := p.api.retry.Do(ctx, func() error {
		_, err := p.api.send(ctx, p.dialect.closePIT(id))
		return err
	})
	if err != nil && statusOf(err) != http.StatusNotFound {
		return fmt.Errorf("close the point in time: %w", err)
	}
	return nil
}
