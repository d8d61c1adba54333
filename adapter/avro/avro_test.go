package avro_test

import (
	"bytes"
	"encoding/binary"
	"math"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/hamba/avro/v2/ocf"

	"github.com/rowmill/rowmill/adapter/avro"
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/flow/flowtest"
	"github.com/rowmill/rowmill/internal/expect"
	"github.com/rowmill/rowmill/internal/testformat"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

func long(n int64) string      { return string(binary.AppendVarint(nil, n)) }
func sized(text string) string { return long(int64(len(text))) + text }

// container makes a file of one block.
func container(schema string, count int64, records string) string {
	const marker = "0123456789abcdef"
	return "Obj\x01" + long(1) + sized("avro.schema") + sized(schema) + long(0) + marker + long(count) + sized(records) + marker
}

func from(file string) avro.Extractor { return avro.ReadFrom(strings.NewReader(file)) }

func logical(base, name string) string { return `{"type":"` + base + `","logicalType":"` + name + `"}` }

const linked = `{"type":"record","name":"a.N","fields":[{"name":"v","type":"int"},{"name":"next","type":["null","N"]}]}`

var values = []struct{ schema, data, want string }{
	{`"null"`, "", `null`},
	{`"boolean"`, "\x01", `true`},
	{`"int"`, long(math.MinInt32), `-2147483648`},
	{`"long"`, long(math.MinInt64), `-9223372036854775808`},
	{`"float"`, "\x00\x00\xc0\x3f", `1.5`},
	{`"bytes"`, sized("\xff"), `"/w=="`},
	{`{"type":{"type":"string"}}`, sized("é"), `"é"`},
	{`{"type":"fixed","name":"f","size":2}`, "hi", `"aGk="`},
	{`{"type":"enum","name":"e","symbols":["A","B"]}`, long(1), `"B"`},
	{`{"type":"array","items":["int","null"]}`, long(-1) + long(2) + long(0) + long(7) + long(1) + long(1) + long(0), `[7,null]`},
	{`{"type":"map","values":"long"}`, long(1) + sized("k") + long(3) + long(0), `{"k":3}`},
	{`{"type":"array","items":["null","int","string",{"type":"enum","name":"e","symbols":["A"]}]}`, long(4) + long(2) + sized("s") + long(0) + long(1) + long(5) + long(3) + long(0) + long(0), `["s",null,5,"A"]`},
	{`["null","int","string"]`, long(0), `null`},
	{`["null",` + linked + `]`, long(1) + long(1) + long(1) + long(2) + long(1) + long(3) + long(0), `{"v":1,"next":{"v":2,"next":{"v":3,"next":null}}}`},
	{`["null",` + linked + `]`, long(0), `null`},
	{`{"type":"bytes","logicalType":"decimal","precision":5,"scale":2}`, sized("\xff\x85"), `-1.23`},
	{`{"type":"fixed","name":"d","size":20,"logicalType":"decimal","precision":38}`, strings.Repeat("\xff", 19) + "\x7f", `-129`},
	{`{"type":"bytes","logicalType":"decimal","precision":50,"scale":1}`, sized("\xff" + strings.Repeat("\x00", 17)), `"-8711228593176024664662389950253266213273.6"`},
	{logical("string", "uuid"), sized("00112233-4455-6677-8899-aabbccddeeff"), `"00112233-4455-6677-8899-aabbccddeeff"`},
	{`{"type":"fixed","name":"u","size":16,"logicalType":"uuid"}`, "0123456789abcdef", `"30313233-3435-3637-3839-616263646566"`},
	{`{"type":"fixed","name":"u","size":12,"logicalType":"duration"}`, "\x01\x00\x00\x00\x02\x00\x00\x00\x03\x00\x00\x00", `{"months":1,"days":2,"milliseconds":3}`},
	{logical("int", "date"), long(-1), `"1969-12-31"`},
	{logical("int", "time-millis"), long(1000), `"00:00:01"`},
	{logical("long", "timestamp-nanos"), long(1), `"1970-01-01T00:00:00.000000001Z"`},
	{logical("long", "local-timestamp-millis"), long(1000), `"1970-01-01T00:00:01"`},
	{logical("long", "unheard-of"), long(9), `9`},
}

func TestEveryTypeIsReadOrPassedOver(t *testing.T) {
	for _, c := range values {
		schema := `{"type":"record","name":"","fields":[{"name":"any name","type":` + c.schema + `},{"name":"n","type":"int","default":"wrong"}]}`
		file := container(schema, 2, c.data+long(1)+c.data+long(2))
		testformat.Reads(t, from(file), `{"any name":`+c.want+`,"n":1}`, `{"any name":`+c.want+`,"n":2}`)
		flowtest.Equal(t, flow.Extract(from(file)).Select("n").Cast(map[string]entry.Type{"n": entry.Int64Type}), "n\n1\n2")
	}
}

var refused = map[string]string{
	"not an Avro container":                           "id,name\n",
	"the file is cut short":                           container(`"int"`, 1, long(1))[:50],
	"marker does not follow":                          strings.TrimSuffix(container(`"int"`, 1, long(1)), "f") + "g",
	"more bytes than its records":                     container(`"int"`, 1, long(1)+long(2)),
	"runs past the end":                               container(`"int"`, 2, long(1)),
	"far more values":                                 container(`{"type":"array","items":"null"}`, 1, long(1<<40)+long(0)),
	"choice 2 of a union":                             container(`["null","int"]`, 1, long(2)),
	"nests more than 100":                             container(linked, 1, strings.Repeat(long(1)+long(1), 200)),
	"nest more than 100":                              container(strings.Repeat(`{"type":`, 5000), 0, ""),
	`the type "nope" is not defined`:                  container(`"nope"`, 0, ""),
	`[2]: column "value": "\xc3": the text is not`:    container(`"string"`, 3, sized("a")+sized("\xc3")+sized("\xa9")),
	`[1]: column "value": "2147483648": does not fit`: container(`"int"`, 1, long(1<<31)),
	`"1.00": has more digits`:                         container(`{"type":"bytes","logicalType":"decimal","precision":2,"scale":2}`, 1, sized("\x64")),
}

func TestDamageIsNamed(t *testing.T) {
	for want, file := range refused {
		testformat.Refuses(t, from(file), want)
	}
}

func TestBadValueIsSkippedOnRequest(t *testing.T) {
	var rejects strings.Builder
	got, report, err := testformat.Lines(t.Context(), from(container(`"string"`, 3, sized("a")+sized("\xff")+sized("b"))), flow.Skip(1, loader.NDJSONTo(&rejects)))
	expect.Is(t, err, nil)
	expect.Equal(t, got, `{"value":"a"}`+"\n"+`{"value":"b"}`)
	expect.Equal(t, report.Counts.Skipped, 1)
}

func FuzzRead(f *testing.F) {
	for _, c := range values {
		f.Add(c.schema, uint8(1), c.data)
	}
	f.Fuzz(func(t *testing.T, schema string, count uint8, records string) {
		testformat.Survives(t, from(container(schema, int64(count), records)))
		testformat.Survives(t, from("Obj\x01"+records))
	})
}

func TestEveryTypeReadsBackTheSame(t *testing.T) {
	moment := time.Date(2024, 2, 29, 1, 2, 3, 4, time.FixedZone("", 7200))
	number, _ := entry.ParseDec("-12345678901234567890123456789012.345678")
	full := rows.NewRow(
		entry.Bool("bool", true), entry.Int("int8", int8(-128)), entry.Int("int64", int64(math.MinInt64)),
		entry.Uint("uint32", uint32(math.MaxUint32)), entry.Uint("uint64", uint64(math.MaxUint64)),
		entry.Float("float", math.Inf(-1)), entry.Decimal("decimal", number), entry.String("unit price (€)", "\x00é"),
		entry.String("", ""), entry.Bytes("1st", []byte{0xFF}), entry.Date("date", time.Date(1, 1, 1, 0, 0, 0, 0, time.UTC)),
		entry.Time("time", time.Microsecond), entry.Timestamp("timestamp", moment), entry.DateTime("datetime", moment),
		entry.Duration("duration", -1), entry.UUID("uuid", [16]byte{1, 15: 2}), entry.JSON("json", `"12"`), entry.Null("null"),
		entry.List("list", entry.Int("", int16(1)).Value, entry.Value{}), entry.Map("map", entry.JSON("k", `{"a":1}`)),
		entry.List("no items"), entry.Map("no pairs"), entry.Struct("no fields"),
		entry.Entry{Name: "int keys", Value: entry.Nested(entry.KindMap, nil, []entry.Value{entry.Int("", 1).Value, entry.Bool("", true).Value})},
		entry.Struct("struct", entry.Struct("in side", entry.Uint("n", uint8(2)))),
	)
	var empty rows.Row
	for _, e := range full.Entries() {
		empty = empty.With(entry.Null(e.Name))
	}
	want, err := rows.Of(full, empty, full)
	expect.Is(t, err, nil)
	source := flow.Extract(extractor.Chunks(want))
	open := source.Map(func(r rows.Row) (rows.Row, error) { return r, nil })
	for codec, f := range map[avro.Codec]flow.Flow{avro.Uncompressed: source, avro.Deflate: open, avro.Snappy: source, avro.Zstd: open} {
		path, err := testformat.Write(t, f, func(path string) avro.Loader { return avro.Write(path).Compression(codec) })
		expect.Is(t, err, nil)
		flowtest.EqualRows(t, flow.Extract(avro.Read(path)), want)

		file, err := os.ReadFile(path)
		expect.Is(t, err, nil)
		other, err := ocf.NewDecoder(bytes.NewReader(file))
		expect.Is(t, err, nil)
		var found []any
		for other.HasNext() {
			var record map[string]any
			expect.Is(t, other.Decode(&record), nil)
			found = append(found, record["unit_x0020_price_x0020__x0028__x20AC__x0029_"])
		}
		expect.Is(t, other.Error(), nil)
		expect.Equal(t, found, []any{"\x00é", nil, "\x00é"})
	}
}

func TestFilesOfAnotherWriter(t *testing.T) {
	type item struct {
		ID   int64    `avro:"id" rowmill:"id"`
		Tags []string `avro:"tags" rowmill:"tags"`
	}
	const schema = `{"type":"record","name":"i","fields":[{"name":"id","type":"long"},{"name":"tags","type":{"type":"array","items":"string"}}]}`
	for _, codec := range []ocf.CodecName{ocf.Null, ocf.Deflate, ocf.Snappy, ocf.ZStandard} {
		var file bytes.Buffer
		var want []item
		w, err := ocf.NewEncoder(schema, &file, ocf.WithCodec(codec), ocf.WithBlockLength(3000))
		expect.Is(t, err, nil)
		for id := range int64(10_000) {
			want = append(want, item{id, []string{"a", strings.Repeat("b", int(id%5))}})
			expect.Is(t, w.Encode(want[id]), nil)
		}
		expect.Is(t, w.Close(), nil)
		flowtest.EqualStructs(t, flow.Extract(avro.ReadFrom(&file)), want)
	}
}

func TestTimeThatAvroWouldRoundIsRefused(t *testing.T) {
	_, err := testformat.Write(t, flow.Extract(extractor.Rows(rows.NewRow(entry.Time("at", 1)))), avro.Write)
	expect.Says(t, err, `column "at": "00:00:00.000000001": a time of day in Avro has whole microseconds`)
}
