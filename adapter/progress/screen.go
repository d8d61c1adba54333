package progress

import (
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"github.com/rowmill/rowmill/internal/human"
)

// plain writes a line for each step at each update, with no control characters.
type plain struct{ out io.Writer }

func (p plain) update(ended []string, running []line) {
	for _, l := range running {
		details := l.details
		if l.done >= 0 {
			details = append([]string{percent(l.done)}, details...)
		}
		if l.tally != "" {
			details = append(details, l.tally)
		}
		ended = append(ended, l.label+": "+strings.Join(details, ", "))
	}
	for _, text := range ended {
		fmt.Fprintln(p.out, time.Now().Format(time.TimeOnly), text)
	}
}

func (plain) close() {}

// percent rounds down, so that 100% means all.
func percent(done float64) string { return fmt.Sprintf("%d%%", int(done*100)) }

// bars keeps the running steps at the bottom of a terminal.
type bars struct {
	container *mpb.Progress
	slots     []*slot
}

// A slot is one row of the terminal.
type slot struct {
	bar  *mpb.Bar
	line atomic.Pointer[line]
}

func newBars(out io.Writer) *bars { return &bars{container: mpb.New(mpb.WithOutput(out))} }

func (b *bars) update(ended []string, steps []line) {
	var running []line
	for _, l := range steps {
		if running = append(append(running, l), l.parts...); l.tally != "" {
			running = append(running, line{label: "  " + l.tally, done: -1})
		}
	}
	for _, text := range ended {
		fmt.Fprintln(b.container, text)
	}
	for i, l := range running {
		if i < len(b.slots) {
			b.slots[i].line.Store(&l)
			continue
		}
		s := &slot{}
		s.line.Store(&l)
		var err error
		if s.bar, err = b.container.Add(0, s, mpb.BarFillerTrim()); err != nil {
			return // the terminal is gone
		}
		b.slots = append(b.slots, s)
	}
	for _, s := range b.slots[len(running):] {
		s.bar.Abort(true)
	}
	b.slots = b.slots[:len(running)]
}

// close shows an empty bar for a moment: only the end of a bar makes mpb print what it still holds.
func (b *bars) close() {
	b.update(nil, []line{{}})
	b.update(nil, nil)
	b.container.Wait()
}

// Fill implements [mpb.BarFiller].
func (s *slot) Fill(w io.Writer, stat decor.Statistics) error {
	_, err := io.WriteString(w, s.line.Load().draw(stat.AvailableWidth))
	return err
}

// detailsWidth has room for the rows, the rate and the time left.
const detailsWidth = 38

// draw gives the label and the bar the room that the details leave.
func (l *line) draw(width int) string {
	if l.details == nil {
		return human.Shorten(l.label, width)
	}
	room := max(width-detailsWidth-len("  100%  "), 14)
	barWidth := min(room*2/5, 30)
	labelWidth := min(room-barWidth, 40)
	text := human.Pad(l.label, labelWidth) + " "
	if l.done >= 0 {
		filled := int(l.done * float64(barWidth))
		text += fmt.Sprintf("%s%s %4s  ", strings.Repeat("█", filled), strings.Repeat("░", barWidth-filled), percent(l.done))
	}
	return human.Shorten(text+strings.Join(l.details, "  "), width)
}
