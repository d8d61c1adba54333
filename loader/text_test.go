package loader_test

import (
	"bytes"
	"crypto/rand"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	random "math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

// A textRun drives a loader as the engine does.
type textRun struct {
	*testing.T
	loader  loader.Loader
	setup   loader.Setup
	target  loader.Target
	written int
	failed  []string
}

func startText(t *testing.T, l loader.Loader, schema rows.Schema, partitions int) *textRun {
	r := &textRun{T: t, loader: l, setup: loader.Setup{Schema: schema, Run: rand.Text(), Restartable: true, Partitions: partitions}}
	r.prepare()
	t.Cleanup(func() { r.must(r.target.Close(t.Context(), false)) })
	return r
}

func (r *textRun) Written(n int)                  { r.written += n }
func (r *textRun) Refused(_ int, err error) error { return err }

func (r *textRun) must(err error) {
	if err != nil {
		r.Helper()
		r.Fatal(err)
	}
}

func (r *textRun) prepare() {
	var err error
	r.target, err = r.loader.Prepare(r.Context(), r.setup)
	r.must(err)
}

func (r *textRun) open(from loader.Position) loader.Writer {
	w, err := r.target.Open(r.Context(), 0, from)
	r.must(err)
	r.Cleanup(func() { r.must(w.Close()) })
	return w
}

// write encodes all the chunks, last first, before it commits any.
func (r *textRun) write(w loader.Writer, chunks ...rows.Rows) {
	commits := make([]loader.Commit, len(chunks))
	for i, chunk := range slices.Backward(chunks) {
		var err error
		commits[i], err = w.Encode(chunk, new(rows.Arena), func(row int, err error) bool {
			r.failed = append(r.failed, fmt.Sprint(row, ": ", err))
			return true
		})
		r.must(err)
	}
	for _, commit := range commits {
		r.must(commit(r.Context(), r))
	}
}

func (r *textRun) checkpoint(w loader.Writer) loader.Position {
	position, err := w.(loader.Checkpointer).Checkpoint(r.Context())
	r.must(err)
	return position
}

func (r *textRun) seal(writers ...loader.Writer) (loader.Position, error) {
	var finished []loader.Position
	for _, w := range writers {
		position, err := w.Finish(r.Context())
		r.must(err)
		finished = append(finished, position)
	}
	return r.target.Seal(r.Context(), finished)
}

func (r *textRun) publish(writers ...loader.Writer) {
	sealed, err := r.seal(writers...)
	r.must(err)
	r.must(r.target.Publish(r.Context(), sealed))
}

func (r *textRun) chunk(list ...rows.Row) rows.Rows {
	chunk, err := rows.Of(list...)
	r.must(err)
	return chunk
}

func (r *textRun) read(path string) string {
	data, err := os.ReadFile(path)
	r.must(err)
	plain, err := storage.Decompress(path, io.NopCloser(bytes.NewReader(data)))
	r.must(err)
	data, err = io.ReadAll(plain)
	r.must(errors.Join(err, plain.Close()))
	return string(data)
}

func textSchema(names ...string) rows.Schema {
	var s rows.Schema
	for _, name := range names {
		s = s.With(name, entry.AnyType)
	}
	return s
}

func TestTextOfEachFormat(t *testing.T) {
	list := []rows.Row{
		rows.NewRow(entry.Int("id", -1), entry.String("note", "=a;b")),
		rows.NewRow(entry.String("note", ""), entry.Null("id")),
		rows.NewRow(entry.String("id", "NA"), entry.String("@late", "x\n\"y\"")),
	}
	objects := []string{`{"id":-1,"note":"=a;b"}`, `{"note":"","id":null}`, `{"id":"NA","@late":"x\n\"y\""}`}
	open, closed := rows.OpenSchema(), textSchema("@late", "unused", "id", "note")
	var out strings.Builder
	for _, c := range []struct {
		loader      loader.Loader
		schema      rows.Schema
		want, empty string
	}{
		{loader.NDJSONTo(&out), open, strings.Join(objects, "\n") + "\n", ""},
		{loader.JSONTo(&out), closed, "[\n" + strings.Join(objects, ",\n") + "\n]\n", "[\n]\n"},
		{loader.CSVTo(&out), open, "id,note,@late\n-1,=a;b,\n,\"\",\n\"NA\",,\"x\n\"\"y\"\"\"\n", ""},
		{loader.CSVTo(&out), closed, "@late,unused,id,note\n,,-1,=a;b\n,,,\"\"\n\"x\n\"\"y\"\"\",,\"NA\",\n", "@late,unused,id,note\n"},
		{loader.CSVTo(&out).Separator(';').CRLF().NoHeader(), open, "-1;\"=a;b\";\r\n;\"\";\r\n\"NA\";;\"x\n\"\"y\"\"\"\r\n", ""},
		{loader.CSVTo(&out).ForSpreadsheet(), open, "\ufeffid,note,'@late\n-1,'=a;b,\n,\"\",\n\"NA\",,\"x\n\"\"y\"\"\"\n", "\ufeff"},
	} {
		for want, list := range map[string][]rows.Row{c.want: list, c.empty: nil} {
			out.Reset()
			r := startText(t, c.loader, c.schema, 1)
			w := r.open(nil)
			for _, row := range list {
				r.write(w, r.chunk(row))
			}
			if r.publish(w); out.String() != want || r.written != len(list) {
				t.Errorf("%v: got %d rows, %q; want %q", c.loader, r.written, out.String(), want)
			}
		}
	}
}

var textKeys = []string{"a", "b,\n", `"c"`, "żółć", "e", "f"}

// lateKeys returns rows of strings and nulls whose keys vary, and the same rows as maps.
func lateKeys(r *random.Rand) (list []rows.Row, maps []map[string]*string) {
	texts := []string{"", "x", "NULL", `"`, ",", "\n", "東京", strings.Repeat("long, \"text\"\n", 3000)}
	n := 1 + r.IntN(24)
	for i := range n + 1 {
		var row rows.Row
		object := map[string]*string{}
		for _, k := range r.Perm(len(textKeys)) {
			switch text := texts[r.IntN(len(texts)-min(r.IntN(10), 1))]; {
			case i < n && r.IntN(n) >= i: // only the last row is sure to have every key
			case r.IntN(4) == 0:
				row, object[textKeys[k]] = row.With(entry.Null(textKeys[k])), nil
			default:
				row, object[textKeys[k]] = row.With(entry.String(textKeys[k], text)), &text
			}
		}
		list, maps = append(list, row), append(maps, object)
	}
	return list, maps
}

var textLoaders = map[string]func(path string) loader.Loader{
	"out.csv":        func(path string) loader.Loader { return loader.CSV(path) },
	"out.csv.gz":     func(path string) loader.Loader { return loader.CSV(path).CRLF() },
	"out.ndjson":     func(path string) loader.Loader { return loader.NDJSON(path) },
	"out.json":       func(path string) loader.Loader { return loader.JSON(path) },
	"out.ndjson.zst": func(path string) loader.Loader { return loader.NDJSON(path) },
}

func TestChunksAndPartitionsChangeNoByte(t *testing.T) {
	for name, newLoader := range textLoaders {
		path := filepath.Join(t.TempDir(), name)
		for seed := range uint64(20) {
			t.Run(fmt.Sprint(name, " seed ", seed), func(t *testing.T) {
				dice := random.New(random.NewPCG(seed, 0))
				list, maps := lateKeys(dice)
				schema := []rows.Schema{rows.OpenSchema(), rows.OpenSchema(), textSchema(textKeys...)}[seed%3]
				r := startText(t, newLoader(path), schema, 1)
				w, whole := r.open(nil), r.chunk(list...)
				r.write(w, whole)
				r.publish(w)
				want := r.read(path)
				checkWithStandardLibrary(r, name, want, maps)

				r = startText(t, newLoader(path), schema, 1+dice.IntN(4))
				writers, from := make([]loader.Writer, r.setup.Partitions), 0
				for p := range writers {
					writers[p] = r.open(nil)
					end := min(from+dice.IntN(12), len(list))
					if p == len(writers)-1 {
						end = len(list)
					}
					var chunks []rows.Rows
					for from < end {
						to := min(from+1+dice.IntN(3), end)
						chunks = append(chunks, []rows.Rows{whole.Slice(from, to), r.chunk(list[from:to]...)}[dice.IntN(2)])
						from = to
					}
					for inFlight := range slices.Chunk(chunks, 1+dice.IntN(4)) {
						r.write(writers[p], inFlight...)
					}
				}
				if r.publish(writers...); r.read(path) != want || r.written != len(list) {
					t.Errorf("%d rows of %d:\n got %.500q\nwant %.500q", r.written, len(list), r.read(path), want)
				}
			})
		}
	}
}

func checkWithStandardLibrary(r *textRun, name, text string, want []map[string]*string) {
	var got []map[string]*string
	switch {
	case strings.Contains(name, ".json"):
		r.must(json.Unmarshal([]byte(text), &got))
	case strings.Contains(name, ".ndjson"):
		for line := range strings.Lines(text) {
			got = append(got, nil)
			r.must(json.Unmarshal([]byte(line), &got[len(got)-1]))
		}
	default:
		records, err := csv.NewReader(strings.NewReader(text)).ReadAll()
		r.must(err)
		for i, record := range records[1:] {
			got = append(got, map[string]*string{})
			for k, key := range records[0] {
				// encoding/csv reads a missing key, a null and the empty string alike.
				if value, ok := want[i][key]; record[k] != "" || value != nil {
					got[i][key] = &record[k]
				} else if ok {
					got[i][key] = nil
				}
			}
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		r.Fatal(diff)
	}
}

func TestResumingFromAnyCheckpointChangesNoByte(t *testing.T) {
	for name, newLoader := range textLoaders {
		for seed := range uint64(3) {
			path := filepath.Join(t.TempDir(), name)
			list, _ := lateKeys(random.New(random.NewPCG(seed, 1)))
			r := startText(t, newLoader(path), []rows.Schema{rows.OpenSchema(), textSchema(textKeys...)}[seed%2], 1)
			first := r.open(nil)
			var checkpoints []loader.Position
			for _, row := range list {
				checkpoints = append(checkpoints, r.checkpoint(first))
				r.write(first, r.chunk(row))
			}
			checkpoints = append(checkpoints, r.checkpoint(first))
			var results []string
			for done, checkpoint := range checkpoints {
				r.must(r.target.Close(t.Context(), true))
				r.prepare()
				w := r.open(r.checkpoint(r.open(checkpoint)))
				if done < len(list) {
					r.write(w, r.chunk(list[done:]...))
				}
				r.publish(w)
				results = append(results, r.read(path))
			}
			r.publish(first)
			if i := slices.IndexFunc(results, func(got string) bool { return got != r.read(path) }); i >= 0 {
				t.Errorf("%s, seed %d, after %d rows:\n got %.500q\nwant %.500q", name, seed, i, results[i], r.read(path))
			}
		}
	}
}

func TestFileShowsOnlyWhenPublished(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "out.csv")
	for _, publish := range []bool{false, true} {
		r := startText(t, loader.CSV(path), rows.OpenSchema(), 1)
		r.must(os.WriteFile(path, []byte("old"), 0o600))
		w := r.open(nil)
		r.write(w, r.chunk(rows.NewRow(entry.Int("a", 1))), r.chunk(rows.NewRow(entry.Int("a", 2))))
		sealed, err := r.seal(w)
		r.must(err)
		want := "old"
		if publish {
			r.must(errors.Join(r.target.Publish(t.Context(), sealed), r.target.Publish(t.Context(), sealed)))
			want = "a\n1\n2\n"
			staged, err := filepath.Glob(filepath.Join(dir, "*", "[A-Z2-7]*"))
			if r.must(err); len(staged) > 0 {
				t.Errorf("one partition with one layout was copied from %s", staged)
			}
		}
		r.must(r.target.Close(t.Context(), false))
		if left, _ := os.ReadDir(dir); r.read(path) != want || len(left) != 1 {
			t.Errorf("got %q among %v, want %q alone", r.read(path), left, want)
		}
	}
}

func TestFailedRowsAreLeftOutOfAnArray(t *testing.T) {
	var out strings.Builder
	r := startText(t, loader.JSONTo(&out), rows.OpenSchema(), 1)
	w, bad, good := r.open(nil), rows.NewRow(entry.Float("x", math.Inf(1))), rows.NewRow(entry.Float("x", 1))
	r.write(w, r.chunk(bad))
	r.write(w, r.chunk(good, bad, good))
	if want := "[\n{\"x\":1.0},\n{\"x\":1.0}"; out.String() != want || r.written != 2 {
		t.Errorf("got %d rows, %q, before the end; want 2, %q", r.written, out.String(), want)
	}
	const cause = `: column "x": "Infinity": JSON has no NaN or infinity`
	if want := []string{"0" + cause, "1" + cause}; !slices.Equal(r.failed, want) {
		t.Errorf("got %q, want %q", r.failed, want)
	}
}

func TestTextLoadersRefuse(t *testing.T) {
	dir := t.TempDir()
	path, open := filepath.Join(dir, "out.csv"), rows.OpenSchema()
	check := func(err error, want string) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	for want, l := range map[string]loader.Loader{
		`'"' cannot separate`:   loader.CSV(path).Separator('"'),
		`'§' cannot separate`:   loader.CSV(path).Separator('§'),
		"the path is empty":     loader.JSON(""),
		"the store is nil":      loader.JSON(path).Store(nil),
		"is not a regular file": loader.NDJSON(dir),
		"the io.Writer is nil":  loader.CSVTo(nil),
	} {
		_, err := l.Prepare(t.Context(), loader.Setup{Schema: open, Run: "run", Partitions: 2})
		check(err, want)
	}

	r := startText(t, loader.CSV(path), textSchema("a"), 1)
	w := r.open(nil)
	_, err := w.Encode(r.chunk(rows.NewRow(entry.Int("b", 1))), nil, nil)
	check(err, `a column "b" that their schema lacks`)
	_, err = startText(t, loader.CSV(path).Separator(';'), textSchema("a"), 1).target.Open(t.Context(), 0, r.checkpoint(w))
	check(err, "an earlier run wrote CSV (separator ','")
	_, err = startText(t, loader.CSV(path), textSchema("b"), 1).target.Open(t.Context(), 0, r.checkpoint(w))
	check(err, `wrote the columns ["a"], and this one has ["b"]`)

	r = startText(t, loader.CSV(path), open, 1)
	w = r.open(nil)
	r.write(w, r.chunk(rows.NewRow()))
	_, err = r.seal(w)
	check(err, "the rows have no columns")

	reader, broken := io.Pipe()
	r.must(reader.Close())
	r = startText(t, loader.NDJSONTo(broken), open, 1)
	commit, err := r.open(nil).Encode(r.chunk(rows.NewRow()), nil, nil)
	r.must(err)
	if err := commit(t.Context(), r); !errors.Is(err, io.ErrClosedPipe) || r.written != 0 {
		t.Errorf("got %v and %d rows written, want the stream's error and none", err, r.written)
	}
}
