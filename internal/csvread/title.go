package csvread

import "slices"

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
	if slices.ContainsFunc(names, s.isValue) {
		return 0
	}
	setApart := above.next < s.lines[header].from || s.filled(above.fields) == 0 || s.text[above.from] == '#'
	if setApart && s.filled(s.lines[0].fields) == 1 || s.headsValues(s.lines[header:]) {
		return header
	}
	return 0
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
	return isNullWord(text)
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
