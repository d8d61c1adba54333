// Package human writes numbers, durations and tables for people to read.
package human

import (
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/mattn/go-runewidth"
)

// Count writes n with commas between the thousands.
func Count(n int64) string {
	text := strconv.FormatInt(n, 10)
	for i := len(text) - 3; i > 0 && text[i-1] != '-'; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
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

// terminal measures text alike in every locale.
var terminal = &runewidth.Condition{StrictEmojiNeutral: true}

// Shorten returns text that is no wider than width, with an ellipsis for what is left out.
func Shorten(text string, width int) string { return terminal.Truncate(text, width, "…") }

// Pad shortens text to width, or fills it up with spaces.
func Pad(text string, width int) string { return terminal.FillRight(Shorten(text, width), width) }

// Table aligns lines of cells: the first left columns to the left, and the rest to the right.
// A column that is empty below its heading is left out.
func Table(left int, lines [][]string) string {
	widths, used := make([]int, len(lines[0])), make([]bool, len(lines[0]))
	for i, cells := range lines {
		for k, cell := range cells {
			widths[k], used[k] = max(widths[k], terminal.StringWidth(Line(cell))), used[k] || i > 0 && cell != ""
		}
	}
	var table strings.Builder
	for _, cells := range lines {
		var line string
		for k, cell := range cells {
			cell = Line(cell)
			switch gap := strings.Repeat(" ", widths[k]-terminal.StringWidth(cell)); {
			case !used[k]:
			case k < left:
				line += cell + gap + "  "
			default:
				line += gap + cell + "  "
			}
		}
		table.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	return table.String()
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
