package jsonread

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"github.com/rowmill/rowmill/rows"
)

func (d *decoder) notObject(i int) int {
	end := d.skip(i, 0)
	if end == failed {
		return failed
	}
	d.flaw = problem{err: fmt.Errorf("the record is %s, not an object", kindAt(d.src[i])), at: i}
	return end
}

// kindAt names the kind of a value, other than an object, by its first byte.
func kindAt(first byte) string {
	switch first {
	case '[':
		return "an array"
	case '"':
		return "a string"
	case 't', 'f':
		return "a boolean"
	case 'n':
		return "null"
	}
	return "a number"
}

// checkEncoding refuses the record just read if it is not UTF-8.
func (d *decoder) checkEncoding(start, end int) {
	if d.flaw.err != nil || utf8.Valid(d.src[start:end]) {
		return
	}
	d.flaw = problem{err: errEncoding, at: start}
	for {
		r, size := utf8.DecodeRune(d.src[d.flaw.at:end])
		if r == utf8.RuneError && size == 1 {
			break
		}
		d.flaw.at += size
	}
	for k := d.head.next; k != nil; k = k.next {
		tag := k.tags[d.rows]
		if from, size := spanOf(k.words[d.rows]); tag&(tagString|tagRaw) != 0 && from <= d.flaw.at && d.flaw.at < from+size {
			d.flaw.key, d.flaw.value = k, from
			if tag&tagString != 0 {
				d.flaw.value--
			}
		}
	}
}

// How much of the text before and after a problem its error shows, in bytes.
const (
	shownBefore = 60
	shownAfter  = 30
)

// describe says what is wrong with the record just read. It shows no text before start.
func (d *decoder) describe(start int) *rows.ValueError {
	p := d.fault
	if p.err == nil {
		p = d.flaw
	}
	e := &rows.ValueError{Err: p.err}
	if p.key != nil {
		e.Column = p.key.name
	}
	at, to := min(p.at, d.end), min(p.at+shownAfter, d.end)
	start = max(start, p.value)
	if probe := d.scanner; d.fault.err == nil {
		if end := probe.skip(start, 0); end != failed {
			to = min(to, end)
		}
	}
	if n := bytes.IndexAny(d.src[at:to], "\r\n"); n >= 0 {
		to = at + n
	}
	from := min(max(start, at-shownBefore), to)
	for from < at && !utf8.RuneStart(d.src[from]) {
		from++
	}
	for to > max(at+1, from) && !utf8.RuneStart(d.src[to]) {
		to--
	}
	e.Text = string(d.src[from:to])
	return e
}
