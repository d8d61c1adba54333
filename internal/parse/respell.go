package parse

import "bytes"

// Besides these, whichever of the point and the comma is not the decimal mark groups digits.
var groupMarks = []string{" ", "'", "’", "\u00A0", "\u202F"}

// Respell rewrites a number with a decimal mark and perhaps groups of three digits as [Value] reads
// it, in the empty buffer out, or returns nil. It also tells the mark between the groups, and whether
// there is a fraction.
func Respell(out, text []byte, mark byte) (plain []byte, group string, fraction bool) {
	for _, minus := range []string{"-", "\u2212"} {
		if rest, ok := bytes.CutPrefix(text, []byte(minus)); ok && len(out) == 0 {
			out, text = append(out, '-'), rest
		}
	}
	lead, text := CutDigits(text)
	out = append(out, lead...)
	group = groupMark(text, mark)
	if len(lead) == 0 || group != "" && (len(lead) > 3 || lead[0] == '0') {
		return nil, "", false
	}
	for group != "" && bytes.HasPrefix(text, []byte(group)) {
		var digits []byte
		if digits, text = CutDigits(text[len(group):]); len(digits) != 3 {
			return nil, "", false
		}
		out = append(out, digits...)
	}
	if len(text) == 0 {
		return out, group, false
	}
	if digits, rest := CutDigits(text[1:]); text[0] != mark || len(digits) == 0 || len(rest) > 0 && rest[0] == mark {
		return nil, "", false // with a second mark, it may be a date
	}
	return append(append(out, '.'), text[1:]...), group, true
}

func groupMark(text []byte, decimalMark byte) string {
	if len(text) > 0 && text[0] != decimalMark && (text[0] == '.' || text[0] == ',') {
		return string(text[:1])
	}
	for _, mark := range groupMarks {
		if bytes.HasPrefix(text, []byte(mark)) {
			return mark
		}
	}
	return ""
}

// CutDigits splits text after the digits that it starts with.
func CutDigits(text []byte) (digits, rest []byte) {
	n := 0
	for n < len(text) && text[n]-'0' <= 9 {
		n++
	}
	return text[:n], text[n:]
}
