package csvread

import (
	"bytes"
	"strings"
	"time"

	"github.com/rowmill/rowmill/internal/parse"
)

// A convention settles what a spelling leaves open: the decimal mark of 1,234 and the month of 01/02/2024.
// A column is read by both until its values rule one out. It holds numbers or dates, so two suffice.
type convention uint8

const (
	pointMonthFirst convention = iota
	commaDayFirst
	conventions
)

// Spelling is what the user said of numbers and dates.
type Spelling struct {
	// DecimalMark is '.', ',' or 0 for unknown.
	DecimalMark byte `json:"decimalMark,omitempty"`
	// At most one of DayFirst and MonthFirst is set.
	DayFirst   bool `json:"dayFirst,omitempty"`
	MonthFirst bool `json:"monthFirst,omitempty"`
}

func (s Spelling) mark(c convention) byte {
	if s.DecimalMark != 0 {
		return s.DecimalMark
	}
	return ".,"[c]
}

// A speller rewrites numbers and dates as package parse reads them.
type speller struct {
	Spelling
	dialect Dialect
	plain   [conventions][]byte // the last value read, where the convention admits it
	buffers [conventions][64]byte
}

func (s *speller) read(text []byte) (e Evidence) {
	asWritten := factsOf(text)
	for c := range conventions {
		mark := s.mark(c)
		if s.plain[c], e[c] = text, asWritten; !asWritten.has(isText) &&
			(mark == '.' || !asWritten.has(isNumber) || bytes.IndexByte(text, '.') < 0) {
			continue
		}
		plain, traits := s.number(s.buffers[c][:0], text, mark)
		if plain == nil {
			plain = plainDate(s.buffers[c][:0], text, s.DayFirst || c == commaDayFirst && !s.MonthFirst)
		}
		if s.plain[c], e[c] = plain, factsOf(plain); e[c].has(isText) {
			s.plain[c] = nil
		} else {
			e[c].Traits |= traits | respelled
		}
	}
	if !e[0].has(isText) && !e[1].has(isText) && !bytes.Equal(s.plain[0], s.plain[1]) {
		e[commaDayFirst].Traits |= differs
	}
	return e
}

// number is [parse.Respell], and tells how surely the text is a number.
func (s *speller) number(out, text []byte, mark byte) ([]byte, trait) {
	out, group, fraction := parse.Respell(out, text, mark)
	if out == nil {
		return nil, 0
	}
	// 10.200.100.200 may be an address, 555 123 456 a telephone, and "1,2" between commas a list.
	if s.DecimalMark != 0 || group == "," || group == "" && !fraction || fraction && (group != "" || s.dialect.Separator != mark) {
		return out, sure
	}
	return out, unsure
}

// plainDate rewrites a date with a year of four digits, and any time after it, or returns nil.
// It reads 2024/1/31, 31.1.2024, 1/31/2024, 31-Jan-2024, January 31, 2024 and the like.
func plainDate(out, text []byte, dayFirst bool) []byte {
	var parts, gaps [3][]byte
	named := -1
	for i := range parts {
		if parts[i], text = parse.CutDigits(text); len(parts[i]) == 0 {
			if parts[i], text = cutMonth(text); parts[i] == nil || named >= 0 {
				return nil
			}
			named = i
		}
		rest := bytes.TrimLeft(text, "-/., ")
		gaps[i], text = text[:len(text)-len(rest)], rest
	}
	day, month, year := parts[0], parts[1], parts[2]
	switch gap := string(gaps[0]); {
	case named < 0 && (gap != string(gaps[1]) || gap != "/" && gap != "-" && gap != "."), named == 2:
		return nil
	case len(day) == 4 && gap != ".": // 2024.1.3 may be a version
		day, year = year, day
	case named == 0 || named < 0 && !dayFirst:
		day, month = month, day
	}
	if len(year) != 4 || year[0] == '0' || len(month) > 2 || len(day) > 2 {
		return nil
	}
	out = appendTwo(append(appendTwo(append(append(out, year...), '-'), month), '-'), day)
	if gap := string(gaps[2]); gap == " " || gap == ", " {
		return plainClock(append(out, ' '), text)
	} else if gap != "" || len(text) > 0 {
		return nil
	}
	return out
}

// cutMonth takes an English month, in full or in three letters, off text, and returns its number.
func cutMonth(text []byte) (digits, rest []byte) {
	const numbers = "010203040506070809101112"
	n := 0
	for n < len(text) && text[n]|0x20-'a' < 26 {
		n++
	}
	for month := time.January; month <= time.December && n >= 3; month++ {
		if name := month.String(); (n == 3 || n == len(name)) && strings.EqualFold(name[:n], string(text[:n])) {
			return []byte(numbers[2*month-2 : 2*month]), text[n:]
		}
	}
	return nil, text
}

// plainClock rewrites a time whose hour may have one digit, or be followed by AM or PM.
func plainClock(out, text []byte) []byte {
	digits, text := parse.CutDigits(text)
	if len(digits) == 0 || len(digits) > 2 {
		return nil
	}
	out = appendTwo(out, digits)
	if n := len(text) - 2; n > 0 && text[n+1]|0x20 == 'm' && (text[n]|0x20 == 'a' || text[n]|0x20 == 'p') {
		written := out[len(out)-2:]
		hour := (written[0]-'0')*10 + written[1] - '0'
		if hour < 1 || hour > 12 {
			return nil
		}
		if hour %= 12; text[n]|0x20 == 'p' {
			hour += 12
		}
		written[0], written[1], text = '0'+hour/10, '0'+hour%10, trim(text[:n])
	}
	return append(out, text...)
}

func appendTwo(out, digits []byte) []byte {
	if len(digits) == 1 {
		out = append(out, '0')
	}
	return append(out, digits...)
}
