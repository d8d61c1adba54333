package profile

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"strconv"
	"sync/atomic"
	"unicode/utf8"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/flow/summary"
	"github.com/rowmill/rowmill/rows"
)

// distinct counts every value while there are at most size. From there on it keeps the lowest
// hashes, and estimates the number of all by how closely those lie.
type distinct struct {
	size    int
	counts  tallies
	labels  []label       // while all are counted
	ceiling atomic.Uint64 // no higher hash is among the lowest
}

func (d *distinct) start(size int) {
	d.size = size
	d.ceiling.Store(math.MaxUint64)
}

func (d *distinct) exact() bool { return len(d.counts.all) <= d.size }

func (d *distinct) add(v *variant) {
	labelled, ceiling := hasLabel(v.values.Type.Kind), d.ceiling.Load()
	if most := min(len(d.counts.all)+len(v.counts), 2*d.size+1); most > cap(d.counts.all) || 2*most >= len(d.counts.slots) {
		d.counts.rebuild(ceiling, most)
	}
	if d.exact() && labelled {
		d.labels = slices.Grow(d.labels, min(len(v.counts), d.size-len(d.labels)))
	}
	for t := range d.counts.fetched(v.counts) {
		switch {
		case t.hash > ceiling || !d.counts.add(t):
		case d.exact() && labelled:
			d.labels = append(d.labels, label{}.of(v, int(t.first)))
		case len(d.counts.all) > 2*d.size:
			ceiling = d.highest()
			d.counts.rebuild(ceiling, 0)
			d.labels = nil
			d.ceiling.Store(ceiling)
		}
	}
}

// highest returns the highest hash that matters, which has size lower ones.
func (d *distinct) highest() uint64 { return d.counts.nth(d.size, d.ceiling.Load()) }

func (d *distinct) estimate(values int64) summary.Estimate {
	if d.exact() {
		return summary.Estimate{Count: int64(len(d.counts.all))}
	}
	n := int64(math.Round(float64(d.size) / (float64(d.highest()) / math.MaxUint64)))
	return summary.Estimate{Count: min(max(n, int64(d.size)+1), values), Approximate: true}
}

func (d *distinct) mostCommon() []summary.Common { return rank(d.labels, d.counts.count) }

// mostCommonOf estimates from a sample, for the values that it holds often enough.
func mostCommonOf(sample *reservoir[label]) []summary.Common {
	const enough = 10
	counts := map[uint64]int64{}
	var frequent []label
	for _, l := range sample.items {
		if counts[l.hash]++; counts[l.hash] == enough {
			frequent = append(frequent, l)
		}
	}
	common := rank(frequent, func(hash uint64) int64 { return counts[hash] })
	for i, c := range common {
		common[i].Estimate = summary.Estimate{Count: sample.scale(c.Count), Approximate: sample.partial()}
	}
	return common
}

func rank(labels []label, count func(hash uint64) int64) (common []summary.Common) {
	const listed = 5
	slices.SortFunc(labels, func(a, b label) int {
		return cmp.Or(cmp.Compare(count(b.hash), count(a.hash)), bytes.Compare(a.text, b.text), cmp.Compare(a.hash, b.hash))
	})
	for _, l := range labels[:min(len(labels), listed)] {
		value := entry.String("", string(l.text)).Value
		if l.isBool {
			value = entry.Bool("", string(l.text) == "true").Value
		}
		common = append(common, summary.Common{Value: value, Cut: l.cut, Estimate: summary.Estimate{Count: count(l.hash)}})
	}
	return common
}

// A label stands for a value in little memory.
type label struct {
	hash        uint64
	text        []byte
	cut, isBool bool
}

func hasLabel(kind entry.Kind) bool { return kind == entry.KindString || kind == entry.KindBool }

// of returns the label of value i, in the memory of l.
func (l label) of(v *variant, i int) label {
	const longest = 100
	isBool := v.values.Type.Kind == entry.KindBool
	var text string
	if isBool {
		text = strconv.FormatBool(rows.Bitmap(v.values.Data).Get(i))
	} else {
		text = v.values.Text(i)
	}
	end := min(len(text), longest)
	for end < len(text) && !utf8.RuneStart(text[end]) {
		end--
	}
	return label{v.hashes[i], append(l.text[:0], text[:end]...), end < len(text), isBool}
}
