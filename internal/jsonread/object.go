package jsonread

import (
	"errors"
	"slices"
)

var errDuplicate = errors.New("the record has this key twice")

// A cursor is a place in a record: at the start of key's value, or at its end.
// With no key, it is past the record.
type cursor struct {
	key   *key
	at    int
	ended bool
	row   int
	start int // of the record

	// Up to lastRow, a record that goes as predicted and is followed by the same text as this gap
	// is complete, and the cursor may go on into the next one.
	lastRow int
	gap     int
	gapSize int
	head    *key

	// With leads, a prediction that fails may be replaced, which is noted in reshaped.
	leads    *leadTable
	reshaped bool
}

const maxGap = 32

// advancePortable follows the prediction from the end of a value, if it holds.
func advancePortable(c *cursor, src []byte) {
	k := c.key
	if n := k.leadSize; c.ended && n > 0 && string(src[c.at:c.at+n]) == string(k.lead[:n]) &&
		(k.next == nil || k.next.tags[c.row] == tagAbsent) {
		c.key, c.at, c.ended = k.next, c.at+n, false
	}
}

// object scans the object at d.start into the chunk's next row. If the record is just like the
// one before, it may keep that row and more, and move d.start on.
func (d *decoder) object() int {
	c := cursor{key: &d.head, at: d.start, ended: true, row: d.rows, start: d.start, head: &d.head, leads: &d.leads}
	if d.utf8 && !d.reshaped && d.followsSibling() {
		c.lastRow, c.gap, c.gapSize = d.capacity-1, d.lastEnd, d.start+1-d.lastEnd
	}
	advance(&c, d.src)
	d.keep(c.row - d.rows)
	d.start, c.lastRow = c.start, 0
	for c.key != nil {
		if c.ended {
			c.key, c.at = d.learn(c.key, c.at)
		} else if c.at = d.member(c.key, d.space(c.at)); c.at == failed {
			break
		}
		if c.ended = !c.ended; c.key != nil {
			advance(&c, d.src)
		}
	}
	d.reshaped = d.reshaped || c.reshaped
	return c.at
}

// followsSibling reports whether only a little white space, and perhaps a comma, comes between
// the last good record and this one.
func (d *decoder) followsSibling() bool {
	if d.lastEnd == 0 || d.start-d.lastEnd >= maxGap {
		return false
	}
	for _, c := range d.src[d.lastEnd:d.start] {
		if c != ',' && (c > ' ' || c == 0) {
			return false
		}
	}
	return true
}

func (d *decoder) member(k *key, start int) int {
	end := d.value(&k.cells, d.rows, start)
	if end == failed {
		d.fault.key, d.fault.value = k, start
	} else if d.flaw.err != nil && d.flaw.at >= start {
		d.flaw.key, d.flaw.value = k, start
	}
	return end
}

// learn goes from the end of k's value to the start of the next one, returns that one's key, and
// predicts the same for the next time. After the last value, or on a fault, the key is nil.
func (d *decoder) learn(k *key, i int) (*key, int) {
	next, end := d.nextKey(k, i)
	if end == failed {
		return nil, failed
	}
	if next != k.next {
		k.next, d.reshaped = next, true
	}
	k.lead, k.leadSize = [len(k.lead)]byte(d.src[i:]), end-i
	if k.leadSize > len(k.lead) || d.flaw.err != nil {
		k.leadSize = 0
	}
	d.leads.add(k)
	return next, end
}

func (d *decoder) nextKey(after *key, i int) (*key, int) {
	if after == &d.head {
		if i = d.space(i + 1); d.src[i] == '}' {
			return nil, i + 1
		}
	} else {
		switch i = d.space(i); d.src[i] {
		case '}':
			return nil, i + 1
		case ',':
			i = d.space(i + 1)
		default:
			d.expected(i, "',' or '}'")
			d.fault.key = after
			return nil, failed
		}
	}
	quote, value, escaped := d.name(i)
	if value == failed {
		return nil, failed
	}
	name := d.src[i+1 : quote]
	if escaped {
		d.buffer = slices.Grow(d.buffer[:0], len(name)+8)[:len(name)+8]
		name = d.buffer[:unescape(d.buffer, d.src[i+1:])]
	}
	k := d.keys.find(name)
	switch {
	case k.tags == nil && !d.admit(k):
		if d.rows == 0 {
			return nil, d.fail(i, errTooWide)
		}
		return nil, d.fail(i, errFull)
	case k.tags[d.rows] != tagAbsent:
		d.refuse(problem{err: errDuplicate, at: i, key: k, value: value})
	}
	return k, value
}
