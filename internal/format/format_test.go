package format

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/rows"
)

var fragments = []string{
	"", "a", "NA", "NULL", `\N`, "N/A", `"`, `\`, ",", ";", "\n", "\r", "\t", "\x00", "\x1f", "\x7f", " ", "=", "\ufeff",
	"żółć", "東京", "\u2028", strings.Repeat("long text ", 9), strings.Repeat(`"`, 70), strings.Repeat("\x01", 40),
}

func randomText(r *rand.Rand) (s string) {
	for range r.IntN(4) {
		s += fragments[r.IntN(len(fragments))]
	}
	return s
}

// randomValue returns a value of one of the kinds before any.
func randomValue(r *rand.Rand, kind entry.Kind, depth int) entry.Value {
	n := int64(r.Uint64()) >> r.IntN(64)
	fixed := func(t entry.Type, n int64) entry.Value { return entry.Fixed(&t, uint64(n), uint64(n>>63)) }
	switch {
	case kind == entry.KindNull:
		return entry.Value{}
	case kind == entry.KindBool:
		return entry.Bool("", n < 0).Value
	case kind.IsSigned() || kind == entry.KindDate:
		return fixed(entry.Type{Kind: kind}, n>>(64-8*kind.Width()))
	case kind.IsUnsigned():
		return fixed(entry.Type{Kind: kind}, int64(uint64(n)>>(64-8*kind.Width())))
	case kind.IsFloat():
		return fixed(entry.Type{Kind: kind}, int64(math.Float64bits(float64(n)/100)))
	case kind == entry.KindDecimal:
		return fixed(entry.DecimalType(38, 3), n)
	case kind == entry.KindString || kind == entry.KindBytes:
		return entry.Binary(kind, randomText(r))
	case kind == entry.KindTime:
		return entry.Time("", time.Duration(r.Int64N(86400e9))).Value
	case kind == entry.KindTimestamp:
		return fixed(entry.TimestampType(entry.Micros, "-03:30"), n)
	case kind == entry.KindJSON:
		return entry.JSON("", fmt.Sprintf(`{"n":[%d,"\n"]}`, n)).Value
	case !kind.IsNested():
		return fixed(entry.Type{Kind: kind}, n)
	}
	kinds := entry.KindAny
	if depth > 1 {
		kinds = entry.KindList
	}
	var names []string
	var items []entry.Value
	for i := range r.IntN(4) {
		switch kind {
		case entry.KindMap:
			items = append(items, entry.String("", randomText(r)).Value)
		case entry.KindStruct:
			names = append(names, fmt.Sprint(`f"`, i))
		}
		items = append(items, randomValue(r, entry.Kind(r.IntN(int(kinds))), depth+1))
	}
	return entry.Nested(kind, names, items)
}

// randomChunk has a column of every kind. It may have nulls and shapes, be a slice, and lack slack.
func randomChunk(t *testing.T, seed uint64) rows.Rows {
	r := rand.New(rand.NewPCG(seed, 0))
	nulls, ragged := r.IntN(3), r.IntN(2) == 0
	list := make([]rows.Row, 1+r.IntN(40))
	for i := range list {
		entries := []entry.Entry{entry.String(strings.Repeat("plain", 9), fragments[r.IntN(1+int(seed%6))])}
		for column := range entry.KindAny + 1 {
			kind := column
			if column == entry.KindAny {
				kind = entry.Kind(r.IntN(int(entry.KindAny)))
			}
			if r.IntN(4) < nulls {
				kind = entry.KindNull
			}
			entries = append(entries, entry.Entry{Name: column.String() + "\"\n", Value: randomValue(r, kind, 0)})
		}
		if ragged {
			r.Shuffle(len(entries), func(i, j int) { entries[i], entries[j] = entries[j], entries[i] })
			entries = entries[:r.IntN(len(entries))]
		}
		list[i] = rows.NewRow(entries...)
	}
	chunk, err := rows.Of(list...)
	if err != nil {
		t.Fatal(err)
	}
	for k := range chunk.Schema().Len() {
		if c := chunk.Column(k); c.Type.Kind.IsBinary() && seed%2 == 0 {
			c.Data = slices.Clip(slices.Clone(c.Data))
			if seed%4 == 0 && c.Valid == nil { // nulls that have bytes under them
				c.Valid = rows.NewBitmap(nil, c.Len, true)
				c.Valid.Clear(r.IntN(c.Len))
			}
		}
	}
	return chunk.Slice(r.IntN(chunk.Len()), chunk.Len())
}

func never(t testing.TB) rows.Fail {
	return func(row int, err error) bool {
		t.Errorf("row %d: %v", row, err)
		return true
	}
}

// literal returns v in JSON, by way of the formatting of single values.
func literal(v entry.Value) string {
	list := entry.List("", v).Value.String()
	return list[1 : len(list)-1]
}

func TestColumnsAgreeWithValues(t *testing.T) {
	var a rows.Arena
	for seed := range uint64(150) {
		chunk := randomChunk(t, seed)
		for k := range chunk.Schema().Len() {
			a.Reset()
			c := chunk.Column(k)
			text, literals := Text(&a, c), JSON(&a, c, never(t))
			for i := range c.Len {
				v := c.Value(i)
				if text.IsNull(i) != v.IsNull() || !v.IsNull() && text.Text(i) != v.String() {
					t.Fatalf("seed %d, %v: got text %q, want %q", seed, c.Type, text.Value(i), v)
				}
				if literals.IsNull(i) != v.IsNull() || literals.Text(i) != literal(v) || !json.Valid(literals.Bytes(i)) {
					t.Fatalf("seed %d, %v: got JSON %s, want %s", seed, c.Type, literals.Text(i), literal(v))
				}
				var back string
				if v.Kind().IsJSONString() && (json.Unmarshal(literals.Bytes(i), &back) != nil || back != v.String()) {
					t.Fatalf("seed %d: %q reads back as %q", seed, v, back)
				}
			}
		}
	}
}

func TestDocumentsKeepEachRowsKeys(t *testing.T) {
	for seed := range uint64(150) {
		chunk := randomChunk(t, seed)
		documents := Documents(nil, chunk, never(t))
		for i := range chunk.Len() {
			want := entry.Struct("", chunk.Row(i).Entries()...).Value.String()
			if got := documents.Text(i); got != want || !json.Valid([]byte(got)) {
				t.Fatalf("seed %d:\n got %s\nwant %s", seed, got, want)
			}
		}
	}
}

func TestRecordsAgreeWithEncodingCSV(t *testing.T) {
	for seed := range uint64(150) {
		chunk := randomChunk(t, seed)
		columns := []rows.Column{{Len: chunk.Len()}, {Len: chunk.Len()}}
		for k := range chunk.Schema().Len() {
			columns = append(columns, *chunk.Column(k))
		}
		f := CSV{Separator: ",;\t.:1e"[seed%7], LineEnd: []string{"\n", "\r\n"}[seed%2]}
		reader := csv.NewReader(bytes.NewReader(f.Records(nil, chunk.Len(), columns)))
		reader.Comma = rune(f.Separator)
		records, err := reader.ReadAll()
		if err != nil || len(records) != chunk.Len() {
			t.Fatalf("seed %d: %d records of %d: %v", seed, len(records), chunk.Len(), err)
		}
		for i, record := range records {
			for k, got := range record {
				want := strings.ReplaceAll(columns[k].Value(i).String(), "\r\n", "\n") // as encoding/csv reads it
				if columns[k].IsNull(i) {
					want = ""
				}
				if got != want {
					t.Fatalf("seed %d, %v: got %q, want %q", seed, columns[k].Type, got, want)
				}
			}
		}
	}
}

func TestCSVQuotesOnlyWhereNeeded(t *testing.T) {
	for text, want := range map[string]string{
		"": `""`, "NA": `"NA"`, "N/A": `"N/A"`, "NULL": `"NULL"`, `\N`: `"\N"`, "\ufeffid": "\"\ufeffid\"", "\ufeffa": "\"\ufeffa\"",
		"N": "N", "NAN": "NAN", "NULLS": "NULLS", "null": "null", "a :b": "a :b", "\x00": "\x00", "=1": "=1",
		"a;b": `"a;b"`, "a,b": `"a,b"`, `a"b`: `"a""b"`, "a\rb": "\"a\rb\"",
	} {
		column := rows.ColumnOf(nil, []entry.Value{entry.Binary(entry.KindString, text)})
		if got := string(CSV{Separator: ',', LineEnd: "\n"}.Records(nil, 1, []rows.Column{column})); got != want+"\n" {
			t.Errorf("got %q, want %q", got, want+"\n")
		}
	}
}

func TestJSONFailsRowsWithNaN(t *testing.T) {
	nan := entry.Float("x", math.NaN())
	for _, bad := range []entry.Entry{nan, entry.Float("x", math.Inf(-1)), entry.List("x", nan.Value), entry.Map("x", nan), entry.Struct("x", nan)} {
		chunk, err := rows.Of(rows.NewRow(entry.Float("x", 1)), rows.NewRow(bad), rows.NewRow(entry.Null("x")))
		if err != nil {
			t.Fatal(err)
		}
		for goOn, want := range map[bool]string{true: `{"x":1.0}{"x":null}`, false: `{"x":1.0}`} {
			var failures []string
			got := Documents(nil, chunk, func(row int, err error) bool {
				failures = append(failures, fmt.Sprint(row, " ", err))
				return goOn
			})
			wantFailures := []string{fmt.Sprintf(`1 column "x": %q: JSON has no NaN or infinity`, bad.Value)}
			if string(got.Data) != want || !got.IsNull(1) || !slices.Equal(failures, wantFailures) {
				t.Errorf("got %s and %q, want %s and %q", got.Data, failures, want, wantFailures)
			}
		}
		if got := JSON(nil, chunk.Column(0), func(int, error) bool { return true }); !got.IsNull(1) || chunk.Column(0).IsNull(1) {
			t.Errorf("%v must be null in the result, and only there", bad)
		}
	}
}

func TestByteSetTwinsAgree(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for limit, members := range map[byte]string{' ': `"\`, 0: "\"\r\n,"} {
		set := newByteSet(limit, members)
		for range 5000 {
			data := rows.Alloc[byte](nil, r.IntN(200))
			for i := range data[:cap(data)] {
				data[:cap(data)][i] = byte(r.Uint32()) | byte(min(r.IntN(8), 1)<<7)
			}
			from := r.IntN(len(data) + 1)
			want := from
			for want < len(data) && data[want] >= limit && strings.IndexByte(members, data[want]) < 0 {
				want++
			}
			if got, portable := set.next(data, from), set.nextPortable(data, from); got != want || portable != want {
				t.Fatalf("%q from %d: got %d and %d, want %d", data, from, got, portable, want)
			}
		}
	}
}
