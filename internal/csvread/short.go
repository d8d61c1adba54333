package csvread

import (
	"errors"
	"math/bits"

	"github.com/rowmill/rowmill/internal/classify"
	"github.com/rowmill/rowmill/rows"
)

// A short record is read, with nulls for the fields that it lacks, unless it may be something else.
var (
	errCutOff   = errors.New("the file may be cut off here")
	errBroken   = errors.New("a line break without quotes may have split a record")
	errShifted  = errors.New("it has text where numbers or dates belong, so a field may be missing before the end")
	errNoneFull = errors.New("the header may be a title, which Skip passes over")
)

// judgedRecords is how many full records tell what a field holds.
const judgedRecords = 20

// shortRules are what a file's first records tell about its short ones.
type shortRules struct {
	// Values lists the fields that hold numbers, dates and the like, and no text.
	Values []int `json:"values,omitempty"`
	// UnderTitle means that the header is wider than every record, and the first of those looks like a header.
	UnderTitle bool `json:"underTitle,omitempty"`
}

func (s *sample) shortRules(below []record, width int) (rules shortRules) {
	most := 0
	for _, r := range below {
		most = max(most, min(len(r.fields), width))
	}
	var widest []record
	for _, r := range below {
		if len(r.fields) >= most && len(widest) < judgedRecords {
			widest = append(widest, r)
		}
	}
	for k := range most {
		if s.holdsValues(widest, k) {
			rules.Values = append(rules.Values, k)
		}
	}
	rules.UnderTitle = most < width && len(below) > 0 && s.headsValues(below)
	return rules
}

// doubtShort returns why a short record cannot be trusted, or nil. The one before it had so many fields.
func (b *Block) doubtShort(r *record, before int, l *Layout) error {
	switch {
	case b.unended && int(r.next) == len(b.text):
		return errCutOff
	case l.Short.UnderTitle:
		return errNoneFull
	}
	// What follows a stray line break starts with the rest of some text.
	count := len(r.fields)
	startsRecord := len(l.Short.Values) > 0 && l.Short.Values[0] == 0 && b.isValue(r.fields[0])
	if !startsRecord && (count == 1 || before > 0 && before+count-1 <= len(l.Columns)) {
		return errBroken
	}
	for _, k := range l.Short.Values {
		if k < count && b.isText(r.fields[k]) {
			return errShifted
		}
	}
	return nil
}

// LastWidth returns the number of fields in the last line that is not blank, for the next block's [Start].
func (b *Block) LastWidth() int {
	fields, end := 0, 0
	for w := len(b.delimiters) - 1; w >= 0; w-- {
		for word := b.delimiters[w]; word != 0; word &^= 1 << (bits.Len64(word) - 1) {
			at := w*classify.Width + bits.Len64(word) - 1
			switch {
			case b.text[at] == b.dialect.Separator:
				fields++
			case fields > 1 || fields == 1 && !isBlank(b.text[at:end]):
				return fields
			default:
				fields, end = 1, at
			}
		}
	}
	if fields > 1 || !isBlank(b.text[:end]) {
		return fields
	}
	return b.Start.Before
}

// maxPadding is about how many missing fields one block may have.
const maxPadding = 1 << 21

// Frame is like [Dialect.Frame], but takes fewer records where they are so short that their nulls would fill memory.
func (l *Layout) Frame(scratch *rows.Arena, text []byte, eof bool) *Block {
	b := l.Dialect.Frame(scratch, text, eof)
	for b.mostRecords(scratch, l)*len(l.Columns) > b.fields+maxPadding {
		fewer := l.Dialect.Frame(scratch, text[:b.Size/2], false)
		if fewer.Size == 0 {
			fewer = l.Dialect.Frame(scratch, text[:b.firstEnd()], true)
		}
		b = fewer
	}
	return b
}

// firstEnd returns where the second line starts.
func (b *Block) firstEnd() int {
	for r := range b.split(b.fieldStarts(nil)) {
		return int(r.next)
	}
	return 0
}

// mostRecords bounds the number of records, closely enough to allocate their fields.
func (b *Block) mostRecords(scratch *rows.Arena, l *Layout) int {
	if b.ends*len(l.Columns) <= b.fields+maxPadding {
		return b.ends
	}
	return b.Records(scratch, l)
}
