package extractor

import (
	"encoding/csv"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/rowmill/rowmill/rows"
)

// agreeOnCSV checks that the block size changes nothing, and that what encoding/csv reads, we read alike.
func agreeOnCSV(t *testing.T, body string, blockSize int) {
	const header = "a,b,c\n"
	e := csvText(header + body).Separator(',').Skip(0).Trim(false)
	var got csvRead
	for _, e := range []CSVExtractor{e, csvText(body + "\n"), e.AllText()} {
		want := readCSV(t, e, Scan{})
		e.input.blockSize = blockSize
		got = readCSV(t, e, Scan{})
		if got.String() != want.String() || !slices.Equal(got.places, want.places) || !slices.Equal(got.faults, want.faults) {
			t.Fatalf("%q in blocks of %d:\n got %s %q\nwant %s %q", body, blockSize, &got, got.faults, &want, want.faults)
		}
	}
	if !utf8.ValidString(body) || strings.Count(body, "\r") != strings.Count(body, "\r\n") {
		return // encoding/csv takes any bytes, and no CR for a line end
	}
	standard := csv.NewReader(strings.NewReader(body))
	standard.FieldsPerRecord = 3
	for i := 0; ; i++ {
		want, err := standard.Read()
		if errors.Is(err, io.EOF) && (i != len(got.rows) || got.faults != nil) {
			t.Fatalf("%q: got %d rows and %q, want %d rows", body, len(got.rows), got.faults, i)
		}
		if err != nil {
			return
		}
		line, _ := standard.FieldPos(0)
		if i >= len(got.rows) || !slices.Equal(plainFields(got.rows[i]), want) || got.places[i].Line != int64(line)+1 {
			t.Fatalf("%q: got %s %q, want %q on line %d", body, &got, got.faults, want, line+1)
		}
	}
}

// plainFields returns a row as encoding/csv would, with no nulls and no CRLF.
func plainFields(row rows.Row) (fields []string) {
	for _, e := range row.Entries() {
		fields = append(fields, strings.ReplaceAll(e.Text(), "\r\n", "\n"))
	}
	return fields
}

func TestCSVAgreesWithEncodingCSV(t *testing.T) {
	parts := []string{"", "a", "12", "-0.5", " ", ",", `"`, "\n", "é€", strings.Repeat("long", 15)}
	for seed := range uint64(400) {
		r := rand.New(rand.NewPCG(seed, 0))
		var body strings.Builder
		w := csv.NewWriter(&body)
		w.UseCRLF = seed%3 == 0
		records := make([][]string, r.IntN(30))
		for i := range records {
			records[i] = make([]string, 3)
			for range r.IntN(10) {
				records[i][r.IntN(3)] += parts[r.IntN(len(parts))]
			}
		}
		if err := w.WriteAll(records); err != nil {
			t.Fatal(err)
		}
		text := []byte(body.String())
		for n := seed % 2 * 4; n > 0 && len(text) > 0; n-- {
			text[r.IntN(len(text))] = "\",\r\n x\xFF"[r.IntN(7)]
		}
		agreeOnCSV(t, string(text), 1+r.IntN(200))
	}
}

func FuzzCSV(f *testing.F) {
	for _, seed := range []string{"0,\r\r0", "1,\"a\"\"\r\nb\",2.5\r\n,,\n", "sep=;\nTitle\n\na;b\n1,5;1/13/2024 1:00 PM", "a, \"b\" c,\"\n"} {
		f.Add(seed, uint8(3))
	}
	f.Fuzz(func(t *testing.T, body string, blockSize uint8) { agreeOnCSV(t, body, 1+int(blockSize)) })
}
