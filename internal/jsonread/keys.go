package jsonread

import (
	"errors"
	"slices"

	"github.com/rowmill/rowmill/rows"
)

var errDuplicate = errors.New("the record has this key twice")

// A key is a top-level name. It remembers what followed its value the last time, which is most
// often what follows it now. From the decoder's head, next leads through the last record's keys.
type key struct {
	lead     [rows.Slack]byte // the text from this key's value to the next one, or through the closing brace
	leadSize int              // 0 if there is no prediction
	next     *key             // nil after the last
	cells                     // nil until the chunk has the key

	name   string
	column int32 // in the chunk, or one of these
}

const (
	unplaced = -1 // no good record has had the key yet
	omitted  = -2
)

// A keyTable holds the keys met so far. It outlives chunks, so that they need not allocate them.
type keyTable struct {
	byName map[string]*key
	recent [256]*key // by a hash that is cheaper than the map's
}

const maxKeptKeys = 4096

// find returns the key of a name, which needs a word of spare capacity.
func (t *keyTable) find(name []byte) *key {
	n := len(name)
	start := word(name[:8], 0) << (64 - 8*min(n, 8))
	if n > 8 {
		start += word(name, n-8) * 31
	}
	slot := &t.recent[(start^start>>32)*0x9E3779B97F4A7C15>>56]
	if k := *slot; k != nil && k.name == string(name) {
		return k
	}
	k := t.byName[string(name)]
	if k == nil {
		if t.byName == nil {
			t.byName = map[string]*key{}
		}
		k = &key{name: string(name), column: unplaced}
		t.byName[k.name] = k
	}
	*slot = k
	return k
}

// object scans the object at i into the chunk's next row.
func (d *decoder) object(i int) int {
	row := d.rows
	k, i := d.advance(&d.head, i)
	for k != nil {
		var ended bool
		if k, i, ended = simpleMembers(k, &d.src[0], i, row); k == nil {
			break
		}
		if ended {
			k, i = d.learn(k, i)
			continue
		}
		start := d.space(i)
		if i = d.value(&k.cells, row, start); i == failed {
			d.fault.key, d.fault.value = k, start
			break
		}
		if d.flaw.err != nil && d.flaw.at >= start {
			d.flaw.key, d.flaw.value = k, start
		}
		k, i = d.advance(k, i)
	}
	return i
}

// advance goes from the end of k's value to the start of the next one, and returns its key.
// After the last, or on a fault, the key is nil.
func (d *decoder) advance(k *key, i int) (*key, int) {
	if n := k.leadSize; n > 0 && string(d.src[i:i+n]) == string(k.lead[:n]) && (k.next == nil || k.next.tags[d.rows] == tagAbsent) {
		return k.next, i + n
	}
	return d.learn(k, i)
}

// learn is like advance, where the prediction has failed.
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
		return nil, d.fail(i, errFull)
	case k.tags[d.rows] != tagAbsent:
		d.refuse(problem{err: errDuplicate, at: i, key: k, value: value})
	}
	return k, value
}
