package jsonread

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/parse"
	"github.com/rowmill/rowmill/rows"
)

// reference reads one record with encoding/json, and reports whether it is a good one.
func reference(doc []byte) (entries []entry.Entry, ok bool) {
	if !json.Valid(doc) || !utf8.Valid(doc) || !jsontext.Value(doc).IsValid(jsontext.AllowDuplicateNames(true)) {
		return nil, false
	}
	in := json.NewDecoder(bytes.NewReader(doc))
	if open, _ := in.Token(); open != json.Delim('{') {
		return nil, false
	}
	for in.More() {
		token, _ := in.Token()
		name := token.(string)
		var raw json.RawMessage
		if in.Decode(&raw) != nil || slices.ContainsFunc(entries, func(e entry.Entry) bool { return e.Name == name }) {
			return nil, false
		}
		entries = append(entries, entry.Entry{Name: name, Value: referenceValue(raw)})
	}
	return entries, true
}

func referenceValue(raw []byte) entry.Value {
	switch raw[0] {
	case 'n':
		return entry.Value{}
	case 't', 'f':
		return entry.Bool("", raw[0] == 't').Value
	case '"':
		var s string
		_ = json.Unmarshal(raw, &s)
		return entry.String("", s).Value
	}
	if v, ok := parse.Number(raw); ok {
		return v
	}
	var out bytes.Buffer
	_ = json.Compact(&out, raw)
	return entry.Binary(entry.KindJSON, out.String())
}

// agree checks that got holds the records docs, as the reference reads them.
func agree(t *testing.T, docs [][]byte, want rows.ColumnSet, got Result) {
	t.Helper()
	read := map[int]rows.Row{}
	for _, chunk := range got.Chunks {
		for i := range chunk.Len() {
			read[chunk.Record(i)] = chunk.Row(i)
		}
	}
	failures := map[int]error{}
	for _, f := range got.Failures {
		failures[f.Record] = f.Err
	}
	if len(read)+len(failures) != len(docs) {
		t.Fatalf("%d rows and %d failures from %d records", len(read), len(failures), len(docs))
	}
	for i, doc := range docs {
		entries, good := reference(doc)
		entries = slices.DeleteFunc(entries, func(e entry.Entry) bool { return !want.Has(e.Name) })
		if row, ok := read[i]; ok != good || !slices.EqualFunc(row.Entries(), entries, entry.Entry.Equal) {
			t.Fatalf("record %d, %q:\n got %v (%v)\nwant %v (good: %v)", i, doc, row.Entries(), failures[i], entries, good)
		}
	}
}

// A writer makes records that mostly repeat their keys and types, as real ones do.
type writer struct {
	*rand.Rand
	spaces []string
	keys   []string
	kinds  []int
	odd    int // one choice in this many breaks the pattern
}

func newWriter(seed uint64, spaces ...string) *writer {
	w := &writer{Rand: rand.New(rand.NewPCG(seed, 0))}
	w.odd, w.spaces = pick(w, 2, 10, 200), pick(w, []string{""}, []string{""}, []string{" "}, append(spaces, "", "", " ", "\t", "  "))
	longest, kinds := pick(w, 3, 6), pick(w, 3, 9)
	for i := range w.IntN(12) {
		w.keys = append(w.keys, strings.Repeat(pick(w, "k", "é", `\u006b`, `\"`), []int{0, 1, 7, 12, 28, 70}[w.IntN(longest)])+strconv.Itoa(i))
		w.kinds = append(w.kinds, w.IntN(kinds))
	}
	return w
}

func pick[T any](w *writer, options ...T) T { return options[w.IntN(len(options))] }

func (w *writer) space() string { return pick(w, w.spaces...) }

func (w *writer) digits(n int) string {
	b := []byte{byte('1' + w.IntN(9))}
	for range w.IntN(n) {
		b = append(b, byte('0'+w.IntN(10)))
	}
	return string(b)
}

func (w *writer) value(kind, depth int) string {
	switch kind {
	case 0:
		return pick(w, "true", "false", "null")
	case 1:
		return pick(w, "", "-") + pick(w, "0", w.digits(7), w.digits(21), "9223372036854775807", "9223372036854775808")
	case 2:
		return pick(w, "", "-") + pick(w, "0", w.digits(3), w.digits(10)) + "." + pick(w, "", "0", "000") + pick(w, "0", w.digits(3), w.digits(18))
	case 3:
		return pick(w, w.digits(45), w.digits(3)+pick(w, "e", "E+", ".5e-")+w.digits(3), fmt.Sprint(w.Float64()*1000), fmt.Sprint(w.NormFloat64()))
	case 4:
		return `"` + strings.Repeat("x", w.IntN(pick(w, 10, 100))) + `"`
	case 5, 6:
		var s string
		for range w.IntN(12) {
			s += pick(w, "plain words, ", "{[", "]}", " ", "#!", "ü", "配送", "📦", `\n`, `\"`, `\\`, `\/`, `\u00e9`, `\u0000`, `\uD83D\udce6`, `\ufffd`, "\x7f")
		}
		return `"` + s + `"`
	}
	var items []string
	for range w.IntN(max(1, 5-2*depth)) {
		item := w.space() + w.value(w.IntN(9), depth+1) + w.space()
		if kind == 8 {
			item = w.space() + w.value(5, 0) + w.space() + ":" + item
		}
		items = append(items, item)
	}
	if kind == 8 {
		return "{" + strings.Join(items, ",") + w.space() + "}"
	}
	return "[" + strings.Join(items, ",") + w.space() + "]"
}

// record returns valid JSON, though not always a good record.
func (w *writer) record() []byte {
	if w.IntN(20*w.odd) == 0 {
		return []byte(w.value(w.IntN(8), 0))
	}
	var members []string
	for i, name := range w.keys {
		kind := w.kinds[i]
		switch w.IntN(6 * w.odd) {
		case 0:
			continue
		case 1, 2:
			kind = w.IntN(9)
		case 3:
			name = pick(w, pick(w, w.keys...), w.digits(4), "")
		}
		members = append(members, w.space()+`"`+name+`"`+w.space()+":"+w.space()+w.value(kind, 0)+w.space())
	}
	if w.IntN(w.odd) == 0 {
		w.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
	}
	return []byte("{" + strings.Join(members, ",") + "}")
}

// damaged returns a record that now and then has a few bytes wrong, none of them a line break.
func (w *writer) damaged() []byte {
	doc := w.record()
	if w.IntN(8) > 0 {
		return doc
	}
	at := w.IntN(len(doc))
	wrong := pick(w, "", "\x00", "\x1f", "\xff", "\xc3", `\ud800`, `\udc00`, `\`, `\u`, `"`, ",", ":", "{", "}", "[", "]", "0", "-", ".", "e", " ", "/")
	return slices.Concat(doc[:at], []byte(wrong), doc[pick(w, at, at+1, len(doc)):])
}

func TestDocumentsAgreeWithEncodingJSON(t *testing.T) {
	var chunks, scratch rows.Arena
	for seed := range uint64(200) {
		w := newWriter(seed, "\n", "\r\n  ")
		docs := make([][]byte, w.IntN(150))
		for i := range docs {
			docs[i] = w.damaged()
		}
		want := pick(w, rows.ColumnSet{}, rows.ColumnSet{}, rows.Only("0", "k1", "k2", "3"))
		chunks.Reset()
		scratch.Reset()
		agree(t, docs, want, Documents(docs, want, nil, pick(w, nil, &chunks), &scratch))
	}
}

func TestValuesAreTypedLikeMembers(t *testing.T) {
	for seed := range uint64(50) {
		w := newWriter(seed)
		raw, want := make([]entry.Value, 1+w.IntN(40)), []entry.Value{}
		for i := range raw {
			if text := w.value(w.IntN(1+int(seed%9)), 0); w.IntN(5) > 0 {
				raw[i], want = entry.JSON("", text).Value, append(want, referenceValue([]byte(text)))
			} else {
				want = append(want, entry.Value{})
			}
		}
		column := rows.ColumnOf(nil, raw)
		got := Values(nil, &column)
		for i := range raw {
			if !got.Value(i).Equal(want[i]) {
				t.Fatalf("seed %d: %s gave %v, want %v", seed, raw[i].Text(), got.Value(i), want[i])
			}
		}
	}
}
