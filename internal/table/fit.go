package table

import (
	"io"
	"slices"
	"sort"
	"strings"

	"github.com/rowmill/rowmill/internal/human"

	"golang.org/x/term"
)

// WidthOf returns the width of the terminal that w is, or 0 if it is none.
func WidthOf(w io.Writer) int {
	if file, ok := w.(interface{ Fd() uintptr }); ok {
		if width, _, err := term.GetSize(int(file.Fd())); err == nil {
			return width
		}
	}
	return 0
}

// Write serves [io.WriterTo] for what can be fitted to a width.
func Write(w io.Writer, fit func(width int) string) (int64, error) {
	n, err := io.WriteString(w, fit(WidthOf(w))+"\n")
	return int64(n), err
}

// Fit returns a table no wider than width, and how many columns it leaves out. It first cuts long
// cells, and then leaves out columns from the middle. Without a positive width, it only cuts to [LongCell].
func (t Table) Fit(width int) (_ Table, hidden int) {
	if width <= 0 {
		t, _ = t.Cut(LongCell)
		return t, 0
	}
	t, _ = t.Cut(width)
	if short, _ := t.Cut(ShortCell); short.Width() > width && len(t) > 1 {
		left, right := short.ends(width)
		gap := Column{Head: slices.Repeat([]string{ellipsis}, len(t[0].Head)), Cells: slices.Repeat([]string{ellipsis}, len(t[0].Cells))}
		hidden = len(t) - left - right
		t = slices.Concat(t[:left], Table{gap}, t[len(t)-right:])
	}
	if narrowest, _ := t.Cut(ShortCell); narrowest.Width() > width { // a first column that is too wide by itself
		t[0].Whole = false
	}
	longest := sort.Search(width, func(cell int) bool {
		cut, _ := t.Cut(cell + 1)
		return cut.Width() > width
	})
	t, _ = t.Cut(max(longest, 1))
	return t, hidden
}

// ends returns how many columns from each end fit beside a gap: the first, and then others in turn.
func (t Table) ends(width int) (left, right int) {
	used := t[0].width() + len(separator) + 1
	take := func(k int) bool {
		more := len(separator) + t[k].width()
		if left+right == len(t)-1 || used+more > width {
			return false
		}
		used += more
		return true
	}
	for left = 1; ; {
		before := left + right
		if take(len(t) - 1 - right) {
			right++
		}
		if take(left) {
			left++
		}
		if left+right == before {
			return left, right
		}
	}
}

// Wrap breaks text between words into lines of at most width, if that is positive.
func Wrap(text string, width int) string {
	var lines []string
	for word := range strings.SplitSeq(text, " ") {
		if last := len(lines) - 1; last >= 0 && (width <= 0 || human.Terminal.StringWidth(lines[last]+" "+word) <= width) {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return strings.Join(lines, "\n")
}
