package loader

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/rowmill/rowmill/internal/stored"
	"github.com/rowmill/rowmill/rows"
)

// Memory is a loader that holds the rows of the last run that succeeded.
// The zero value is ready to use: give a flow its address.
type Memory struct {
	mu   sync.Mutex
	rows rows.Rows
}

// Rows returns what was loaded.
func (m *Memory) Rows() rows.Rows {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.rows
}

func (*Memory) String() string { return "memory" }

// Traits implements [Loader].
func (m *Memory) Traits() Traits {
	return Traits{Staged: true, Borrows: true, Replaces: fmt.Sprintf("%p", m)}
}

// Prepare implements [Loader].
func (m *Memory) Prepare(_ context.Context, setup Setup) (Target, error) {
	var counting sync.Mutex
	var density rows.Density // so that a refusal need not wait for the last row
	count := func(chunk rows.Rows) error {
		counting.Lock()
		defer counting.Unlock()
		density.Add(chunk)
		return density.Err()
	}
	encode := func(chunk rows.Rows, _ rows.Fail) (rows.Rows, int, error) {
		if err := count(chunk); err != nil {
			return rows.Rows{}, 0, err
		}
		kept, err := rows.Concat(chunk) // a copy, which keeps nothing of the source alive
		return kept, chunk.Len(), err
	}
	return newCollector(setup, encode, func(chunks []rows.Rows) (_ func(), err error) {
		all := rows.Empty(setup.Schema)
		if len(chunks) == 1 {
			all = chunks[0]
		} else if len(chunks) > 1 {
			all, err = rows.Concat(chunks...)
		}
		return func() {
			m.mu.Lock()
			defer m.mu.Unlock()
			m.rows = all
		}, err
	}), nil
}

// A collector is a target that stages a P for each chunk in this process's memory.
type collector[P any] struct {
	id         string
	encode     func(rows.Rows, rows.Fail) (part P, written int, err error)
	seal       func([]P) (publish func(), err error)
	partitions [][]P
	publish    func()
}

var (
	collectorFormat = stored.Format[string]{Name: "position in memory", Version: 1}
	errForgotten    = errors.New("rows that an earlier run or another process loaded into memory are out of reach; load them into a file or a database")
)

func newCollector[P any](setup Setup, encode func(rows.Rows, rows.Fail) (P, int, error), seal func([]P) (func(), error)) Target {
	return &collector[P]{id: rand.Text(), encode: encode, seal: seal, partitions: make([][]P, max(1, setup.Partitions))}
}

func (c *collector[P]) Open(_ context.Context, partition int, _ Position) (Writer, error) {
	c.partitions[partition] = nil
	return collectorWriter[P]{c, &c.partitions[partition]}, nil
}

func (c *collector[P]) own(positions ...Position) error {
	for _, position := range positions {
		if id, err := collectorFormat.Decode(position); err != nil {
			return err
		} else if id != c.id {
			return errForgotten
		}
	}
	return nil
}

func (c *collector[P]) Seal(_ context.Context, finished []Position) (_ Position, err error) {
	if err = c.own(finished...); err != nil {
		return nil, err
	}
	c.publish, err = c.seal(slices.Concat(c.partitions...))
	return collectorFormat.Encode(c.id), err
}

func (c *collector[P]) Publish(_ context.Context, sealed Position) error {
	if err := c.own(sealed); err != nil {
		return err
	}
	c.publish()
	return nil
}

func (c *collector[P]) Close(context.Context, bool) error { return nil }

type collectorWriter[P any] struct {
	target *collector[P]
	parts  *[]P
}

func (w collectorWriter[P]) Encode(chunk rows.Rows, _ *rows.Arena, fail rows.Fail) (Commit, error) {
	part, written, err := w.target.encode(chunk, fail)
	return func(_ context.Context, receipt Receipt) error {
		*w.parts = append(*w.parts, part)
		receipt.Written(written)
		return nil
	}, err
}

func (w collectorWriter[P]) Finish(context.Context) (Position, error) {
	return collectorFormat.Encode(w.target.id), nil
}

func (collectorWriter[P]) Close() error { return nil }
