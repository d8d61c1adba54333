package jsonread

import (
	"fmt"
	"strconv"
)

// A walker goes through the JSON around the records: top-level values, the containers that the
// pointer leads through, and the array of rows.
type walker struct {
	*scanner
	pointer Pointer
	// record passes over the record at i. If more is set, it may pass over its neighbours too.
	record func(i int, more bool) int
	position
}

type position struct {
	flags  State
	depth  int    // containers that are open
	arrays uint16 // which of them are arrays
	index  int64  // of the next item, in an array that the pointer leads through
}

func positionOf(s State) position {
	return position{s & (started | found), int(s >> depthShift & 31), uint16(s >> arraysShift), int64(s >> indexShift)}
}

func (p position) state() State {
	return p.flags | State(p.depth)<<depthShift | State(p.arrays)<<arraysShift | State(p.index)<<indexShift
}

// all walks to the end of the text, and reports whether it met no fault.
func (w *walker) all(eof bool) bool {
	for i := w.space(0); i < w.end || eof && w.depth > 0; i = w.space(i) {
		if i = w.step(i); i == failed {
			return false
		}
	}
	return true
}

// step passes over one bracket, one member that leads nowhere, or one record.
func (w *walker) step(i int) int {
	if w.depth == 0 {
		w.flags = 0
		return w.enter(i)
	}
	closer := byte('}')
	if w.arrays>>(w.depth-1)&1 != 0 {
		closer = ']'
	}
	switch c := w.src[i]; {
	case c == closer && w.flags&found == 0:
		return w.missing(i, w.depth-1)
	case c == closer:
		w.depth--
		w.flags, w.arrays, w.index = w.flags|started, w.arrays&^(1<<w.depth), 0
		return i + 1
	case w.flags&started == 0:
		w.flags |= started
	case c == ',':
		i = w.space(i + 1)
	default:
		return w.expected(i, fmt.Sprintf("',' or %q", closer))
	}
	if w.depth > len(w.pointer.steps) {
		return w.record(i, true)
	}
	if closer == ']' {
		return w.item(i)
	}
	return w.member(i)
}

func (w *walker) item(i int) int {
	if w.flags&found == 0 && strconv.FormatInt(w.index, 10) == w.pointer.steps[w.depth-1] {
		return w.enter(i)
	}
	w.index++
	return w.skip(i, 0)
}

func (w *walker) member(i int) int {
	quote, value, _ := w.name(i)
	if value == failed {
		return failed
	}
	name := make([]byte, quote-i+8)
	switch step := w.pointer.steps[w.depth-1]; {
	case string(name[:unescape(name, w.src[i+1:])]) != step:
		return w.skip(value, 0)
	case w.flags&found != 0:
		return w.fail(i, fmt.Errorf("the JSON pointer %q is ambiguous: an object has the key %q twice", w.pointer.text, step))
	}
	return w.enter(value)
}

// enter starts on the value that the first depth steps of the pointer lead to.
func (w *walker) enter(i int) int {
	c, arrived := w.src[i], w.depth == len(w.pointer.steps)
	if arrived {
		w.flags |= found
	}
	switch {
	case c == '[':
		w.arrays |= 1 << w.depth
	case arrived && (c == '{' || w.depth == 0):
		return w.record(i, w.depth == 0)
	case c != '{' && w.skip(i, 0) == failed:
		return failed
	case arrived:
		return w.fail(i, fmt.Errorf("the JSON pointer %q leads to %s, not to an array or an object", w.pointer.text, kindAt(c)))
	case c != '{':
		return w.missing(i, w.depth)
	}
	w.depth, w.flags, w.index = w.depth+1, w.flags&^started, 0
	return i + 1
}

func (w *walker) missing(i, step int) int {
	return w.fail(i, fmt.Errorf("the JSON pointer %q leads nowhere: there is no %q", w.pointer.text, w.pointer.steps[step]))
}
