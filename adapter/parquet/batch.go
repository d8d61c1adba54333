package parquet

import "slices"

// A batch is the chunks that are encoded together. It is small enough to stay in the cache, and
// several make a row group, so that a whole group is in memory only once it is compressed.
type batch struct {
	buffers            [][]*buffer // by variant and leaf
	rows, size, leaves int

	first  bool    // of its row group
	growth float64 // how many times its rows so far the group is expected to have

	numbered chan struct{} // gets a token as it is done with each leaf's dictionary, and is then closed
	done     chan struct{} // closed once it is part of its row group, or err is set
	err      error
}

func (b *batch) cover(nodes []*node) {
	for _, n := range nodes[len(b.buffers):] {
		b.buffers, b.leaves = append(b.buffers, newBuffers(n)), b.leaves+len(n.leaves)
	}
}

func newBuffers(n *node) []*buffer {
	buffers := make([]*buffer, len(n.leaves))
	for k, l := range n.leaves {
		buffers[k] = &buffer{leaf: l}
	}
	return buffers
}

// add appends one variant of a chunk of n rows.
func (b *batch) add(nodes []*node, variant int, stripes []stripe, n int) {
	b.cover(nodes)
	for k, own := range b.buffers[variant] {
		own.addNullsUpTo(b.rows)
		own.add(&stripes[k], n)
	}
}

// end follows the variants of a chunk.
func (b *batch) end(nodes []*node, n, size int) {
	b.cover(nodes)
	b.rows, b.size = b.rows+n, b.size+size
}

// bytes counts a level for each row and leaf, beside the values.
func (b *batch) bytes() int { return b.size + b.rows*b.leaves }

// number follows the batch before it from leaf to leaf, since they share dictionaries.
func (b *batch) number(e *encoder, dictionaries []*dictionary, before *batch) (numbers []numbering) {
	defer close(b.numbered)
	for k, own := range slices.Concat(b.buffers...) {
		if before != nil {
			<-before.numbered
		}
		if b.first {
			dictionaries[k].startGroup()
		}
		numbers = append(numbers, dictionaries[k].number(&e.arena, &e.scratch, own, b.growth))
		b.numbered <- struct{}{}
	}
	return numbers
}

// encode numbers all leaves first, so that the next batch seldom has to wait.
func (b *batch) encode(e *encoder, dictionaries []*dictionary, before *batch) error {
	numbers := b.number(e, dictionaries, before)
	for k, own := range slices.Concat(b.buffers...) {
		if err := e.encode(own, b.rows, numbers[k]); err != nil {
			return err
		}
	}
	return nil
}
