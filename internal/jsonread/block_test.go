package jsonread

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/rawjson"
	"github.com/rowmill/rowmill/rows"
)

// readAll reads a file in blocks of at least size bytes, and numbers its records from 0.
func readAll(file []byte, p Pointer, size int) (all Result, places []rows.Place, err error) {
	b := Block{Pointer: p, State: Detect(file[:min(len(file), SampleSize)], p), Source: "f", Line: 1}
	for n, done := size, false; err == nil && !done; n *= 2 {
		rest := file[b.Offset:]
		b.EOF = n > len(rest)
		b.Text = rows.Alloc[byte](nil, min(n, len(rest)))
		copy(b.Text, rest)
		whole, next := b.Frame()
		done = whole.EOF
		if len(whole.Text) > 0 {
			b.State, b.Offset, b.Line, n = next, b.Offset+int64(len(whole.Text)), b.Line+countLines(whole.Text), (size+1)/2
		}
		var got Result
		got, err = whole.Decode(rows.ColumnSet{}, nil)
		first := len(places)
		put := func(record int, p rows.Place) {
			places = append(places, make([]rows.Place, max(0, record+1-len(places)))...)
			places[record] = p
		}
		for _, f := range got.Failures {
			all.Failures = append(all.Failures, Failure{first + f.Record, f.Err})
			put(first+f.Record, f.Err.Place)
		}
		for _, chunk := range got.Chunks {
			records := make([]int32, chunk.Len())
			for i := range records {
				records[i] = int32(first + chunk.Record(i))
				put(int(records[i]), chunk.Place(i))
			}
			all.Chunks = append(all.Chunks, chunk.WithRecords(nil, records))
		}
	}
	return all, places, err
}

func mustParse(t *testing.T, text string) Pointer {
	t.Helper()
	p, err := ParsePointer(text)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func checkFile(t *testing.T, w *writer, file []byte, p Pointer, docs [][]byte) {
	t.Helper()
	for _, size := range []int{1 + w.IntN(40), 1 + w.IntN(3000), 1 << 20} {
		got, places, err := readAll(file, p, size)
		if err != nil {
			t.Fatalf("blocks of %d: %v in %q", size, err, file)
		}
		agree(t, docs, rows.ColumnSet{}, got)
		for i, place := range places {
			at, _ := strconv.Atoi(place.Key)
			if strings.Trim(place.Raw, " \t") != string(bytes.Trim(docs[i], " \t")) ||
				!bytes.HasPrefix(file[at:], []byte(place.Raw)) || place.Line != 1+countLines(file[:at]) {
				t.Fatalf("blocks of %d: record %d, %q, is at %+v", size, i, docs[i], place)
			}
		}
	}
}

func TestLinesAgreeWithEncodingJSON(t *testing.T) {
	for seed := range uint64(80) {
		w := newWriter(seed)
		docs, file := [][]byte{[]byte("{}")}, []byte("{}\n")
		for range w.IntN(100) {
			doc := w.damaged()
			if len(bytes.Trim(doc, " \t")) > 0 {
				docs = append(docs, doc)
			}
			file = slices.Concat(file, doc, []byte(pick(w, "\n", "\n", "\n", "\r\n", "\n\n", " \n \r\n")))
		}
		checkFile(t, w, file[:len(file)-w.IntN(2)], Pointer{}, docs)
	}
}

func TestOtherLayoutsAgreeWithEncodingJSON(t *testing.T) {
	layouts := []struct{ pointer, open, between, close string }{
		{"", "[", ",", "]"},
		{"", "\r\n[\n", " ,\n  ", "\n]\n"},
		{"/data", `{"n":12345,"x":{"data":[1]},"d\u0061ta":[`, ",", `],"next":"]}\"","m":1.5}`},
		{"/data", `{"data":[`, "]}\n{\"data\":[]}\n{\"data\":[", "]}"},
		{"/a~1b/1/", `{"a/b": [[{}], {"": [`, ", ", "]}, 10, {}]} "},
	}
	for seed := range uint64(80) {
		w := newWriter(seed, "\n", "\r\n  ")
		docs := make([][]byte, w.IntN(100))
		for i := range docs {
			docs[i] = w.record()
		}
		l := layouts[int(seed)%len(layouts)]
		checkFile(t, w, slices.Concat([]byte(l.open), bytes.Join(docs, []byte(l.between)), []byte(l.close)), mustParse(t, l.pointer), docs)

		docs = append([][]byte{[]byte("{\n}")}, slices.DeleteFunc(docs, func(doc []byte) bool { return doc[0] != '{' })...)
		checkFile(t, w, bytes.Join(docs, []byte(pick(w, "", " ", "\n"))), Pointer{}, docs)
	}
}

func TestEveryTruncationIsAnError(t *testing.T) {
	for pointer, file := range map[string]string{
		"":      `[{"a":"\ud83d\udce6\n","b":[true,-1.5e3]}, {"a":null}]`,
		"/data": `{"n":10,"data":[{"a":1},{"a":2}],"more":false}`,
	} {
		for n := 1; n < len(file); n++ {
			for _, size := range []int{1, 7, n, 1000} {
				if _, _, err := readAll([]byte(file[:n]), mustParse(t, pointer), size); err == nil || !strings.Contains(err.Error(), "ends too early") {
					t.Fatalf("%s in blocks of %d: got %v", file[:n], size, err)
				}
			}
		}
	}
}

func TestEverNewKeysTakeMemoryInProportion(t *testing.T) {
	var file []byte
	for i := range 20_000 {
		if file = append(file, "{\"id\":1}\n"...); i > 15_000 {
			file = fmt.Appendf(file, "{\"k%d\":1}\n", i)
		}
	}
	got, places, err := readAll(file, Pointer{}, 1<<20)
	if err != nil || len(got.Failures) > 0 || len(places) != 24_999 {
		t.Fatalf("%d records, %d failures, %v", len(places), len(got.Failures), err)
	}
	cells := 0
	for _, chunk := range got.Chunks {
		cells += chunk.Len() * chunk.Schema().Len()
	}
	if cells > 100*len(places) {
		t.Errorf("%d cells for %d values", cells, len(places))
	}
}

func TestSparseFilesAreFramedInSmallBlocks(t *testing.T) {
	docs := slices.Repeat([][]byte{[]byte(`{"id":1}`)}, SampleSize/4)
	for i := range 5000 {
		docs = append(docs, fmt.Appendf(nil, `{"key %d":%d}`, i, i))
	}
	for _, file := range [][]byte{bytes.Join(docs, []byte("\n")), fmt.Appendf(nil, "[%s]", bytes.Join(docs, []byte(",")))} {
		b := Block{Text: slices.Grow(file, rows.Slack), EOF: true, State: Detect(file[:SampleSize], Pointer{})}
		if whole, _ := b.Frame(); len(whole.Text) > sparseSize {
			t.Errorf("framed %d bytes", len(whole.Text))
		}
		got, _, err := readAll(file, Pointer{}, 1<<20)
		if err != nil {
			t.Fatal(err)
		}
		agree(t, docs, rows.ColumnSet{}, got)
	}
}

func TestRecordWithTooManyKeysFailsAlone(t *testing.T) {
	file := []byte("{\"a\":1}\n")
	for _, keys := range []int{MaxKeys + 1, MaxKeys} {
		file = append(file, '{')
		for i := range keys {
			file = fmt.Appendf(file, `"k%d":1,`, i)
		}
		file = append(file[:len(file)-1], "}\n"...)
	}
	got, places, err := readAll(file, Pointer{}, 1<<22)
	if err != nil || len(places) != 3 || len(got.Failures) != 1 || got.Failures[0].Err.Line != 2 || !errors.Is(got.Failures[0].Err, errTooWide) {
		t.Errorf("%d records, %d failures, %v", len(places), len(got.Failures), err)
	}
}

// agreeOnRaw checks one value's way into a column of raw JSON, and what package rawjson then finds in it.
func agreeOnRaw(t *testing.T, text []byte) {
	column, ok := Compact(nil, new(rows.ColumnOf(nil, []entry.Value{entry.Binary(entry.KindString, string(text))})))
	if !ok {
		return
	}
	raw, compacted := column.Text(0), new(bytes.Buffer)
	if err := json.Compact(compacted, text); err != nil || raw != compacted.String() {
		t.Fatalf("%q: got %q, want %q, %v", text, raw, compacted, err)
	}
	same := func(got string, want json.RawMessage) bool { return got == string(want) }
	var items []json.RawMessage
	if json.Unmarshal([]byte(raw), &items) == nil && !slices.EqualFunc(slices.Collect(rawjson.Items(raw)), items, same) {
		t.Fatalf("%s: got other items than %s", raw, items)
	}
	var members map[string]json.RawMessage
	if json.Unmarshal([]byte(raw), &members) == nil && !maps.EqualFunc(maps.Collect(rawjson.Members(raw)), members, same) {
		t.Fatalf("%s: got other members than %s", raw, members)
	}
	for key, want := range members {
		if got, _ := rawjson.Member(raw, key); !same(got, want) {
			t.Fatalf("%q in %s: got %s, want %s", key, raw, got, want)
		}
	}
}

func FuzzFile(f *testing.F) {
	for seed := range uint64(20) {
		w := newWriter(seed)
		f.Add(slices.Concat(w.record(), []byte("\n"), w.damaged(), []byte("\n"), w.record()), uint8(seed))
		f.Add(slices.Concat([]byte("["), w.record(), []byte(","), w.damaged(), []byte("]")), uint8(seed))
		f.Add(w.record(), uint8(seed))
	}
	f.Fuzz(func(t *testing.T, file []byte, size uint8) {
		if bytes.Count(file, []byte("["))+bytes.Count(file, []byte("{")) >= MaxDepth {
			t.Skip("may nest deeper than the limit")
		}
		agreeOnRaw(t, file)
		docs := bytes.Split(file, []byte("\n"))
		agree(t, docs, rows.ColumnSet{}, Documents(docs, rows.ColumnSet{}, nil, nil, nil))

		got, places, err := readAll(file, Pointer{}, 1+int(size))
		_, whole, wholeErr := readAll(file, Pointer{}, len(file)+1)
		if !slices.Equal(places, whole) || (err == nil) != (wholeErr == nil) {
			t.Fatalf("in blocks: %v, %v; whole: %v, %v", places, err, whole, wholeErr)
		}
		docs = nil
		for _, place := range places {
			docs = append(docs, []byte(place.Raw))
		}
		agree(t, docs, rows.ColumnSet{}, got)
		var items []json.RawMessage
		if json.Unmarshal(file, &items) == nil && items != nil && (err != nil || len(items) != len(places)) {
			t.Fatalf("%d records of an array of %d: %v", len(places), len(items), err)
		}
	})
}
