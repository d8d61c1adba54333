package csvread

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/internal/parse"
	"github.com/rowmill/rowmill/rows"
)

const (
	sampleRecords = 100
	maxTitles     = 20
	// MaxSkipBelow is the most records that can be passed over under a header.
	MaxSkipBelow = 50
)

// A sample is the first records of a file, as one dialect divides them.
type sample struct {
	*Block
	lines  []record // without the blank ones
	header int      // the lines before this one are titles
	// emptyAbove means that a line of only separators comes first.
	emptyAbove bool
}

func newSample(scratch *rows.Arena, text []byte, eof bool, d Dialect, o *Options) *sample {
	s := &sample{Block: d.Frame(scratch, text, eof)}
	lines := min(s.ends, sampleRecords)
	s.lines = make([]record, 0, lines)
	fields := rows.Alloc[span](scratch, lines*(s.fields/max(s.ends, 1)))[:0]
	for r := range s.records(s.fieldStarts(scratch), &Layout{SkipPrefixes: o.SkipPrefixes}) {
		kept := *r
		fields = append(fields, r.fields...)
		kept.fields = slices.Clip(fields[len(fields)-len(r.fields):])
		if len(s.lines) == 0 && !o.NoHeader && s.isEmpty(r) {
			s.emptyAbove = true
			continue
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
func chooseSample(scratch *rows.Arena, text []byte, eof bool, d Dialect, o *Options) (*sample, error) {
	candidates := []byte{d.Separator}
	if d.Separator == 0 {
		candidates = []byte(parse.UsualSeparators)
	}
	var samples []*sample
	for i, separator := range candidates {
		if i > 0 && bytes.IndexByte(text, separator) < 0 {
			continue
		}
		d.Separator, d.Padded = separator, o.Trim != nil && *o.Trim
		s := newSample(scratch, text, eof, d, o)
		if d.Padded = true; o.Trim == nil && separator != ' ' && s.spaceFollowsSeparators() {
			s = newSample(scratch, text, eof, d, o)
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

// quotesEmptyFields reports whether every field has quotes and some are "", which may then stand for null.
func (s *sample) quotesEmptyFields() (found bool) {
	for _, r := range s.lines[s.header:] {
		for _, field := range r.fields {
			content, quoted := s.dialect.unwrap(s.at(field))
			if !quoted {
				return false
			}
			found = found || len(content) == 0
		}
	}
	return found
}
