package run

import (
	"cmp"
	"slices"
	"sync"

	"github.com/rowmill/rowmill/flow/internal/plan"
	"github.com/rowmill/rowmill/rows"
)

// peeks holds what the partitions of this process have brought to each [plan.Peek].
type peeks struct {
	mu  sync.Mutex
	all []*glimpse
}

// A glimpse is what one partition brought to one peek, in one attempt.
type glimpse struct {
	stage, generation, partition int
	room                         int
	first                        []rows.Rows
	total                        int64
}

// open starts a partition's glimpses, by station.
func (k *peeks) open(stations []station, generation, partition int) map[int]*glimpse {
	k.mu.Lock()
	defer k.mu.Unlock()
	own := map[int]*glimpse{}
	for i, s := range stations {
		if peek, ok := s.Transformer.(plan.Peek); ok {
			own[i] = &glimpse{stage: s.ID, generation: generation, partition: partition, room: peek.N}
			k.all = append(k.all, own[i])
		}
	}
	return own
}

func (p *pipeline) peek(pt *part) {
	for i, g := range p.glimpses {
		chunk := pt.passages[i].out
		n := pt.needed(chunk)
		if pt.failed { // up to the record at fault, which is the one to look at
			n = before(chunk, pt.cutoff+1)
		}
		g.total += int64(n)
		if n = min(n, g.room); n > 0 {
			if kept, err := rows.Concat(chunk.Slice(0, n)); err == nil {
				g.first, g.room = append(g.first, kept), g.room-n
			}
		}
	}
}

// show reports the last attempt to each peek that it reached.
func (k *peeks) show(stages []*plan.Stage, generation int) {
	slices.SortStableFunc(k.all, func(a, b *glimpse) int { return cmp.Compare(a.partition, b.partition) })
	for _, stage := range stages {
		var chunks []rows.Rows
		var total int64
		reached := false
		for _, g := range k.all {
			if g.stage == stage.ID && g.generation == generation {
				chunks, total, reached = append(chunks, g.first...), total+g.total, true
			}
		}
		if !reached {
			continue
		}
		first, err := rows.Concat(chunks...)
		if len(chunks) == 0 || err != nil {
			first = rows.Empty(stage.Schema)
		}
		peek := stage.Transformer.(plan.Peek)
		first = first.Slice(0, min(peek.N, first.Len())).Trim().Keep(stage.Wanted.Has)
		all := stage.Wanted.IsAll() || !stage.Schema.IsOpen() && first.Schema().Len() == stage.Schema.Len()
		peek.Show(stage.Site, first, total, all)
	}
}
