package groupby

import (
	"strconv"

	"github.com/rowmill/rowmill/internal/barrier"
	"github.com/rowmill/rowmill/internal/hashtable"
	"github.com/rowmill/rowmill/rows"
)

// A batch is rows, or partial groups, that are ready for a table.
type batch struct {
	kept    rows.Rows
	keys    rows.Column
	hashes  []uint64      // nil until the keys are encoded
	inputs  []rows.Column // for each aggregate, values or states
	partial bool
	guess   *guess // or nil
	// The ordinal of row i is base + ordinals[i], or base + i if there are none.
	base     int64
	ordinals []int64
}

// A guess is the part of a batch's numbering that was done before its turn.
type guess struct {
	epoch int // of the table
	ids   []int32
	open  []int32 // the positions that have no id yet
	rest  batch   // the keys and hashes of those
}

func stateColumn(k int) string { return barrier.Hidden + "state" + strconv.Itoa(k) }

// encode gives the batch its keys, unless it has them.
func (b *batch) encode(a *rows.Arena, g *grouping) {
	if b.hashes == nil {
		b.keys = g.encode(a, b.kept)
		b.hashes = hashtable.Hashes(a, &b.keys)
	}
}

// evaluate computes the aggregates' values, and leaves out the rows for which one fails.
func (g *grouping) evaluate(a *rows.Arena, chunk rows.Rows, fail rows.Fail) (rows.Rows, []rows.Column) {
	failed, values := rows.NewFailures(chunk, fail), make([]rows.Column, len(g.aggregates))
	for k := range values {
		values[k] = g.aggregates[k].Values(chunk, failed.Fail)
	}
	kept := failed.Without(g.kept(a, chunk))
	for k := 0; k < len(values) && kept.Len() < chunk.Len(); k++ {
		values[k] = *failed.Without(rows.New(a, chunk.Len(), []string{""}, values[k:k+1])).Column(0)
	}
	return kept, values
}

// prepare makes a batch of rows. Where they have few keys, it makes partial groups of them.
func (g *grouping) prepare(a *rows.Arena, kept rows.Rows, values []rows.Column) batch {
	if g.wholeRow || g.holds() || kept.Len() == 0 {
		return batch{kept: kept, inputs: values}
	}
	ids, count := hashtable.Few(a, kept.Len(), g.fields, g.keyColumns(kept))
	if count == 0 {
		return batch{kept: kept, inputs: values}
	}
	for k := range values {
		states := g.aggregates[k].New()
		states.Grow(count)
		states.Add(a, ids, &values[k])
		values[k] = states.States(0, count)
	}
	firsts := hashtable.Firsts(a, ids, count)
	return batch{kept: kept.Take(firsts), inputs: values, partial: true, ordinals: new(batch).ordinalsAt(a, firsts)}
}

// fromPartials makes a batch of what [table.partials] gave.
func (g *grouping) fromPartials(a *rows.Arena, chunk rows.Rows) batch {
	states := make([]rows.Column, len(g.aggregates))
	for k := range states {
		states[k] = chunk.ColumnOrNull(stateColumn(k))
	}
	b := batch{kept: barrier.Visible(chunk.In(a)), inputs: states, partial: true, ordinals: ordinalsOf(chunk)}
	b.encode(a, g)
	return b
}

func ordinalsOf(chunk rows.Rows) []int64 {
	return rows.Values[int64](new(chunk.ColumnOrNull(ordinalColumn)))
}

func (b *batch) ordinalsAt(a *rows.Arena, at []int32) []int64 {
	ordinals := rows.Alloc[int64](a, len(at))
	for i, row := range at {
		if ordinals[i] = b.base + int64(row); b.ordinals != nil {
			ordinals[i] = b.base + b.ordinals[row]
		}
	}
	return ordinals
}

// take copies some rows.
func (b *batch) take(a *rows.Arena, at []int32) batch {
	out := batch{
		kept: b.kept.In(a).Take(at), keys: b.keys.Take(a, at), hashes: rows.Gather(a, b.hashes, at),
		inputs: make([]rows.Column, len(b.inputs)), partial: b.partial, ordinals: b.ordinalsAt(a, at),
	}
	for k := range b.inputs {
		out.inputs[k] = b.inputs[k].Take(a, at)
	}
	return out
}

// hashBits are some bits of a key's hash, counted from the top.
type hashBits struct{ skip, take int }

// deal returns the positions of the hashes that have each value of the bits.
func (h hashBits) deal(a *rows.Arena, hashes []uint64) [][]int32 {
	hands, of := make([][]int32, 1<<h.take), rows.Alloc[uint8](a, len(hashes))
	var next [256]int32
	for i, hash := range hashes {
		of[i] = uint8(hash << (h.skip & 63) >> ((64 - h.take) & 63))
		next[of[i]]++
	}
	at, start := rows.Alloc[int32](a, len(hashes)), int32(0)
	for k := range hands {
		hands[k] = at[start : start+next[k]]
		next[k], start = start, start+next[k]
	}
	for i, k := range of {
		at[next[k]] = int32(i)
		next[k]++
	}
	return hands
}
