package excel

import (
	"fmt"
	"math"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/xuri/excelize/v2"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/format"
	"github.com/rowmill/rowmill/internal/scalar"
	"github.com/rowmill/rowmill/internal/xmlscan"
	"github.com/rowmill/rowmill/rows"
)

// A spelt is a column, with its values as text.
type spelt struct {
	rows.Column
	text     rows.Column
	variants []spelt // of a column of type any, in place of text
}

func spell(a *rows.Arena, c rows.Column) spelt {
	s := spelt{Column: c}
	if c.Type.Kind != entry.KindAny {
		s.text = format.Text(a, &c)
		return s
	}
	for _, variant := range c.Children {
		s.variants = append(s.variants, spell(a, variant))
	}
	return s
}

func (f *fileFormat) encodeRows(a *rows.Arena, chunk rows.Rows, fields []entry.Field, fail rows.Fail) (out []byte, written int) {
	const markup = 40 // bytes around most values
	columns, size := make([]spelt, len(fields)), 0
	for k, field := range fields {
		columns[k] = spell(a, chunk.ColumnOrNull(field.Name))
		size += len(columns[k].text.Data) + markup*chunk.Len()
	}
	out = rows.Alloc[byte](a, size)[:0]
	for row := range chunk.Len() {
		start := len(out)
		out = append(out, "<row>"...)
		var err error
		for k := 0; k < len(columns) && err == nil; k++ {
			if out, err = f.appendCell(out, &columns[k], row); err != nil {
				fail(row, &rows.ValueError{Column: fields[k].Name, Text: columns[k].Value(row).String(), Err: err})
			}
		}
		if err != nil {
			out = out[:start]
		} else {
			out, written = append(out, "</row>"...), written+1
		}
	}
	return out, written
}

func (f *fileFormat) appendCell(out []byte, c *spelt, i int) ([]byte, error) {
	kind := c.Type.Kind
	switch {
	case c.IsNull(i):
		return append(out, "<c/>"...), nil
	case kind == entry.KindAny:
		return f.appendCell(out, &c.variants[c.Tags[i]], int(c.Offsets[i]))
	case kind == entry.KindBool:
		return append(append(append(out, `<c t="b"><v>`...), '0'+c.Data[i>>3]>>(i&7)&1), "</v></c>"...), nil
	case kind.IsNumber():
		if text := c.text.Text(i); fitsCell(&c.Column, i, text) {
			return append(append(append(out, "<c><v>"...), text...), "</v></c>"...), nil
		}
	case kind == entry.KindDate || kind == entry.KindDateTime || kind == entry.KindTime || kind == entry.KindDuration:
		if millis, s := serialMillis(&c.Column, i); s != plainStyle {
			if out = append(out, f.openings[s]...); s == dateStyle {
				out = scalar.Int(out, millis/dayMillis)
			} else {
				out = scalar.Float64(out, float64(millis)/float64(dayMillis))
			}
			return append(out, "</v></c>"...), nil
		}
	}
	return appendTextCell(out, c.text.Text(i))
}

// fitsCell reports whether Excel keeps a number. A cell holds a float64, but shows and edits only 15 digits.
func fitsCell(c *rows.Column, i int, text string) bool {
	const digits, smallest = 15, 0x1p-1022
	if c.Type.Kind.IsFloat() {
		v := c.Value(i).Float()
		return math.Float64bits(v) == 0 || smallest <= math.Abs(v) && math.Abs(v) <= math.MaxFloat64
	}
	if len(text) <= digits {
		return true
	}
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(text, "-"), ".")
	return len(strings.TrimLeft(whole+strings.TrimRight(fraction, "0"), "0")) <= digits
}

const dayMillis = dayMicros / 1000

// serialMillis returns a time as milliseconds on Excel's scale, and its style: the plain one if Excel has no such time.
func serialMillis(c *rows.Column, i int) (int64, style) {
	const first, end = (leapSerial + 1) * dayMillis, endSerial * dayMillis // programs disagree on the days before March 1900
	if c.Type.Kind == entry.KindDate {
		if millis := (int64(rows.Values[int32](c)[i]) + unixSerial) * dayMillis; first <= millis && millis < end {
			return millis, dateStyle
		}
		return 0, plainStyle
	}
	ticks := rows.Values[int64](c)[i]
	millis, whole := ticks/int64(time.Millisecond), ticks%int64(time.Millisecond) == 0
	s := durationStyle
	switch c.Type.Kind {
	case entry.KindDateTime:
		v, ok := c.Value(i).AtScale(entry.Millis)
		bits, _ := v.Bits()
		millis, s = int64(bits)+unixSerial*dayMillis, dateTimeStyle
		whole = ok && first <= millis && millis < end
	case entry.KindTime:
		whole, s = whole && millis < dayMillis, timeStyle
	}
	switch {
	case !whole || millis < 0 || s == durationStyle && millis > longestDuration*dayMillis:
		return 0, plainStyle
	case millis%1000 != 0:
		return millis, s + 1
	}
	return millis, s
}

func appendTextCell(out []byte, text string) (_ []byte, err error) {
	if len(text) > excelize.TotalCellChars {
		units := 0
		for _, r := range text {
			units += utf16.RuneLen(r)
		}
		if units > excelize.TotalCellChars {
			return out, fmt.Errorf("has %d characters, and a cell holds %d", units, excelize.TotalCellChars)
		}
	}
	if isPlain(text) && (text == "" || text[0] != ' ' && text[len(text)-1] != ' ') {
		out = append(append(out, `<c t="inlineStr"><is><t>`...), text...)
		return append(out, "</t></is></c>"...), nil
	}
	if strings.Contains(text, "_x") || strings.ContainsFunc(text, func(r rune) bool { return !xmlscan.IsChar(r) }) {
		text = string(xmlscan.AppendHexEscaped(nil, text, func(_ int, r rune) bool { return xmlscan.IsChar(r) }))
	}
	out, err = xmlscan.AppendEscaped(append(out, `<c t="inlineStr"><is><t xml:space="preserve">`...), text, xmlscan.Text)
	return append(out, "</t></is></c>"...), err
}
