package profile

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/flow/summary"
)

// distinct counts every value while there are at most size. From there on it keeps the lowest
// hashes, and estimates the number of all by how closely those lie.
type distinct struct {
	size    int
	counts  map[uint64]int64
	labels  []label       // while all are counted
	ceiling atomic.Uint64 // no higher hash is among the lowest
}

func (d *distinct) start(size int) {
	d.size, d.counts = size, map[uint64]int64{}
	d.ceiling.Store(math.MaxUint64)
}

func (d *distinct) exact() bool { return len(d.counts) <= d.size }

func (d *distinct) add(v *variant) {
	labelled, ceiling := hasLabel(v.values.Type.Kind), d.ceiling.Load()
	for _, t := range v.counts {
		if t.hash > ceiling {
			continue
		}
		before := len(d.counts)
		if d.counts[t.hash] += int64(t.count); len(d.counts) == before {
			continue
		}
		switch {
		case d.exact() && labelled:
			d.labels = append(d.labels, newLabel(v, int(t.first)))
		case len(d.counts) > 2*d.size:
			ceiling = d.trim()
		}
	}
}

// trim keeps one hash more than size, and returns the highest.
func (d *distinct) trim() uint64 {
	ceiling := slices.Sorted(maps.Keys(d.counts))[d.size]
	maps.DeleteFunc(d.counts, func(hash uint64, _ int64) bool { return hash > ceiling })
	d.labels = nil
	d.ceiling.Store(ceiling)
	return ceiling
}

func (d *distinct) estimate(values int64) summary.Estimate {
	if d.exact() {
		return summary.Estimate{Count: int64(len(d.counts))}
	}
	n := int64(math.Round(float64(d.size) / (float64(d.trim()) / math.MaxUint64)))
	return summary.Estimate{Count: min(max(n, int64(d.size)+1), values), Approximate: true}
}

func (d *distinct) mostCommon() []summary.Common { return rank(d.labels, d.counts) }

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
	common := rank(frequent, counts)
	for i, c := range common {
		common[i].Estimate = summary.Estimate{Count: sample.scale(c.Count), Approximate: sample.partial()}
	}
	return common
}

func rank(labels []label, counts map[uint64]int64) (common []summary.Common) {
	const listed = 5
	slices.SortFunc(labels, func(a, b label) int {
		return cmp.Or(cmp.Compare(counts[b.hash], counts[a.hash]), strings.Compare(a.text, b.text), cmp.Compare(a.hash, b.hash))
	})
	for _, l := range labels[:min(len(labels), listed)] {
		value := entry.String("", l.text).Value
		if l.isBool {
			value = entry.Bool("", l.text == "true").Value
		}
		common = append(common, summary.Common{Value: value, Cut: l.cut, Estimate: summary.Estimate{Count: counts[l.hash]}})
	}
	return common
}

// A label stands for a value in little memory.
type label struct {
	hash        uint64
	text        string
	cut, isBool bool
}

func hasLabel(kind entry.Kind) bool { return kind == entry.KindString || kind == entry.KindBool }

func newLabel(v *variant, i int) label {
	const longest = 100
	text := v.values.Value(i).String()
	end := min(len(text), longest)
	for end < len(text) && !utf8.RuneStart(text[end]) {
		end--
	}
	return label{v.hashes[i], strings.Clone(text[:end]), end < len(text), v.values.Type.Kind == entry.KindBool}
}
