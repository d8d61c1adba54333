//go:build unix

package temporal_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rowmill/rowmill/adapter/postgres"
	"github.com/rowmill/rowmill/adapter/temporal"
	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/expect"
	"github.com/rowmill/rowmill/internal/testservice"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

const (
	roleVariable = "ROWMILL_TEST_ROLE"
	chunkSize    = 40
)

// A role tells a child process what to be.
type role struct {
	Launcher                bool
	Temporal, Database, Dir string
}

// A message is a line of a child's output: a chunk at a worker's gate, or a launcher's final counts.
type message struct {
	First, Rows int64
	Counts      *batch.Counts
	from        *child
}

func init() {
	childMain = func() {
		if text, ok := os.LookupEnv(roleVariable); ok {
			if err := play(context.Background(), text); err != nil {
				log.Fatal(err)
			}
			os.Exit(0)
		}
	}
}

// loadAndGroup calls gate when a chunk is in the table's stage and its checkpoint is not yet saved.
func loadAndGroup(pool *pgxpool.Pool, dir, name string, gate func(context.Context, rows.Rows) error) flow.Flow {
	loaded := ordersIn(dir).Load(postgres.Write(pool, name)).Load(loader.Func(gate))
	return revenue(loaded).Load(loader.CSV(filepath.Join(dir, name+".csv")))
}

func play(ctx context.Context, text string) error {
	var r role
	if err := json.Unmarshal([]byte(text), &r); err != nil {
		return err
	}
	c, err := dial(r.Temporal)
	if err != nil {
		return err
	}
	pool, err := pgxpool.New(ctx, r.Database)
	if err != nil {
		return err
	}
	repo, err := postgres.OpenRepository(ctx, pool)
	if err != nil {
		return err
	}
	passes, say := make(chan struct{}), json.NewEncoder(os.Stdout).Encode
	go func() {
		for in := bufio.NewScanner(os.Stdin); in.Scan(); {
			passes <- struct{}{}
		}
		os.Exit(1) // the test is gone
	}()
	f := loadAndGroup(pool, r.Dir, "spread", func(_ context.Context, chunk rows.Rows) error {
		err := say(message{First: chunk.Column(0).Value(0).Int(), Rows: int64(chunk.Len())})
		<-passes
		return err
	})
	options := []flow.Option{
		flow.Job(repo, "job", nil), flow.Partitions(6), flow.ChunkSize(chunkSize), flow.SpillTo(storage.Local(), r.Dir),
		flow.Handler(temporal.Handler(c, "queue").LostAfter(2 * time.Second).Attempts(100)),
	}
	if r.Launcher {
		report, err := f.Run(ctx, options...)
		if err != nil {
			return err
		}
		return say(message{Counts: &report.Counts})
	}
	job, err := f.Job(options...)
	if err != nil {
		return err
	}
	return temporal.NewWorker(c, "queue", repo, job).Slots(1).Serve(ctx)
}

type child struct {
	*os.Process
	stdin  io.Writer
	exited chan struct{}
}

func startChild(t *testing.T, r role, messages chan<- message) *child {
	t.Helper()
	text, err := json.Marshal(r)
	expect.Is(t, err, nil)
	cmd := exec.CommandContext(t.Context(), os.Args[0])
	cmd.Env, cmd.Stderr = append(os.Environ(), roleVariable+"="+string(text)), os.Stderr
	stdin, err := cmd.StdinPipe()
	expect.Is(t, err, nil)
	stdout, err := cmd.StdoutPipe()
	expect.Is(t, err, nil)
	expect.Is(t, cmd.Start(), nil)
	c := &child{cmd.Process, stdin, make(chan struct{})}
	go func() {
		defer close(c.exited)
		for lines, m := json.NewDecoder(stdout), (message{from: c}); lines.Decode(&m) == nil; {
			select {
			case messages <- m:
			case <-t.Context().Done():
			}
		}
		_ = cmd.Wait() // most are killed, and the launcher's failure is in its output
	}()
	t.Cleanup(func() { <-c.exited })
	return c
}

func TestJobSurvivesLostWorkersALostLauncherAndAServerRestart(t *testing.T) {
	testservice.Temporal(t) // where there is one, the test can start its own
	db, dir := openDatabase(t), t.TempDir()
	server, err := testservice.StartTemporal(context.Background(), os.Stderr)
	expect.Is(t, err, nil)
	t.Cleanup(func() { expect.Is(t, server.Stop(), nil) })
	writeOrders(t, dir)
	local, err := loadAndGroup(db.pool, dir, "alone", func(context.Context, rows.Rows) error { return nil }).Run(t.Context())
	expect.Is(t, err, nil)

	messages := make(chan message)
	start := func(launcher bool) *child {
		return startChild(t, role{launcher, server.Address, db.url, dir}, messages)
	}
	for range 3 {
		start(false)
	}
	launcher := start(true)
	var (
		counts  *batch.Counts
		paused  message // the chunk at which a worker is paused
		woken   bool
		handled int64 // rows, repeats included
	)
	for n := 1; counts == nil; n++ {
		var m message
		var failed chan struct{}
		if launcher != nil {
			failed = launcher.exited
		}
		select {
		case m = <-messages:
		case <-failed:
			t.Fatal("the launcher failed")
		}
		counts, handled = m.Counts, handled+m.Rows
		switch {
		case n == 8 || n == 50:
			expect.Is(t, m.from.Kill(), nil)
			start(false)
		case n == 16:
			paused = m
			expect.Is(t, m.from.Signal(syscall.SIGSTOP), nil)
		case n == 24:
			expect.Is(t, launcher.Kill(), nil)
			<-launcher.exited
			launcher = nil
		case n == 30: // six chunks have come with no launcher
			launcher = start(true)
		case n == 42:
			expect.Is(t, server.Restart(context.Background()), nil)
		}
		if n > 16 && !woken && m.Rows > 0 && m.First == paused.First { // its successor is at the same chunk
			woken = true
			expect.Is(t, paused.from.Signal(syscall.SIGCONT), nil)
		}
		_, _ = fmt.Fprintln(m.from.stdin) // it may be dead
	}

	expect.Equal(t, woken, true)
	expect.Equal(t, rowCounts(*counts), rowCounts(local.Counts))
	expect.Equal(t, read(t, filepath.Join(dir, "spread.csv")), read(t, filepath.Join(dir, "alone.csv")))
	var stored, differing, restarts int64
	expect.Is(t, db.pool.QueryRow(t.Context(), `SELECT (SELECT count(*) FROM spread),
		(SELECT count(*) FROM (TABLE alone EXCEPT ALL TABLE spread) AS d),
		(SELECT count(*) FROM rowmill_records WHERE path LIKE '/flow/step1/%' AND start > 1)`).Scan(&stored, &differing, &restarts), nil)
	expect.Equal(t, []int64{stored, differing}, []int64{orderCount, 0})
	if repeated := handled - orderCount; restarts < 3 || repeated > restarts*chunkSize {
		t.Errorf("%d rows were repeated in %d restarts of partitions; want 3 restarts or more, of a chunk each", repeated, restarts)
	}
}
