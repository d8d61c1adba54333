package entry_test

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rowmill/rowmill/entry"
)

func TestText(t *testing.T) {
	at := time.Date(2031, 2, 3, 4, 5, 6, 780e6, time.FixedZone("", 2*3600))
	for want, e := range map[string]entry.Entry{
		`a: null`:                         entry.Null("a"),
		`a: "null"`:                       entry.String("a", "null"),
		`a: true`:                         entry.Bool("a", true),
		`a: -7`:                           entry.Int("a", -7),
		`a: 18446744073709551615`:         entry.Uint("a", uint64(math.MaxUint64)),
		`a: 2.0`:                          entry.Float("a", 2),
		`a: AP8=`:                         entry.Bytes("a", []byte{0, 255}),
		`a: 2031-02-03`:                   entry.Date("a", at),
		`a: 01:30:00`:                     entry.Time("a", 90*time.Minute),
		`a: 1h30m0s`:                      entry.Duration("a", 90*time.Minute),
		`a: 2031-02-03T04:05:06.78`:       entry.DateTime("a", at),
		`a: 2031-02-03T04:05:06.78+02:00`: entry.Timestamp("a", at),
		`a: {"b":1.50}`:                   entry.JSON("a", `{"b": 1.50}`),
		`a: [null,"\"",{}]`:               entry.List("a", entry.Value{}, entry.String("", `"`).Value, entry.Map("").Value),
		`a: {"b":{"c":"2031-02-03","d":1},"e":false}`: entry.Struct("a",
			entry.Map("b", entry.Date("c", at), entry.Int("d", 1)), entry.Bool("e", false)),
	} {
		if got := e.String(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestParseDec(t *testing.T) {
	nines := strings.Repeat("9", entry.MaxPrecision)
	for text, want := range map[string]string{
		"12.50": "12.50", "-0.03": "-0.03", "+.5": "0.5", "7.": "7", "007": "7", "-0.00": "0.00",
		"1.5e3": "1500", "15E-3": "0.015", "-" + nines: "-" + nines, "0." + nines: "0." + nines,
	} {
		if got, err := entry.ParseDec(text); err != nil || got.String() != want {
			t.Errorf("%s: got %v, %v, want %s", text, got, err, want)
		}
	}
	for want, texts := range map[error][]string{
		strconv.ErrSyntax: {"", ".", "-", "-+1", "1.2.3", "1e", "e1", " 1", "1_0", "NaN", "1.-2"},
		strconv.ErrRange:  {nines + "9", "1e38", "1e-39", "1e99999"},
	} {
		for _, text := range texts {
			if _, err := entry.ParseDec(text); !errors.Is(err, want) {
				t.Errorf("%q: got %v, want %v", text, err, want)
			}
		}
	}
}
