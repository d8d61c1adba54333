package postgres_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rowmill/rowmill/adapter/postgres"
	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/expect"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

// A tappedConn shows a tap what is about to be sent, and lets it send that or not.
type tappedConn struct {
	net.Conn
	tap tap
}

type tap func(conn net.Conn, message []byte) (int, error)

func (c tappedConn) Write(message []byte) (int, error) { return c.tap(c.Conn, message) }

func (f tap) install(config *pgxpool.Config) {
	dial := config.ConnConfig.DialFunc
	config.ConnConfig.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		return tappedConn{conn, f}, err
	}
}

const (
	records      = 600
	loadedOnce   = "(600,600,180300)"
	whatIsLoaded = "SELECT count(*), count(DISTINCT id), sum(id) FROM t"
)

func numbers(t *testing.T) string {
	text := "id,word\n"
	for id := range records {
		text += fmt.Sprintf("%d,%s\n", id+1, strings.Repeat("ż", 200))
	}
	return file(t, text)
}

// dropAtCommit drops a connection at the nth COMMIT, before or after the server has it.
func dropAtCommit(n int64, delivered bool, dropped *atomic.Bool) tap {
	var commits atomic.Int64
	return func(conn net.Conn, message []byte) (int, error) {
		if !bytes.HasSuffix(message, []byte("COMMIT\x00")) || commits.Add(1) != n {
			return conn.Write(message)
		}
		if dropped.Store(true); delivered {
			_, _ = conn.Write(message)
		}
		return len(message), conn.Close()
	}
}

func TestConnectionDropsDuringCommit(t *testing.T) {
	db, input := open(t, "CREATE TABLE t (id int, word text)"), flow.Extract(extractor.CSV(numbers(t)))
	for _, delivered := range []bool{false, true} {
		db.do("TRUNCATE t")
		var dropped atomic.Bool
		_, err := input.Load(postgres.Write(db.otherPool(dropAtCommit(1, delivered, &dropped).install), "t")).Run(t.Context())
		expect.Equal(t, err == nil, delivered) // a plain run tells the truth
		db.gives("SELECT count(*) > 0 FROM t", map[bool]string{true: "(t)", false: "(f)"}[delivered])

		for n := int64(1); dropped.Swap(false); n++ {
			db.do("TRUNCATE t")
			job := []flow.Option{flow.Job(batch.InMemory(), "load", nil), flow.ChunkSize(200)}
			f := input.Load(postgres.Write(db.otherPool(dropAtCommit(n, delivered, &dropped).install), "t"))
			if _, err := f.Run(t.Context(), job...); err != nil {
				_, err = f.Run(t.Context(), job...)
				expect.Is(t, err, nil)
			}
			db.gives(whatIsLoaded, loadedOnce)
			db.hasNoStages()
		}
	}
}

type anyReceipt struct{}

func (anyReceipt) Written(int)                    {}
func (anyReceipt) Refused(_ int, err error) error { return err }

func TestPausedOwnerSpoilsNothing(t *testing.T) {
	db, ctx := open(t, "CREATE TABLE t (id int)"), t.Context()
	start := func(from loader.Position) (loader.Target, loader.Writer) {
		target, err := postgres.Write(db.Pool, "t").Prepare(ctx, loader.Setup{Schema: rows.OpenSchema(), Run: db.schema, Restartable: true, Partitions: 1})
		expect.Is(t, err, nil)
		w, err := target.Open(ctx, 0, from)
		expect.Is(t, err, nil)
		t.Cleanup(func() { expect.Is(t, errors.Join(w.Close(), target.Close(context.Background(), false)), nil) })
		return target, w
	}
	write := func(w loader.Writer, id int) loader.Position {
		chunk, err := rows.Of(rows.NewRow(entry.Int("id", id)))
		expect.Is(t, err, nil)
		commit, err := w.Encode(chunk, nil, nil)
		expect.Is(t, err, nil)
		expect.Is(t, commit(ctx, anyReceipt{}), nil)
		position, err := w.(loader.Checkpointer).Checkpoint(ctx)
		expect.Is(t, err, nil)
		return position
	}
	pausedTarget, paused := start(nil)
	target, successor := start(write(paused, 1))
	write(paused, -2)
	sealed, err := target.Seal(ctx, []loader.Position{write(successor, 2)})
	expect.Is(t, err, nil)
	write(paused, -3)

	published := make(chan error)
	for _, owner := range []loader.Target{pausedTarget, target} {
		go func() { published <- owner.Publish(ctx, sealed) }()
	}
	expect.Is(t, errors.Join(<-published, <-published), nil)
	db.gives("TABLE t ORDER BY id", "(1) (2)")
}
