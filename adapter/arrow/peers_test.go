package arrow_test

import (
	"cmp"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/adapter/arrow"
	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/expect"
	"github.com/rowmill/rowmill/internal/testrows"
	"github.com/rowmill/rowmill/internal/testservice"
	"github.com/rowmill/rowmill/rows"
)

func python(t *testing.T, args ...string) string {
	t.Helper()
	printed, err := exec.CommandContext(t.Context(), testservice.Peers(t).Python, append([]string{"testdata/peers.py"}, args...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, printed)
	}
	return strings.TrimSpace(string(printed))
}

func TestPeersReadWhatIsWritten(t *testing.T) {
	t.Parallel()
	paths, want := make([]string, 12), make([]rows.Rows, 12)
	for i := range paths {
		paths[i], want[i] = writeRandom(t, uint64(i))
	}
	python(t, append([]string{"rewrite"}, paths...)...)
	for i, path := range paths {
		testrows.Same(t, fetch(t, arrow.Read(path)), want[i])
	}
	path := filepath.Join(t.TempDir(), "t.arrow")
	run(t, documents(`{"n":1} {"s":"ż"}`).Load(arrow.Write(path).Compression(arrow.LZ4)), flow.ChunkSize(1))
	expect.Equal(t, python(t, "describe", path), `[{"n":1,"s":null},{"n":null,"s":"ż"}]`)
}

func TestThePeersLayoutsAreRead(t *testing.T) {
	t.Parallel()
	const words, lists = "[a null longer than twelve bytes: żółć  a]", "[[1,null] null [] [2] [3]]"
	want := map[string]string{
		"large": words, "view": words, "coded": words, "runs": "[x x null null null]", "large_list": lists, "list_view": lists,
		"fixed": "[[1,2] null [3,4] [5,6] [7,8]]", "mixed": "[0 b 2 d 4]", "price": "[1.50 1.50 1.50 1.50 1.50]", "span": "[1s 1s 1s 1s 1s]",
		"inner": `[{"w":"a"} {"w":""} {"w":"longer than twelve bytes: żółć"} {"w":null} {"w":"a"}]`, "w": "[a a b c]",
	}
	dir := t.TempDir()
	python(t, "layouts", dir)
	paths, _ := filepath.Glob(filepath.Join(dir, "*"))
	expect.Equal(t, len(paths), 13)
	for _, path := range paths {
		f := flow.Extract(arrow.Read(path))
		if strings.HasPrefix(filepath.Base(path), "pyarrow") {
			_, err := f.Fetch(t.Context())
			expect.Says(t, err, `"months"`)
			f = f.Drop("months")
		}
		got, err := f.Fetch(t.Context(), flow.Partitions(3))
		if err != nil || got.Len() == 0 {
			t.Fatalf("%s: %d rows, %v", path, got.Len(), err)
		}
		for k, name := range got.Schema().Names() {
			var values []string
			for i := range got.Len() {
				values = append(values, got.Column(k).Value(i).String())
			}
			if fmt.Sprint(values) != want[name] {
				t.Errorf("%s: %s is %v, want %s", path, name, values, want[name])
			}
		}
	}
}

func TestALargeBatchIsReadInSlices(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	python(t, "large", dir)
	for _, dropped := range []string{"scattered", "view"} {
		next, failAt := 0, 10_000
		f := flow.Extract(arrow.Read(dir)).Drop(dropped).Map(func(r rows.Row) (rows.Row, error) {
			if next == failAt {
				return r, errors.New("boom")
			}
			word := fmt.Sprint(next, "-", strings.Repeat("x", next%400))
			if next%7 == 0 {
				word = "null"
			}
			for _, e := range r.Entries() {
				want := cmp.Or(map[string]string{"n": fmt.Sprint(next), "odd": fmt.Sprint(next%2 == 1), "coded": fmt.Sprint(next % 3)}[e.Name], word)
				if e.Value.String() != want {
					return r, fmt.Errorf("%s, want %s", e, want)
				}
			}
			next++
			return r, nil
		}).Load(arrow.Write(filepath.Join(t.TempDir(), "out.arrow")))
		options := []flow.Option{flow.Job(batch.InMemory(), "job", nil), flow.ChunkSize(1808)} // a commit ends at the failure
		if dropped == "view" {
			failAt = 1808
		}
		_, err := f.Run(t.Context(), options...)
		expect.Says(t, err, fmt.Sprint(failAt+1, " of batch 1"))
		failAt = -1
		expect.Equal(t, run(t, f, options...).Counts.Written, 20_000)
	}
}

func TestPeersReadMapsThatAreAllEmpty(t *testing.T) {
	t.Parallel()
	chunk, err := rows.Of(rows.NewRow(entry.Map("m"), entry.List("l")))
	expect.Is(t, err, nil)
	path := filepath.Join(t.TempDir(), "t.arrow")
	run(t, flow.Extract(extractor.Chunks(chunk)).Load(arrow.Write(path)))
	python(t, "rewrite", path)
	gives(t, flow.Extract(arrow.Read(path)), `{"m":{},"l":[]}`)
}
