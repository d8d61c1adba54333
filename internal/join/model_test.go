package join_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/fault"
	"github.com/rowmill/rowmill/internal/join"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

type record = []entry.Entry

// An input is one side of a random join, as a flow and as plain rows.
type input struct {
	flow  flow.Flow
	rows  []record
	names []string
}

// A problem is a random join. Its keys are k and, if there are two, k2.
type problem struct {
	kind        join.Kind
	keys        []string
	left, right input
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func randomProblem(t *testing.T, r *rand.Rand, kind join.Kind) problem {
	p := problem{kind: kind, keys: pick(r, []string{"k"}, []string{"k"}, []string{"k", "k2"})}
	sizes, distinct := [2]int{pick(r, 0, 1, 40, 150, 150), pick(r, 0, 1, 40, 300, 300)}, pick(r, 1, 5, 60, 1000)
	if kind == join.Cross {
		p.keys = nil
	}
	if distinct <= 5 || kind == join.Cross {
		sizes[0] = min(sizes[0], 12)
	}
	keyTypes := pick(r, [2]string{"int", "int"}, [2]string{"far", "far"}, [2]string{"float", "float"}, [2]string{"int", "float"}, [2]string{"text", "text"})
	for side, in := range []*input{&p.left, &p.right} {
		unique, open := side == 1 && r.IntN(3) == 0, r.IntN(3) == 0
		payload := []string{"l", "r"}[side]
		fields := []entry.Field{{Name: payload, Type: entry.Int64Type}}
		for _, name := range p.keys {
			fields = append(fields, entry.Field{Name: name, Type: randomKey(name, keyTypes[side], 1, true).Type()})
		}
		fields = append(fields, entry.Field{Name: payload + "_note", Type: entry.StringType})
		for i := range sizes[side] {
			row := record{entry.Int(payload, i)}
			for _, name := range p.keys {
				n := r.IntN(distinct)
				if name == "k2" {
					n %= 2
				} else if unique {
					n = i
				}
				row = append(row, randomKey(name, keyTypes[side], n, !open))
			}
			row = append(row, entry.String(payload+"_note", strings.Repeat("é", r.IntN(40))))
			in.rows = append(in.rows, spoil(r, row, open && i > 0, i > 0))
		}
		if open {
			in.asDocuments(t)
		} else {
			in.asTable(fields)
		}
	}
	return p
}

func randomKey(name, keyType string, n int, withNaN bool) entry.Entry {
	switch {
	case keyType == "int":
		return entry.Int(name, n-3)
	case keyType == "far":
		return entry.Int(name, int64(n-3)<<50)
	case keyType == "text":
		return entry.String(name, strings.Repeat("k", n%20)+fmt.Sprint(n))
	case n%7 == 0 && withNaN:
		return entry.Float(name, math.NaN())
	}
	return entry.Float(name, float64(n)/2-3)
}

// spoil makes some values null, and in a document drops and moves keys.
func spoil(r *rand.Rand, row record, document, nulls bool) record {
	if k := r.IntN(4 * len(row)); k < len(row) && nulls {
		row[k] = entry.Null(row[k].Name)
	}
	if k := r.IntN(4 * len(row)); k < len(row) && document {
		row = slices.Delete(row, k, k+1)
	}
	if document && r.IntN(5) == 0 {
		slices.Reverse(row)
	}
	return row
}

func (in *input) asTable(fields []entry.Field) {
	in.names = rows.NewSchema(fields...).Names()
	columns := make([]rows.Column, len(fields))
	for k, field := range fields {
		var values []entry.Value
		for _, row := range in.rows {
			values = append(values, row[k].Value)
		}
		if columns[k] = rows.ColumnOf(nil, values); len(values) == 0 {
			columns[k] = rows.NullColumn(nil, field.Type, 0)
		}
	}
	in.flow = table(in.names, columns...)
}

func (in *input) asDocuments(t *testing.T) {
	var text strings.Builder
	for _, row := range in.rows {
		parts := make([]string, len(row))
		for k, e := range row {
			if parts[k] = fmt.Sprintf("%q:%s", e.Name, asJSON(e.Value)); !slices.Contains(in.names, e.Name) {
				in.names = append(in.names, e.Name)
			}
		}
		text.WriteString("{" + strings.Join(parts, ",") + "}\n")
	}
	path := filepath.Join(t.TempDir(), "side.ndjson")
	if err := os.WriteFile(path, []byte(text.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	in.flow = flow.Extract(extractor.JSON(path))
}

func asJSON(v entry.Value) string {
	if v.Kind() == entry.KindString {
		text, _ := json.Marshal(v.Text())
		return string(text)
	}
	return v.String()
}

func valueOf(row record, name string) entry.Value {
	v, _ := rows.NewRow(row...).Get(name)
	return v
}

// model is the join as two nested loops.
func (p problem) model() (lines []string) {
	keyOf := func(row record) (key string, ok bool) {
		for _, name := range p.keys {
			v := valueOf(row, name)
			if key += spell(v) + "|"; v.IsNull() {
				return "", false
			}
		}
		return key, true
	}
	isKey := func(e entry.Entry) bool { return slices.Contains(p.keys, e.Name) }
	emit := func(l, r record) {
		lines = append(lines, show(slices.Concat(l, slices.DeleteFunc(slices.Clone(r), isKey))))
	}
	hit, rightKeys := make([]bool, len(p.right.rows)), map[int]string{}
	for i, r := range p.right.rows {
		if key, ok := keyOf(r); ok {
			rightKeys[i] = key
		}
	}
	for _, l := range p.left.rows {
		key, matchable := keyOf(l)
		matched := false
		for i, r := range p.right.rows {
			if other, ok := rightKeys[i]; ok && matchable && other == key {
				if hit[i], matched = true, true; p.kind != join.Semi && p.kind != join.Anti {
					emit(l, r)
				}
			}
		}
		if matched && p.kind == join.Semi || !matched && p.kind == join.Anti {
			emit(l, nil)
		} else if !matched && (p.kind == join.Left || p.kind == join.Full) {
			emit(l, p.right.nulls().Entries())
		}
	}
	for i, r := range p.right.rows {
		if !hit[i] && (p.kind == join.Right || p.kind == join.Full) {
			l := p.left.nulls()
			for _, name := range p.keys {
				l = l.With(entry.Entry{Name: name, Value: valueOf(r, name)})
			}
			emit(l.Entries(), r)
		}
	}
	return lines
}

func (in *input) nulls() (row rows.Row) {
	for _, name := range in.names {
		row = row.With(entry.Null(name))
	}
	return row
}

func (p problem) flow() flow.Flow {
	return joined(p.kind, p.left.flow, p.right.flow, flow.On(p.keys...))
}

func randomOptions(r *rand.Rand) (options []flow.Option, text string) {
	chunk, workers, partitions := pick(r, 3, 17, 1000), pick(r, 1, 2, 4), pick(r, 1, 1, 3)
	memory := pick[int64](r, 1, 400<<10, 1<<30)
	return []flow.Option{flow.ChunkSize(chunk), flow.Workers(workers), flow.Partitions(partitions), flow.MemoryLimit(memory)},
		fmt.Sprintf("chunk %d, %d workers, %d partitions, memory %d", chunk, workers, partitions, memory)
}

func forEachProblem(t *testing.T, seeds uint64, check func(t *testing.T, r *rand.Rand, p problem)) {
	for k, kind := range kinds {
		for seed := range seeds {
			t.Run(fmt.Sprint(kind, "/", seed), func(t *testing.T) {
				r := rand.New(rand.NewPCG(seed, uint64(k)))
				check(t, r, randomProblem(t, r, kind))
			})
		}
	}
}

func TestJoinsAgreeWithNestedLoops(t *testing.T) {
	forEachProblem(t, 16, func(t *testing.T, r *rand.Rand, p problem) {
		want, spills := p.model(), t.TempDir()
		for range 2 {
			options, settings := randomOptions(r)
			options = append(options, flow.SpillTo(storage.Local(), spills))
			if diff := cmp.Diff(want, fetch(t, p.flow(), options...)); diff != "" {
				t.Fatalf("%s (-want +got):\n%.1500s", settings, diff)
			}
			first := r.IntN(len(want) + 1)
			if got := fetch(t, p.flow().Limit(first), options...); !slices.Equal(got, want[:first]) {
				t.Fatalf("%s: the first %d rows differ:\n%.1500s", settings, first, cmp.Diff(want[:first], got))
			}
			if n, err := p.flow().Count(t.Context(), options...); err != nil || n != int64(len(want)) {
				t.Fatalf("%s: counted %d rows, want %d: %v", settings, n, len(want), err)
			}
		}
		if left := filesIn(t, spills); left != nil {
			t.Errorf("spill files are left: %q", left)
		}
	})
}

var errInjected = errors.New("injected")

// failing returns a hook that fails its nth call, and counts them all.
func failing(n int64, calls *atomic.Int64) fault.Hook {
	return func(string) error {
		if calls.Add(1) == n {
			return errInjected
		}
		return nil
	}
}

func TestRestartGivesTheSameRowsAndCounts(t *testing.T) {
	forEachProblem(t, 8, func(t *testing.T, r *rand.Rand, p problem) {
		options, settings := randomOptions(r)
		spills, out := t.TempDir(), filepath.Join(t.TempDir(), "out.csv")
		run := func(ctx context.Context, repo batch.Repository, hook fault.Hook, more ...flow.Option) (flow.Report, error) {
			store := hook.Store(storage.Local())
			return p.flow().Load(loader.CSV(out).Store(store)).Run(ctx, slices.Concat(options, more,
				[]flow.Option{flow.ChunkSize(29), flow.Job(hook.Repository(repo), "join", nil), flow.SpillTo(store, spills)})...)
		}
		var calls atomic.Int64
		undisturbed, err := run(t.Context(), batch.InMemory(), failing(0, &calls))
		want, readErr := os.ReadFile(out)
		if err := errors.Join(err, readErr, os.Remove(out)); err != nil {
			t.Fatal(err)
		}
		checkCounts(t, undisturbed, len(p.left.rows)+len(p.right.rows), len(p.model()))
		repo := batch.InMemory()
		for range 2 {
			_, err := run(t.Context(), repo, failing(1+r.Int64N(calls.Load()), new(atomic.Int64)), pick(r, memories...))
			if err != nil && !errors.Is(err, errInjected) && !errors.Is(err, batch.ErrAlreadyComplete) {
				t.Fatalf("%s: %v", settings, err)
			}
		}
		report, err := run(t.Context(), repo, failing(0, &calls), pick(r, memories...))
		if err != nil && !errors.Is(err, batch.ErrAlreadyComplete) {
			t.Fatalf("%s: the restart failed: %v", settings, err)
		}
		if got, err := os.ReadFile(out); err != nil || string(got) != string(want) {
			t.Fatalf("%s: %v (-want +got):\n%.1500s", settings, err, cmp.Diff(string(want), string(got)))
		}
		checkCounts(t, report, len(p.left.rows)+len(p.right.rows), len(p.model()))
		if left := filesIn(t, spills); left != nil {
			t.Errorf("spill files are left: %q", left)
		}
	})
}

func checkCounts(t *testing.T, report flow.Report, read, written int) {
	t.Helper()
	c := report.Counts
	if c.Read != int64(read) || c.Written != int64(written) || c.Read+c.Produced != c.Written+c.Filtered+c.Aggregated+c.Skipped {
		t.Errorf("the counts are %+v, want %d read and %d written", c, read, written)
	}
}
