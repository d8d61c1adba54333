package csvread

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
)

const (
	sampleRecords = 100
	maxTitles     = 20
)

// A sample is the first records of a file, as one dialect divides them.
type sample struct {
	*Block
	lines  []record // without the blank ones
	header int      // the lines before this one are titles
}

func newSample(text []byte, eof bool, d Dialect, o *Options) *sample {
	s := &sample{Block: d.Frame(nil, text, eof)}
	for r := range s.records(s.fieldStarts(nil), false) {
		kept := *r
		kept.fields = slices.Clone(r.fields)
		if len(s.lines) == 0 && !o.NoHeader && len(r.fields) > 1 && len(bytes.Trim(s.at(r.span), string(d.Separator))) == 0 {
			continue // a spreadsheet's empty row
		}
		if s.lines = append(s.lines, kept); len(s.lines) == sampleRecords {
			break
		}
	}
	if o.Skip == nil && !o.NoHeader {
		s.header = s.findHeader()
	}
	return s
}

// chooseSample completes the dialect with the separator that makes the most even table.
func chooseSample(text []byte, eof bool, d Dialect, o *Options) (*sample, error) {
	candidates := []byte{d.Separator}
	if d.Separator == 0 {
		candidates = []byte(",;\t|")
	}
	var samples []*sample
	for i, separator := range candidates {
		if i > 0 && bytes.IndexByte(text, separator) < 0 {
			continue
		}
		d.Separator, d.Padded = separator, o.Trim != nil && *o.Trim
		s := newSample(text, eof, d, o)
		if d.Padded = true; o.Trim == nil && separator != ' ' && s.spaceFollowsSeparators() {
			s = newSample(text, eof, d, o)
		}
		if i == 0 || s.evenness() > 0 {
			samples = append(samples, s)
		}
	}
	better := func(a, b *sample) int {
		if order := cmp.Compare(b.evenness(), a.evenness()); order != 0 || o.NoHeader {
			return order
		}
		return cmp.Or(a.header-b.header, b.width()-a.width())
	}
	slices.SortStableFunc(samples, better)
	if len(samples) > 1 && better(samples[0], samples[1]) == 0 {
		return nil, fmt.Errorf("the separator could be %q or %q; name it with Separator", samples[0].dialect.Separator, samples[1].dialect.Separator)
	}
	return samples[0], nil
}

func (s *sample) width() int {
	if len(s.lines) == 0 {
		return 0
	}
	return len(s.lines[s.header].fields)
}

// evenness is the share of lines that are as wide as the header, or 0 if the separator divides nothing.
func (s *sample) evenness() float64 {
	if s.width() < 2 || s.lines[s.header].fault != nil {
		return 0
	}
	table, even, divided := s.lines[s.header:], 0, 0
	named := s.filled(table[0].fields)
	for _, r := range table {
		if r.fault == nil && len(r.fields) >= named && s.filled(r.fields) <= s.width() {
			even++
		}
		if len(r.fields) > 1 {
			divided++
		}
	}
	if divided == 1 && len(table) > 1 {
		return 0
	}
	return float64(even) / float64(len(table))
}

// spaceFollowsSeparators reports whether the table is typed as "a, b, c", header and all.
func (s *sample) spaceFollowsSeparators() bool {
	if s.width() < 2 || s.filled(s.lines[s.header].fields) < 2 {
		return false
	}
	for _, r := range s.lines[s.header:] {
		if bytes.IndexByte(s.at(r.span), quote) >= 0 && &r.fields[0] != &s.lines[s.header].fields[0] {
			continue // until the spaces are known, its quotes are not
		}
		if slices.ContainsFunc(r.fields[1:], func(f span) bool { return f.to > f.from && s.text[f.from] != ' ' }) {
			return false
		}
	}
	return true
}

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
	if header <= 0 || header > maxTitles || slices.ContainsFunc(s.lines[:header], func(r record) bool { return r.fault != nil }) {
		return 0
	}
	above, names := s.lines[header-1], s.lines[header].fields
	if slices.ContainsFunc(names, s.isValue) {
		return 0
	}
	setApart := above.next < s.lines[header].from || s.filled(above.fields) == 0
	if setApart && s.filled(s.lines[0].fields) == 1 || s.headsValues(header) {
		return header
	}
	return 0
}

// headsValues reports whether a line has a name above a column that holds nothing but numbers, dates and the like.
func (s *sample) headsValues(header int) bool {
	for k, name := range s.lines[header].fields {
		values, others := 0, 0
		for _, r := range s.lines[header+1:] {
			switch {
			case k >= len(r.fields) || s.isNull(r.fields[k]):
			case s.isValue(r.fields[k]):
				values++
			default:
				others++
			}
		}
		if values > 0 && others == 0 && !s.isNull(name) {
			return true
		}
	}
	return false
}

func (s *sample) isNull(field span) bool {
	text, _ := s.dialect.value(s.at(field))
	return isNullWord(text)
}

// isValue reports whether a field is something other than text or null.
func (s *sample) isValue(field span) bool {
	speller := speller{dialect: s.dialect}
	return !s.isNull(field) && !speller.evidenceOf(s.at(field)).final()
}
