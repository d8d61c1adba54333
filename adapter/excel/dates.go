package excel

import (
	"math"
	"regexp"
	"strings"
	"time"
)

// A numberFormat is what a cell's style makes of its number.
type numberFormat uint8

const (
	asNumber numberFormat = iota
	asDate
	asDateTime
	asTime
	asDuration
	asCode // a number with leading zeros
)

func (w *workbook) readStyles(part string) error {
	type format struct {
		ID   int    `xml:"numFmtId,attr"`
		Code string `xml:"formatCode,attr"`
	}
	var styles struct {
		Custom []format `xml:"numFmts>numFmt"`
		Cells  []format `xml:"cellXfs>xf"`
	}
	if err := w.unmarshal(part, &styles); err != nil {
		return err
	}
	custom := map[int]numberFormat{}
	for _, f := range styles.Custom {
		custom[f.ID] = formatOf(f.Code)
	}
	for _, style := range styles.Cells {
		f, ok := custom[style.ID]
		if !ok {
			f = builtInFormat(style.ID)
		}
		w.formats = append(w.formats, f)
	}
	return nil
}

// builtInFormat knows those of every language. From 27 to 36 and 50 to 58 they are East Asian, and from 71 Thai.
func builtInFormat(id int) numberFormat {
	switch {
	case id == 22 || id == 77:
		return asDateTime
	case id == 46 || id == 79:
		return asDuration
	case 18 <= id && id <= 21, id == 32, id == 33, id == 45, id == 47, id == 75, id == 76, id == 78, id == 80:
		return asTime
	case 14 <= id && id <= 17, 27 <= id && id <= 36, 50 <= id && id <= 58, 71 <= id && id <= 81:
		return asDate
	}
	return asNumber
}

var (
	// literals are quoted and escaped text, padding, and words whose letters are not codes.
	literals = regexp.MustCompile(`"[^"]*"|[\\_*].|general|standard|am/pm|a/p`)
	elapsed  = regexp.MustCompile(`\[(h+|m+|s+)\]`)
	brackets = regexp.MustCompile(`\[[^\]]*\]`)
	// digits are a number's placeholders. Zeros after a time's codes are not among them.
	digits = regexp.MustCompile(`[#?]|^[^ymdhs]*0|0\.0`)
	zeros  = regexp.MustCompile(`^00[-0 ]*$`)
)

func formatOf(code string) numberFormat {
	code, _, _ = strings.Cut(literals.ReplaceAllString(strings.ToLower(code), ""), ";")
	if elapsed.MatchString(code) {
		return asDuration
	}
	code = brackets.ReplaceAllString(code, "")
	switch day, clock := strings.ContainsAny(code, "yd"), strings.ContainsAny(code, "hs"); {
	case zeros.MatchString(code):
		return asCode
	case digits.MatchString(code):
	case day && clock:
		return asDateTime
	case clock:
		return asTime
	case day || strings.Contains(code, "m"):
		return asDate
	}
	return asNumber
}

// A serial number counts days. The days from 1 to 59 are one out, since Excel has a 29 February 1900.
const (
	unixSerial, unixSerial1904 = 25569, 24107 // of 1970-01-01
	leapSerial                 = 60
	endSerial                  = 2958466 // of the year 10000
	dayMicros                  = int64(24 * time.Hour / time.Microsecond)
	longestDuration            = 100_000 // days
)

// moment returns a number as its format shows it. One that is no such thing, as a negative date, stays a number.
func (w *workbook) moment(serial float64, format numberFormat) (_ kind, bits int64, ok bool) {
	if math.Abs(serial) >= endSerial || format == asDuration && math.Abs(serial) > longestDuration || format != asDuration && serial < 0 {
		return 0, 0, false
	}
	whole := math.Floor(serial)
	micros := int64(whole)*dayMicros + roundMicros((serial-whole)*float64(dayMicros))
	switch day := micros / dayMicros; {
	case format == asDuration:
		return isDuration, micros * int64(time.Microsecond), true
	case day == 0 && (format == asTime || !w.since1904 && micros > 0):
		return isTime, micros * int64(time.Microsecond), true
	case format == asTime && day < 2*leapSerial: // a sum of times that has passed midnight
		return isDuration, micros * int64(time.Microsecond), true
	case w.since1904:
		micros -= unixSerial1904 * dayMicros
	case day == 0 || day == leapSerial:
		return 0, 0, false
	case day < leapSerial:
		micros -= (unixSerial - 1) * dayMicros
	default:
		micros -= unixSerial * dayMicros
	}
	if format == asDate && micros%dayMicros == 0 {
		return isDate, micros / dayMicros, true
	}
	return isDateTime, micros, true
}

// roundMicros takes the nearest millisecond, which is Excel's precision, unless that is further
// away than the 15 digits of a serial number explain.
func roundMicros(micros float64) int64 {
	const noise = 50
	if millis := math.Round(micros/1000) * 1000; math.Abs(millis-micros) <= noise {
		return int64(millis)
	}
	return int64(math.Round(micros))
}
