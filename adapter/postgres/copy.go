package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5/pgconn"
)

const (
	copyHeader  = "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00"
	copyTrailer = "\xff\xff"
)

func (s session) copy(ctx context.Context, statements string, tuples io.Reader) error {
	_, err := s.PgConn().CopyFrom(ctx, io.MultiReader(strings.NewReader(copyHeader), tuples, strings.NewReader(copyTrailer)), statements)
	return err
}

func (t tuples) bytes() []byte { return t.data[t.bounds[0]:t.bounds[len(t.rows)]] }

// copyStatement returns the COPY for tuples, and numbers them if they go to the stage.
func (w *writer) copyStatement(t tuples) string {
	into, columns := w.table.name.String(), each(t.fields, func(f field) string { return quote(f.Column) })
	if !w.straight {
		into, columns = w.stage.Table, append([]string{"n"}, each(t.fields, w.stage.slotOf)...)
		t.number(w.stage.Next)
	}
	w.stage.Next += int64(len(t.rows))
	return fmt.Sprintf("COPY %s (%s) FROM STDIN (FORMAT binary)", into, strings.Join(columns, ", "))
}

// try writes the tuples in one round trip, after a savepoint that it leaves if it fails.
func (w *writer) try(ctx context.Context, t tuples) error {
	first := w.stage.Next
	statements := []string{"SAVEPOINT chunk", w.copyStatement(t)}
	lent := &loan{data: t.bytes()}
	defer lent.end()
	return w.own.copy(ctx, strings.Join(append(statements, w.afterCopy(first)...), "; "), lent)
}

// A loan reads bytes until their owner wants them back. When a connection breaks, pgx returns
// from a COPY without waiting for the goroutine that reads them.
type loan struct {
	mu    sync.Mutex
	data  []byte
	ended bool
}

func (l *loan) Read(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case l.ended:
		return 0, io.ErrClosedPipe
	case len(l.data) == 0:
		return 0, io.EOF
	}
	n := copy(p, l.data)
	l.data = l.data[n:]
	return n, nil
}

func (l *loan) end() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.ended = true
}

// A stream is one COPY that takes many chunks. It costs the server far less than one for each, but
// a row that fails it can be named only by its number.
type stream struct {
	fields []field
	before int64 // the writer's rows
	pipe   *io.PipeWriter
	cancel context.CancelFunc
	done   chan error
}

// streamAfter is how many rows a writer sends chunk by chunk, so that a mistake which shows early
// is reported with its place in the source.
const streamAfter = 20_000

func (w *writer) streams() bool {
	return !w.setup.Skipping && (w.straight || !w.direct) && w.stage.Rows >= streamAfter
}

// pour adds tuples to the stream, which it starts if need be.
func (w *writer) pour(ctx context.Context, t tuples) error {
	if statement := w.copyStatement(t); w.stream == nil {
		reader, pipe := io.Pipe()
		own, cancel := context.WithCancel(context.WithoutCancel(ctx))
		s := &stream{t.fields, w.stage.Rows, pipe, cancel, make(chan error, 1)}
		w.stream = s
		go func() {
			err := w.own.copy(own, statement, reader)
			reader.CloseWithError(err)
			s.done <- err
		}()
	}
	defer context.AfterFunc(ctx, w.stream.cancel)()
	if _, err := w.stream.pipe.Write(t.bytes()); err != nil {
		return cmp.Or(w.endStream(ctx, err), err)
	}
	return nil
}

var copyLine = regexp.MustCompile(`(?m)^COPY .*?, line (\d+)`)

// endStream completes the stream, if there is one, or aborts it if there is a cause.
func (w *writer) endStream(ctx context.Context, cause error) error {
	s := w.stream
	if s == nil {
		return nil
	}
	w.stream = nil
	defer s.cancel()
	defer context.AfterFunc(ctx, s.cancel)()
	s.pipe.CloseWithError(cause)
	err := <-s.done
	if e, ok := errors.AsType[*pgconn.PgError](err); ok && concernsRow(err) {
		if err = w.refusal(err); copyLine.MatchString(e.Where) {
			line, _ := strconv.ParseInt(copyLine.FindStringSubmatch(e.Where)[1], 10, 64)
			return fmt.Errorf("row %d of those sent: %w", s.before+line, err)
		}
	}
	return err
}
