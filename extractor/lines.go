package extractor

import (
	"bytes"
	"strconv"

	"github.com/rowmill/rowmill/internal/classify"
	"github.com/rowmill/rowmill/internal/csvread"
	"github.com/rowmill/rowmill/rows"
)

// wholeLines returns the frame of the lines at the front of some text. A line ends with LF, CRLF or CR.
func wholeLines(text []byte, eof bool) frame {
	size := len(text)
	if !eof { // an LF may follow a last CR
		size = bytes.LastIndexAny(bytes.TrimSuffix(text, []byte("\r")), "\r\n") + 1
	}
	return frame{size: size, lines: csvread.CountLines(text[:size])}
}

// lines are the records of a block that has one a line.
type lines struct {
	block
	found []line
}

type line struct{ from, to, skipped int32 }

// splitLines takes a block of whole lines apart. It passes over those of nothing but spaces, fewer than least.
func splitLines(b block, count int64, least int, a *rows.Arena) *lines {
	l := &lines{b, rows.Alloc[line](a, int(count)+1)[:0]}
	text, from, skipped := b.data, 0, int32(0)
	add := func(to int) {
		if to-from >= least || len(bytes.TrimLeft(text[from:to], " ")) > 0 {
			l.found = append(l.found, line{int32(from), int32(to), skipped})
		}
		skipped++
	}
	for end := range classify.Either(text, '\n', '\r') {
		if text[end] == '\r' || end == 0 || text[end-1] != '\r' {
			add(end)
		}
		from = end + 1
	}
	if from < len(text) {
		add(len(text))
	}
	return l
}

func (l *lines) at(record int) []byte { return l.data[l.found[record].from:l.found[record].to] }

func (l *lines) Place(record int) rows.Place {
	found := l.found[record]
	return rows.Place{Source: l.source, Line: l.Line + int64(found.skipped), Key: strconv.FormatInt(l.Offset+int64(found.from), 10), Raw: string(l.at(record))}
}
