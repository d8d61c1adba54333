package csvread

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/rowmill/rowmill/internal/parse"
)

// A Finding is what some of a column's values show.
type Finding struct {
	Evidence Evidence
	Stray    *Stray
}

// Join returns what both sets of values show.
func (f Finding) Join(g Finding) Finding {
	both := Finding{f.Evidence.Join(g.Evidence), cmp.Or(f.Stray, g.Stray)}
	if a, b := f.Stray, g.Stray; a != nil && b != nil && cmp.Or(cmp.Compare(b.File, a.File), cmp.Compare(b.Line, a.Line)) < 0 {
		both.Stray = b
	}
	return both
}

// A Stray is the first value that keeps a column of numbers or dates from being one.
type Stray struct {
	File int   `json:"file"`
	Line int64 `json:"line"`
	// Problem names the value and its place.
	Problem string `json:"problem"`
}

var familyNames = map[trait]string{isNumber: "numbers", isDate: "dates", isTime: "times", isDateTime: "dates with times", isTimestamp: "timestamps"}

func (e Evidence) families() trait { return (e[0].Traits | e[1].Traits) & families }

// usualFamily returns the family of at least half of the first values, if there is one.
func (s *speller) usualFamily(fields *parse.Fields) trait {
	const enough = 100
	counts, seen := map[trait]int{}, 0
	for i := 0; i < fields.Len && seen < enough; i++ {
		if field := fields.At(i); len(field) > 0 {
			if e := s.evidenceOf(field); e.final() || e.families() != 0 {
				counts[e.families()]++
				seen++
			}
		}
	}
	for family := isNumber; family <= isTimestamp; family <<= 1 {
		if seen > 0 && 2*counts[family] >= seen {
			return family
		}
	}
	return 0
}

// stray returns the value that made a column text, which was known to be so from the row last on.
// It is nil if the column is not mostly numbers or dates, if it has codes such as 007, or if the
// value is in a line of units or a repeat of the header, which have notes of their own.
func (s *speller) stray(g *grid, file int, l *Layout, c *Column, fields *parse.Fields, last int) *Stray {
	family := c.Evidence.families()
	if family == 0 {
		family = s.usualFamily(fields)
	}
	row := 0
	for ; row < last; row++ {
		if field := fields.At(row); len(field) > 0 && s.evidenceOf(field).families()&^family != 0 {
			break
		}
	}
	text, _ := s.dialect.value(fields.At(row))
	heading := l.Units && row == 0 && g.Start.Offset == l.Offset || strings.TrimPrefix(string(text), "\uFEFF") == c.Name
	if heading || familyNames[family] == "" || family == isNumber && new(parse.Numeral).Scan(text) {
		return nil
	}
	line, place := g.Start.Line+CountLines(g.text[:g.rowStart(row)]), ""
	if g.Start.Source != "" {
		place = fmt.Sprintf(" at %s:%d", g.Start.Source, line)
	}
	return &Stray{file, line, fmt.Sprintf("%.100q%s does not fit among its %s", text, place, familyNames[family])}
}
