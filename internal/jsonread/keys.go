package jsonread

import (
	"github.com/rowmill/rowmill/rows"
)

// A key is a top-level name. It remembers what followed its value the last time, which is most
// often what follows it now. From the decoder's head, next leads through the last record's keys.
type key struct {
	lead     [rows.Slack]byte // the text from this key's value to the next one, or through the closing brace
	leadSize int              // 0 if there is no prediction
	next     *key             // nil after the last
	cells                     // nil until the chunk has the key

	name   string
	ends   nameEnds
	column int32 // in the chunk, or one of these
}

const (
	unplaced = -1 // no good record has had the key yet
	omitted  = -2
)

// A leadTable holds short leads of one chunk by how they start, whichever key they followed.
// It gives [advance] a second guess where keys come in varying order.
type leadTable [1 << leadBits]knownLead

type knownLead struct {
	text [32]byte // its first byte stands for a comma or an opening brace
	size int
	next *key // nil if the place is empty
}

const leadBits, leadHash = 7, 0x61C88647

// add takes what k has just learnt.
func (t *leadTable) add(k *key) {
	if first := k.lead[0]; k.next != nil && 0 < k.leadSize && k.leadSize <= 32 && (first == ',' || first == '{') {
		t[uint32(word(k.lead[:], 2))*leadHash>>(32-leadBits)] = knownLead{[32]byte(k.lead[:]), k.leadSize, k.next}
	}
}

// A keyTable holds the keys met so far. It outlives chunks, so that they need not allocate them.
type keyTable struct {
	byName map[string]*key
	recent [256][2]*key // by a hash that is cheaper than the map's
}

const maxKeptKeys = 4096

// nameEnds are the first and the last eight bytes of a name, which tell apart all of up to sixteen.
type nameEnds struct {
	first, last uint64
	size        int
}

func endsOf(name []byte) nameEnds {
	n := len(name)
	room, used := name[:max(n, 8)], ^(^uint64(0) << (8 * min(n, 8)))
	return nameEnds{word(room, 0) & used, word(room, len(room)-8) & used, n}
}

// find returns the key of a name, which needs a word of spare capacity.
func (t *keyTable) find(name []byte) *key {
	ends := endsOf(name)
	slot := &t.recent[(ends.first+ends.last*31)*0x9E3779B97F4A7C15>>56]
	for _, k := range slot {
		if k != nil && k.ends == ends && (len(name) <= 16 || k.name == string(name)) {
			return k
		}
	}
	k := t.byName[string(name)]
	if k == nil {
		if t.byName == nil {
			t.byName = map[string]*key{}
		}
		k = &key{name: string(name), ends: ends, column: unplaced}
		t.byName[k.name] = k
	}
	slot[0], slot[1] = k, slot[0]
	return k
}
