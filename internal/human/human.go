// Package human writes numbers, durations and tables for people to read.
package human

import (
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/mattn/go-runewidth"
)

// Count writes n with commas between the thousands.
func Count(n int64) string { return humanize.Comma(n) }

// Things returns a number of things, such as "1 row" or "1,024 rows".
func Things(n int64, thing string) string {
	if n != 1 {
		thing += "s"
	}
	return Count(n) + " " + thing
}

// Duration writes d to two or three digits, and from a minute on to the second.
func Duration(d time.Duration) string {
	unit := time.Microsecond
	for unit < time.Second && d >= 1000*unit {
		unit *= 10
	}
	if d >= time.Minute {
		unit = time.Second
	}
	return d.Round(unit).String()
}

// Line makes text safe on one line of a terminal, by escaping its control characters.
func Line(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// Terminal measures text alike in every locale.
var Terminal = &runewidth.Condition{StrictEmojiNeutral: true}

// Shorten returns text that is no wider than width, with an ellipsis for what is left out.
func Shorten(text string, width int) string { return Terminal.Truncate(text, width, "…") }

// Pad shortens text to width, or fills it up with spaces.
func Pad(text string, width int) string { return Terminal.FillRight(Shorten(text, width), width) }

// Align pads lines of cells so that their columns stand below each other: at the right where right
// says so, and else at the left. No line has more cells than the first.
func Align(lines [][]string, separator string, right func(column int) bool) []string {
	widths := make([]int, len(lines[0]))
	for _, cells := range lines {
		for k, cell := range cells {
			widths[k] = max(widths[k], Terminal.StringWidth(cell))
		}
	}
	aligned := make([]string, len(lines))
	for i, cells := range lines {
		padded := make([]string, len(cells))
		for k, cell := range cells {
			if padded[k] = Terminal.FillRight(cell, widths[k]); right(k) {
				padded[k] = Terminal.FillLeft(cell, widths[k])
			}
		}
		aligned[i] = strings.TrimRight(strings.Join(padded, separator), " ") + "\n"
	}
	return aligned
}

// Table aligns lines of any text: the first left columns to the left, and the rest to the right.
// A column that is empty below its heading is left out.
func Table(left int, lines [][]string) string {
	var used []int
	shown := make([][]string, len(lines))
	for k := range lines[0] {
		if !slices.ContainsFunc(lines[1:], func(cells []string) bool { return k < len(cells) && cells[k] != "" }) {
			continue
		}
		used = append(used, k)
		for i, cells := range lines {
			if k < len(cells) {
				shown[i] = append(shown[i], Line(cells[k]))
			}
		}
	}
	return strings.Join(Align(shown, "  ", func(k int) bool { return used[k] >= left }), "")
}

// Counts gives the cells for some counts, with an empty one for zero.
func Counts(counts ...int64) []string {
	cells := make([]string, len(counts))
	for i, n := range counts {
		if n != 0 {
			cells[i] = Count(n)
		}
	}
	return cells
}
