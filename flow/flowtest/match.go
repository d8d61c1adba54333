package flowtest

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/rows"
)

// A record is a row whose keys have no order.
type record map[string]cell

type cell struct{ value entry.Value }

func (c cell) String() string { return fmt.Sprintf("%v(%v)", c.value.Kind(), c.value) }

func recordOf(row rows.Row) record {
	out := record{}
	for _, e := range row.Entries() {
		out[e.Name] = cell{e.Value}
	}
	return out
}

func recordsOf(chunk rows.Rows) (list []record) {
	for row := range chunk.All() {
		list = append(list, recordOf(row))
	}
	return list
}

func (s settings) same(a, b record) bool { return maps.EqualFunc(a, b, s.sameCell) }

func (s settings) sameCell(a, b cell) bool { return s.sameValue(a.value, b.value) }

func (s settings) sameValue(v, w entry.Value) bool {
	switch kind := v.Kind(); {
	case kind != w.Kind():
		return false
	case kind.IsNested():
		return slices.Equal(v.Names(), w.Names()) && slices.EqualFunc(v.Items(), w.Items(), s.sameValue)
	case kind.IsFloat() && math.Abs(v.Float()-w.Float()) <= s.margin:
		return true
	}
	return v.Equal(w)
}

// A pair holds the places of a wanted row and of a row that came, either of which may be none.
type pair struct {
	want, got int
	same      bool
}

const none = -1

// zip pairs rows that have no equal, in order.
func zip(want, got []int) []pair {
	pairs := make([]pair, max(len(want), len(got)))
	for i := range pairs {
		if pairs[i] = (pair{want: none, got: none}); i < len(want) {
			pairs[i].want = want[i]
		}
		if i < len(got) {
			pairs[i].got = got[i]
		}
	}
	return pairs
}

// lookAhead is how many rows align passes over in search of two that are equal.
const lookAhead = 100

// align pairs rows in order, so that one which is missing or extra does not upset those after it.
func (s settings) align(want, got []record) (pairs []pair) {
	for i, k := 0, 0; i < len(want) || k < len(got); {
		lost, extra, found := s.nextEqual(want[i:], got[k:])
		pairs = append(pairs, zip(span(i, lost), span(k, extra))...)
		if i, k = i+lost, k+extra; found {
			pairs = append(pairs, pair{i, k, true})
			i, k = i+1, k+1
		}
	}
	return pairs
}

// nextEqual returns the places of the nearest equal rows, or how far it has looked.
func (s settings) nextEqual(want, got []record) (i, k int, found bool) {
	for distance := range lookAhead {
		for i := range min(distance+1, len(want)) {
			if k := distance - i; k < len(got) && s.same(want[i], got[k]) {
				return i, k, true
			}
		}
	}
	return min(lookAhead, len(want)), min(lookAhead, len(got)), false
}

func span(from, n int) []int {
	places := make([]int, n)
	for i := range places {
		places[i] = from + i
	}
	return places
}

// unmatched gives as many rows as it can an equal on the other side, and pairs the rest.
func (s settings) unmatched(want, got []record) []pair {
	m := matcher{settings: s, want: want, got: got, alike: map[string][]int{}, free: map[string][]int{}, owner: map[int]int{}}
	for k, r := range got {
		key := s.key(r)
		m.alike[key], m.free[key] = append(m.alike[key], k), append(m.free[key], k)
	}
	lost := slices.DeleteFunc(span(0, len(want)), func(i int) bool { return m.match(i, s.key(want[i]), map[int]bool{}) })
	extra := slices.Concat(slices.Collect(maps.Values(m.free))...)
	slices.Sort(extra)
	return zip(lost, extra)
}

// key is the same for equal records, and for few others.
func (s settings) key(r record) string {
	var key []byte
	for _, name := range slices.Sorted(maps.Keys(r)) {
		switch v := r[name].value; {
		case v.Kind().IsTimestamp():
			key = fmt.Append(key, v.Time().UnixNano())
		case v.Kind().IsNested(), v.Kind().IsFloat() && (s.margin > 0 || v.Float() == 0):
		default:
			key = append(key, v.String()...)
		}
	}
	return string(key)
}

type matcher struct {
	settings
	want, got   []record
	alike, free map[string][]int // the rows that came, by key: all, and those without an owner
	owner       map[int]int      // the wanted row that a row is matched to
}

// match finds an equal for a wanted row. Within a margin a row can equal two that differ,
// so it may take one from its owner, if that can find another.
func (m matcher) match(i int, key string, tried map[int]bool) bool {
	fits := func(k int) bool { return m.same(m.want[i], m.got[k]) }
	free := m.free[key]
	if at := slices.IndexFunc(free, fits); at >= 0 {
		m.owner[free[at]] = i
		m.free[key] = slices.Delete(free, at, at+1)
		return true
	}
	for _, k := range m.alike[key] {
		if m.margin > 0 && !tried[k] && fits(k) {
			if tried[k] = true; m.match(m.owner[k], key, tried) {
				m.owner[k] = i
				return true
			}
		}
	}
	return false
}
