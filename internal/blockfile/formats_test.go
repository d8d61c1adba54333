package blockfile_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"go.uber.org/goleak"

	"github.com/rowmill/rowmill/adapter/avro"
	"github.com/rowmill/rowmill/adapter/excel"
	"github.com/rowmill/rowmill/adapter/xml"
	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/flow/flowtest"
	"github.com/rowmill/rowmill/internal/expect"
	"github.com/rowmill/rowmill/internal/fault"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type writes[L any] interface {
	loader.Loader
	Store(storage.Store) L
	PartitionBy(...string) L
	MaxRows(int64) L
	Append() L
	FailIfExists() L
}

type reads[E any] interface {
	extractor.Extractor
	Store(storage.Store) E
	FileColumn(string) E
}

var ids = rows.NewSchema(entry.Field{Name: "id", Type: entry.Int64Type})

func TestAvro(t *testing.T)  { checkFormat(t, avro.Write, avro.Read) }
func TestExcel(t *testing.T) { checkFormat(t, excel.Write, excel.Read) }

func TestXML(t *testing.T) {
	checkFormat(t, xml.Write, func(path string) xml.Extractor { return xml.Read(path).Schema(ids) })
}

func TestFixedWidth(t *testing.T) {
	write := func(path string) loader.FixedWidthLoader {
		return loader.FixedWidth(path).Column("id", 6).Column("name", 40)
	}
	checkFormat(t, write, func(path string) extractor.FixedWidthExtractor {
		return extractor.FixedWidth(path).Column("id", 6).Column("name", 40)
	})
}

func csvText(from, to int) string {
	var text strings.Builder
	text.WriteString("id,name\n")
	for id := from; id < to; id++ {
		fmt.Fprintf(&text, "%d,name é%d\n", id, id)
	}
	return text.String()
}

func run(t *testing.T, f flow.Flow, options ...flow.Option) {
	t.Helper()
	if _, err := f.Run(t.Context(), options...); err != nil {
		t.Fatal(err)
	}
}

func numbered(t *testing.T, from, to int) flow.Flow {
	path := filepath.Join(t.TempDir(), "in.csv")
	expect.Is(t, os.WriteFile(path, []byte(csvText(from, to)), 0o600), nil)
	return flow.Extract(extractor.CSV(path))
}

func holds(t *testing.T, f flow.Flow, from, to int, options ...flow.Option) {
	t.Helper()
	var got strings.Builder
	if run(t, f.Select("id", "name").Load(loader.CSVTo(&got)), options...); got.String() != csvText(from, to) {
		t.Fatalf("got %d lines that are not the rows from %d to %d: %.200q", strings.Count(got.String(), "\n"), from, to, &got)
	}
}

// failingOnce fails at one id, the first time that it comes.
func failingOnce(f flow.Flow, id int64) flow.Flow {
	var failed atomic.Bool
	return f.Map(func(r rows.Row) (rows.Row, error) {
		if v, _ := r.Get("id"); v.Int() == id && !failed.Swap(true) {
			return r, errStop
		}
		return r, nil
	})
}

var errStop = errors.New("stop")

func checkFormat[L writes[L], E reads[E]](t *testing.T, write func(string) L, read func(string) E) {
	out := func() string { return filepath.Join(t.TempDir(), "out") }
	t.Run("reading and writing go on after a failure", func(t *testing.T) {
		const n = 14_000 // several pieces
		first, second := out(), out()
		run(t, numbered(t, 0, n).Load(write(first)), flow.Partitions(3))
		f := failingOnce(flow.Extract(read(first)), n-500).Load(write(second))
		options := []flow.Option{flow.Job(batch.InMemory(), "copy", nil), flow.ChunkSize(1000)}
		_, err := f.Run(t.Context(), options...)
		expect.Is(t, err, errStop)
		_, err = os.Stat(second)
		expect.Is(t, err, fs.ErrNotExist)
		run(t, f, options...)
		holds(t, flow.Extract(read(second)), 0, n)
	})
	t.Run("each failure of the store is survived by a restart", func(t *testing.T) {
		source := out()
		run(t, numbered(t, 0, 20).Load(write(source)))
		for call, hit := int64(1), true; hit; call++ {
			var calls atomic.Int64
			store := fault.Hook(func(string) error {
				if calls.Add(1) == call {
					return errStop
				}
				return nil
			}).Store(storage.Local())
			path, options := out(), []flow.Option{flow.Job(batch.InMemory(), "copy", nil), flow.ChunkSize(8)}
			f := flow.Extract(read(source).Store(store)).Load(write(path).Store(store))
			_, err := f.Run(t.Context(), options...)
			if hit = calls.Load() >= call; err != nil {
				expect.Is(t, err, errStop)
				if _, err = f.Run(t.Context(), options...); err != nil && !errors.Is(err, batch.ErrAlreadyComplete) {
					t.Fatalf("call %d: %v", call, err)
				}
			}
			holds(t, flow.Extract(read(path)), 0, 20)
		}
	})
	t.Run("a changed source is refused", func(t *testing.T) {
		source := out()
		run(t, numbered(t, 0, 20).Load(write(source)))
		f, job := failingOnce(flow.Extract(read(source)), 15).Load(write(out())), flow.Job(batch.InMemory(), "copy", nil)
		_, err := f.Run(t.Context(), job, flow.ChunkSize(4))
		expect.Is(t, err, errStop)
		run(t, numbered(t, 0, 30).Load(write(source)))
		_, err = f.Run(context.Background(), job, flow.ChunkSize(4))
		expect.Is(t, err, extractor.ErrChanged)
	})
	t.Run("folders", func(t *testing.T) {
		path := out()
		half := func(f flow.Flow) flow.Flow { return f.With("late", expr.Col("id").Gt(24).Cast(entry.Int64Type)) }
		run(t, half(numbered(t, 0, 30)).Load(write(path).PartitionBy("late").MaxRows(10)))
		run(t, half(numbered(t, 30, 40)).Load(write(path).PartitionBy("late").Append()))
		holds(t, flow.Extract(read(path)), 0, 40, flow.Partitions(3))
		holds(t, flow.Extract(read(path)).Filter(expr.Col("late").Eq(1)), 25, 40)
		files := flow.Extract(read(path).FileColumn("file")).Aggregate(expr.Col("file").CountDistinct().As("files"))
		flowtest.Equal(t, files, "files\n5")
		_, err := half(numbered(t, 0, 1)).Load(write(path).PartitionBy("late").FailIfExists()).Run(t.Context())
		expect.Is(t, err, fs.ErrExist)
	})
	t.Run("no rows", func(t *testing.T) {
		path := out()
		run(t, numbered(t, 0, 3).Filter(expr.Col("id").Lt(0)).Load(write(path)))
		count, err := flow.Extract(read(path)).Count(t.Context())
		expect.Is(t, err, nil)
		expect.Equal(t, count, 0)
	})
}

func TestLateKeysAndTypesReachATable(t *testing.T) {
	const documents = `{"a":1,"b":1}` + "\n" + `{"a":2.5,"b":"x"}` + "\n" + `{"c":true,"a":null}` + "\n"
	for _, size := range []int{1, 10} {
		dir, source := t.TempDir(), flow.Extract(extractor.JSONFrom(strings.NewReader(documents)))
		run(t, source.Load(avro.Write(dir+"/out.avro")).Load(excel.Write(dir+"/out.xlsx")), flow.ChunkSize(size))
		for want, e := range map[string]extractor.Extractor{
			`{"a":1.0,"b":1,"c":null} {"a":2.5,"b":"x","c":null} {"a":null,"b":null,"c":true}`:   avro.Read(dir + "/out.avro"),
			`{"a":1.0,"b":"1","c":null} {"a":2.5,"b":"x","c":null} {"a":null,"b":null,"c":true}`: excel.Read(dir + "/out.xlsx"),
		} {
			var got strings.Builder
			run(t, flow.Extract(e).Load(loader.NDJSONTo(&got)))
			expect.Equal(t, strings.Join(strings.Fields(got.String()), " "), want)
		}
	}
}
