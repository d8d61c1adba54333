//go:build unix

package temporal_test

import (
	"bufio"
	"context"
	"crypto/rand"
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
	"go.temporal.io/sdk/client"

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
	Launcher, FromTable            bool
	Temporal, Queue, Database, Dir string
	LostAfter                      time.Duration
}

// A message is a line of a child's output: a chunk at a worker's gate, or a launcher's final counts.
// The first is empty, and says that the child has connected.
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
func (r role) loadAndGroup(pool *pgxpool.Pool, name string, gate func(context.Context, rows.Rows) error) flow.Flow {
	orders := ordersIn(r.Dir)
	if r.FromTable {
		orders = flow.Extract(postgres.Read(pool, "orders"))
	}
	loaded := orders.Load(postgres.Write(pool, name)).Load(loader.Func(gate))
	return revenue(loaded).Load(loader.CSV(filepath.Join(r.Dir, name+".csv")))
}

func play(ctx context.Context, text string) error {
	var r role
	if err := json.Unmarshal([]byte(text), &r); err != nil {
		return err
	}
	c, err := client.Dial(clientOptions(r.Temporal))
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
	repo = repo.LeasePeriod(lease)
	passes, say := make(chan struct{}), json.NewEncoder(os.Stdout).Encode
	if err := say(message{}); err != nil {
		return err
	}
	go func() {
		for in := bufio.NewScanner(os.Stdin); in.Scan(); {
			passes <- struct{}{}
		}
		os.Exit(1) // the test is gone
	}()
	f := r.loadAndGroup(pool, "spread", func(_ context.Context, chunk rows.Rows) error {
		err := say(message{First: chunk.Column(0).Value(0).Int(), Rows: int64(chunk.Len())})
		<-passes
		return err
	})
	options := []flow.Option{
		flow.Job(repo, "job", nil), flow.Partitions(6), flow.ChunkSize(chunkSize), flow.SpillTo(storage.Local(), r.Dir),
		flow.Handler(temporal.Handler(c, r.Queue).LostAfter(r.LostAfter).Attempts(100)),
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
	return temporal.NewWorker(c, r.Queue, repo, job).Slots(1).Serve(ctx)
}

type child struct {
	*os.Process
	stdin  io.Writer
	exited chan struct{}
}

// startChild returns once the child has connected, so that the script may then restart the server.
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
	c, lines := &child{cmd.Process, stdin, make(chan struct{})}, json.NewDecoder(stdout)
	expect.Is(t, lines.Decode(new(message)), nil)
	go func() {
		defer close(c.exited)
		for m := (message{from: c}); lines.Decode(&m) == nil; {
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

// A stage is three worker processes and a launcher, whose chunks the test lets through one by one.
type stage struct {
	t        *testing.T
	role     role
	db       database
	messages chan message
	launcher *child // or nil
}

func newStage(t *testing.T, db database, r role) *stage {
	r.Queue, r.Database, r.Dir = rand.Text(), db.url, t.TempDir()
	s := &stage{t: t, db: db, messages: make(chan message), role: r}
	writeOrders(t, s.role.Dir)
	db.do(t, makeOrders)
	for range 3 {
		s.startWorker()
	}
	s.startLauncher()
	return s
}

func (s *stage) startWorker() { startChild(s.t, s.role, s.messages) }

func (s *stage) startLauncher() {
	r := s.role
	r.Launcher = true
	s.launcher = startChild(s.t, r, s.messages)
}

func (s *stage) killLauncher() {
	expect.Is(s.t, s.launcher.Kill(), nil)
	<-s.launcher.exited
	s.launcher = nil
}

// run calls script for the nth chunk before it lets it through, and checks the job's results
// against those of a local run.
func (s *stage) run(script func(n int, chunk message)) {
	t := s.t
	var m message
	for n := 1; ; n++ {
		var failed chan struct{}
		if s.launcher != nil {
			failed = s.launcher.exited
		}
		select {
		case m = <-s.messages:
		case <-failed:
			t.Fatal("the launcher failed")
		}
		if m.Counts != nil {
			break
		}
		script(n, m)
		_, _ = fmt.Fprintln(m.from.stdin) // it may be dead
	}

	local, err := s.role.loadAndGroup(s.db.pool, "alone", func(context.Context, rows.Rows) error { return nil }).Run(t.Context())
	expect.Is(t, err, nil)
	history, err := batch.History(t.Context(), s.db.repo, "job")
	expect.Is(t, err, nil)
	expect.Equal(t, rowCounts(*m.Counts), rowCounts(local.Counts))
	expect.Equal(t, rowCounts(history[len(history)-1].Total), rowCounts(local.Counts))
	expect.Equal(t, read(t, filepath.Join(s.role.Dir, "spread.csv")), read(t, filepath.Join(s.role.Dir, "alone.csv")))
	expect.Equal(t, s.count("spread"), orderCount)
	expect.Equal(t, s.count("(TABLE alone EXCEPT ALL TABLE spread) AS lost"), 0)
}

func (s *stage) count(from string) (n int64) {
	expect.Is(s.t, s.db.pool.QueryRow(s.t.Context(), "SELECT count(*) FROM "+from).Scan(&n), nil)
	return n
}

func TestJobSurvivesLostWorkersALostLauncherAndAServerRestart(t *testing.T) {
	testservice.Temporal(t) // where there is one, the test can start its own
	db := openDatabase(t)
	server, err := testservice.StartTemporal(context.Background(), os.Stderr)
	expect.Is(t, err, nil)
	t.Cleanup(func() { expect.Is(t, server.Stop(), nil) })
	var (
		paused  message // the chunk at which a worker is paused
		woken   bool
		seen    = map[int64]bool{} // chunks
		handled int64              // rows, repeats included
	)
	s := newStage(t, db, role{Temporal: server.Address, LostAfter: 2 * time.Second})
	s.run(func(n int, m message) {
		switch handled += m.Rows; n {
		case 8, 50:
			expect.Is(t, m.from.Kill(), nil)
			s.startWorker()
		case 24:
			s.killLauncher()
		case 30: // six chunks have come with no launcher
			s.startLauncher()
		case 42:
			expect.Is(t, server.Restart(context.Background()), nil)
		}
		if n >= 16 && paused.from == nil && !seen[m.First] { // a worker that was taken for lost may lag behind its successor
			paused = m
			expect.Is(t, m.from.Signal(syscall.SIGSTOP), nil)
		} else if paused.from != nil && !woken && m.First == paused.First { // its successor is at the same chunk
			woken = true
			expect.Is(t, paused.from.Signal(syscall.SIGCONT), nil)
		}
		seen[m.First] = true
	})
	expect.Equal(t, woken, true)
	restarts := s.count("rowmill_records WHERE path LIKE '/flow/step1/%' AND start > 1")
	if repeated := handled - orderCount; restarts < 3 || repeated > restarts*chunkSize {
		t.Errorf("%d rows were repeated in %d restarts of partitions; want 3 restarts or more, of a chunk each", repeated, restarts)
	}
}

func TestStopReachesTheWorkersOfADeadLauncher(t *testing.T) {
	s := newStage(t, openDatabase(t), role{Temporal: testservice.Temporal(t), LostAfter: lostAfter})
	held := []message{<-s.messages, <-s.messages, <-s.messages}
	s.killLauncher()
	s.await("the launcher is seen to be dead", func() bool {
		in, err := batch.FindInstance(t.Context(), s.db.repo, "job", nil)
		return err == nil && !in.Running
	})
	expect.Is(t, batch.Stop(t.Context(), s.db.repo, "job", nil), nil)
	for _, m := range held {
		_, _ = fmt.Fprintln(m.from.stdin)
	}
	partitions := func(status batch.Status) int64 {
		return s.count(fmt.Sprintf("rowmill_records WHERE path LIKE '/flow/step1/%%' AND status = '%s'", status))
	}
	s.await("the workers stop", func() bool {
		select {
		case m := <-s.messages: // a chunk that was under way
			_, _ = fmt.Fprintln(m.from.stdin)
		default:
		}
		return partitions(batch.Stopped) == 3
	})
	expect.Equal(t, partitions(batch.Planned), 3)
	expect.Is(t, batch.Stop(t.Context(), s.db.repo, "job", nil), batch.ErrNotRunning)

	s.startLauncher()
	s.run(func(int, message) {})
}

// A snapshot ends with its launcher, so the next one starts over while the workers still read the old.
func TestWorkersOfALostSnapshotCountForNothing(t *testing.T) {
	s := newStage(t, openDatabase(t), role{Temporal: testservice.Temporal(t), LostAfter: lostAfter, FromTable: true})
	s.run(func(n int, _ message) {
		if n != 5 {
			return
		}
		s.killLauncher()
		s.startLauncher()
		s.await("the flow starts over", func() bool { return s.count("rowmill_records WHERE path = '/flow/step1.2'") > 0 })
	})
}

// await polls for what only the repository shows.
func (s *stage) await(what string, happened func() bool) {
	for deadline := time.Now().Add(time.Minute); !happened(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("waited in vain until %s", what)
		}
	}
}
