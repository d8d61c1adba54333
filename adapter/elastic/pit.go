package elastic

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"sync"
	"time"
)

// cleanupTime is how long a run that has ended waits to leave nothing behind on the server.
const cleanupTime = 10 * time.Second

var errNoIndex = errors.New("no index matches")

// A pointInTime is a snapshot that the server holds for a search. Scans may share it.
type pointInTime struct {
	api       api
	dialect   dialect
	keepAlive time.Duration
	release   func() // ends hold

	mu sync.Mutex
	id string // the latest that the server gave; empty unless open
}

func (p *pointInTime) duration() string { return fmt.Sprintf("%dms", p.keepAlive.Milliseconds()) }

func (p *pointInTime) open(ctx context.Context, index string) (id string, err error) {
	// Only the reply says what there is to close, so a cancel waits a little for it.
	patient, stop := withGrace(ctx, cleanupTime)
	defer stop()
	err = p.api.retry.Do(ctx, func() error {
		answer, err := p.api.send(patient, p.dialect.openPIT(index, p.duration()))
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
		id = cmp.Or(opened.ID, opened.PITID)
		p.renew(id)
		if err := opened.Shards.err(); err != nil {
			return errors.Join(err, p.close(patient))
		}
		return nil
	})
	if statusOf(err) == http.StatusBadRequest && strings.Contains(err.Error(), "invalid id: [null]") {
		return "", errNoIndex // in OpenSearch's words
	}
	if err != nil {
		return "", fmt.Errorf("open a point in time: %w", err)
	}
	p.hold(ctx)
	return id, nil
}

// join takes up a snapshot that another run or process opened, if the server still has all of it.
func (p *pointInTime) join(ctx context.Context, id string) (alive bool, err error) {
	p.renew(id)
	err = p.touch(ctx)
	switch statusOf(err) {
	case 0, http.StatusUnauthorized, http.StatusForbidden, http.StatusTooManyRequests: // none says anything of the snapshot
		if err != nil {
			return false, fmt.Errorf("look for the point in time: %w", err)
		}
		p.hold(ctx)
		return true, nil
	}
	p.forget()
	return false, nil
}

func (p *pointInTime) touch(ctx context.Context) error {
	_, err := p.search(ctx, object{"size": []byte("0"), "track_total_hits": []byte("false")})
	return err
}

// hold keeps the snapshot alive while the flow is busy with other things.
func (p *pointInTime) hold(ctx context.Context) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	running.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(p.keepAlive / 3):
				_ = p.touch(ctx) // the next page finds out if it is gone
			}
		}
	})
	p.release = func() { cancel(); running.Wait() }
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

// search returns the answer of every shard to a request.
func (p *pointInTime) search(ctx context.Context, body object) (page *page, err error) {
	body = maps.Clone(body)
	err = p.api.retry.Do(ctx, func() error {
		p.mu.Lock()
		body["pit"] = encode(map[string]string{"id": p.id, "keep_alive": p.duration()})
		p.mu.Unlock()
		if page, err = p.api.search(ctx, "", body); err != nil {
			return err
		}
		p.renew(page.pitID)
		return page.complete()
	})
	if statusOf(err) == http.StatusNotFound {
		err = fmt.Errorf("the point in time is gone: %w", err)
	}
	return page, err
}

// renew notes the id in a reply, if it had one.
func (p *pointInTime) renew(id string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.id = cmp.Or(id, p.id)
}

func (p *pointInTime) forget() (id string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	id, p.id = p.id, ""
	return id
}

// leave lets the snapshot expire, unless others use it.
func (p *pointInTime) leave() {
	if p.release != nil {
		p.release()
	}
}

func (p *pointInTime) close(ctx context.Context) error {
	p.leave()
	id := p.forget()
	if id == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, cleanupTime)
	defer cancel()
	if err := p.api.call(ctx, p.dialect.closePIT(id), nil); err != nil && statusOf(err) != http.StatusNotFound {
		return fmt.Errorf("close the point in time: %w", err)
	}
	return nil
}
