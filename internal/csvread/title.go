package csvread

import (
	"regexp"
	"slices"
)

// findHeader passes over titles: lines too narrow for the table, above one that is surely its header.
func (s *sample) findHeader() int {
	if len(s.lines) < 2 {
		return 0
	}
	widths := make([]int, len(s.lines))
	for i, r := range s.lines {
		widths[i] = len(r.fields)
	}
	slices.Sort(widths[len(widths)/2:])
	width := widths[len(widths)*3/4] // the median of the lower half of the lines
	header := slices.IndexFunc(s.lines, func(r record) bool { return len(r.fields) >= width && s.filled(r.fields) > 1 })
	if header >= 0 && s.groupsNames(s.lines[header:]) && s.headsValues(s.lines[header+1:]) {
		header++
	}
	if header <= 0 || header > maxTitles || slices.ContainsFunc(s.lines[:header], func(r record) bool { return r.fault != nil }) {
		return 0
	}
	above, names := s.lines[header-1], s.lines[header].fields
	setApart := above.next < s.lines[header].from || s.filled(above.fields) == 0 || s.text[above.from] == '#'
	if setApart && (s.namesYears(names) || s.filled(s.lines[0].fields) == 1 && !slices.ContainsFunc(names, s.isValue)) {
		return header
	}
	// A number or a date that starts a line under the first may be that line's data.
	mayBeData := slices.ContainsFunc(s.lines[1:header], func(r record) bool { return s.isValue(r.fields[0]) })
	if (setApart || !mayBeData) && s.headsValues(s.lines[header:]) {
		return header
	}
	return 0
}

var year = regexp.MustCompile(`^(19|20)\d\d$`)

// namesYears reports whether a line starts with text, and has no other values than a run of years.
func (s *sample) namesYears(fields []span) bool {
	var years []string
	for _, field := range fields {
		if text, _ := s.dialect.value(s.at(field)); year.Match(text) {
			years = append(years, string(text))
		} else if s.isValue(field) {
			return false
		}
	}
	if len(years) > 1 && years[0] > years[1] {
		slices.Reverse(years)
	}
	return s.isText(fields[0]) && len(years) > 1 && slices.IsSorted(years) && len(slices.Compact(years)) == len(years)
}

// mayBeTitle reports whether a header has a lone name, above lines that fill more fields.
func (s *sample) mayBeTitle(header record, below []record) bool {
	return len(header.fields) > 1 && s.filled(header.fields) == 1 && slices.ContainsFunc(below, func(r record) bool { return s.filled(r.fields) > 1 })
}

// groupsNames reports whether the first line is mostly empty, as merged cells leave it, above a line of names.
func (s *sample) groupsNames(lines []record) bool {
	if len(lines) < 3 || len(lines[0].fields) != len(lines[1].fields) {
		return false
	}
	named := 0
	for k, field := range lines[0].fields {
		if s.isValue(field) || !s.isText(lines[1].fields[k]) {
			return false
		}
		if s.isText(field) {
			named++
		}
	}
	return len(lines[0].fields) > 2 && 2*named <= len(lines[0].fields)
}

// headsValues reports whether the first line has no number or date, and has text above a column of nothing else.
func (s *sample) headsValues(lines []record) bool {
	if slices.ContainsFunc(lines[0].fields, s.isValue) {
		return false
	}
	for k, name := range lines[0].fields {
		if s.isText(name) && s.holdsValues(lines[1:], k) {
			return true
		}
	}
	return false
}

// holdsValues reports whether field k of the lines has numbers, dates or the like, and no text.
func (s *sample) holdsValues(lines []record, k int) (found bool) {
	for _, r := range lines {
		if k < len(r.fields) && !s.isNull(r.fields[k]) {
			if found = s.isValue(r.fields[k]); !found {
				break
			}
		}
	}
	return found
}

func (b *Block) isNull(field span) bool {
	text, _ := b.dialect.value(b.at(field))
	return IsNullWord(text)
}

// isValue reports whether a field is something other than text or null.
func (b *Block) isValue(field span) bool {
	if !factsOf(b.at(field)).has(isText) { // the usual case, quickly
		return true
	}
	speller := speller{dialect: b.dialect}
	return !b.isNull(field) && !speller.evidenceOf(b.at(field)).final()
}

func (b *Block) isText(field span) bool { return !b.isNull(field) && !b.isValue(field) }
