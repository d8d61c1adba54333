package rows

import (
	"database/sql"
	"fmt"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/entry"
)

func TestStructsRoundTrip(t *testing.T) {
	type line struct{ Sku string }
	type order struct {
		line
		ID    int32 `json:"id"`
		Note  *string
		Price sql.NullFloat64
		At    time.Time
		Host  netip.Addr
		Lines []line
		Tags  map[string]int
	}
	want := []order{{}, {line{"a"}, 1, new("n"), sql.NullFloat64{Float64: 1.5, Valid: true}, time.Unix(1, 5).UTC(),
		netip.MustParseAddr("::1"), []line{{"b"}}, map[string]int{"k": 2}}}
	chunk, err := FromStructs(want)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := ToStructs[order](chunk); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v\nwant %v", got, err, want)
	}
}

func TestValueIsLossless(t *testing.T) {
	row := NewRow(entry.Float("whole", 3), entry.Float("half", 3.5), entry.Int("big", 1<<53+1), entry.Null("none"),
		entry.JSON("doc", `{"user_id": 9007199254740993, "at": "2027-01-02"}`))
	type doc struct {
		UserID int64
		At     time.Time
	}
	for _, c := range [][2]string{
		{fmt.Sprint(Value[int](row, "whole")), "3 <nil>"},
		{fmt.Sprint(Value[int](row, "half")), `0 column "half": "3.5": a Go int cannot hold the number exactly`},
		{fmt.Sprint(Value[float64](row, "big")), `0 column "big": "9007199254740993": a Go float64 cannot hold the number exactly`},
		{fmt.Sprint(Value[int](row, "none")), `0 column "none": null does not fit a Go int; use a pointer`},
		{fmt.Sprint(Value[int](row, "hafl")), `0 no column "hafl"; the nearest is "half"`},
		{fmt.Sprint(Value[doc](row, "doc")), "{9007199254740993 2027-01-02 00:00:00 +0000 UTC} <nil>"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %s\nwant %s", c[0], c[1])
		}
	}
	if n := testing.AllocsPerRun(10, func() { _, _ = Value[int64](row, "big") }); n > 0 {
		t.Errorf("Value allocates %v times", n)
	}
}

func TestToStructsNamesTheRow(t *testing.T) {
	chunk, _ := Of(NewRow(entry.Int("n", 1)), NewRow(entry.Int("n", 300)))
	_, err := ToStructs[struct{ N int8 }](chunk)
	if want := `rows[1]: column "n": "300": a Go int8 cannot hold the number exactly`; fmt.Sprint(err) != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestFromRecordConverts(t *testing.T) {
	for _, c := range []struct {
		arrow      arrow.DataType
		json, want string
	}{
		{arrow.BinaryTypes.LargeString, `["a"]`, `{c: "a"}`},
		{arrow.BinaryTypes.StringView, `["a"]`, `{c: "a"}`},
		{arrow.FixedWidthTypes.Duration_s, `[90]`, `{c: 1m30s}`},
		{&arrow.Decimal256Type{Precision: 50, Scale: 2}, `["1.25"]`, `{c: 1.25}`},
		{arrow.LargeListOf(arrow.PrimitiveTypes.Int8), `[[1,null]]`, `{c: [1,null]}`},
		{&arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.BinaryTypes.String}, `["a"]`, `{c: "a"}`},
	} {
		column, _, err := array.FromJSON(memory.DefaultAllocator, c.arrow, strings.NewReader(c.json))
		if err != nil {
			t.Fatal(err)
		}
		record := array.NewRecordBatch(arrow.NewSchema([]arrow.Field{{Name: "c", Type: c.arrow}}, nil), []arrow.Array{column}, 1)
		column.Release()
		got, err := FromRecord(record)
		if record.Release(); err != nil || got.Row(0).String() != c.want {
			t.Errorf("%v: got %v, %v, want %s", c.arrow, got, err, c.want)
		}
	}
}

func TestArrowSharesMemoryAndChecksText(t *testing.T) {
	chunk, _ := Of(NewRow(entry.String("s", "a")))
	if back, err := FromRecord(chunk.RecordBatch()); err != nil || &back.Column(0).Data[0] != &chunk.Column(0).Data[0] {
		t.Errorf("the text was copied: %v", err)
	}
	chunk.Column(0).Data[0] = 0xFF
	if _, err := FromRecord(chunk.RecordBatch()); !strings.Contains(fmt.Sprint(err), "not UTF-8") {
		t.Errorf("got %v", err)
	}
}

func ExampleRows_String() {
	chunk, _ := Of(
		NewRow(entry.String("city", "東京"), entry.Int("n", 1)),
		NewRow(entry.String("city", "null"), entry.Null("n")),
		NewRow(entry.String("city", "a\nb")))
	fmt.Println(chunk)
	// Output:
	// city   |     n
	// string | int64
	// -------+------
	// 東京   |     1
	// "null" |  null
	// "a\nb" |
	// (3 rows)
}

func BenchmarkStructs(b *testing.B) {
	type order struct {
		ID, Quantity    int64
		Price           float64
		Country, Status string
	}
	items := slices.Repeat([]order{{1, 2, 3.5, "NO", "paid"}}, 4096)
	chunk, _ := FromStructs(items)
	for name, convert := range map[string]func(){
		"from": func() { _, _ = FromStructs(items) },
		"to":   func() { _, _ = ToStructs[order](chunk) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				convert()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(items)), "ns/row")
		})
	}
}
