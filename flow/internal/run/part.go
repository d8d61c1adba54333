package run

import (
	"sort"
	"sync"

	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

// work is one piece of the source on its way through the stations. It is the loop's chunk.
type work struct {
	memory  extractor.Memory
	arenas  *[2]rows.Arena
	piece   extractor.Piece
	decoded bool
	omitted []string
	parts   []*part

	records  int
	from, to float64 // the shares of the input that lie before the piece and its successor
}

var arenaPool = sync.Pool{New: func() any { return new([2]rows.Arena) }}

// A part is a run of a piece's records, with all that is to happen when it commits.
// Nothing shows or is counted before that, so work that ran ahead of a limit or a failure is just dropped.
type part struct {
	rows     rows.Rows // as the latest station left them
	passages []passage // by station
	rejects  []reject
	cut      bool // the stream stops at cutoff, in this part or a later one
	ending
}

// A passage is what one station did with a part.
type passage struct {
	in, out rows.Rows
	commit  loader.Commit
}

// An ending says what follows a part. If a station splits the part, it goes with the last fragment.
type ending struct {
	taken   int   // the piece's records that are committed with this part, or 0 in the midst of one
	err     error // that fails the run after the part's rows
	stopped bool  // no record from cutoff on is needed
	failed  bool  // err is that of the record at cutoff
	cutoff  int
}

func (e ending) final() bool { return e.err != nil || e.stopped }

type reject struct {
	station int
	record  int
	err     *rows.ValueError
}

// before returns how many of a chunk's rows come from records before the given one.
func before(chunk rows.Rows, record int) int {
	return sort.Search(chunk.Len(), func(i int) bool { return chunk.Record(i) >= record })
}

// rejoin takes up the rows that came to the station where a branch began.
// If the branch split a part, the first fragment has them all.
func (p *part) rejoin(fork int) {
	if p.rows = p.passages[fork].in; p.failed {
		p.rows = p.rows.Slice(0, before(p.rows, p.cutoff))
	}
}

// spreadCutoff tells every part where the stream stops, if it does in this piece: the first
// fragment of a split part has the counts and rejects of all its records.
func (w *work) spreadCutoff() {
	if n := len(w.parts); n > 0 && w.parts[n-1].stopped {
		for _, pt := range w.parts {
			pt.cut, pt.cutoff = true, w.parts[n-1].cutoff
		}
	}
}

// needed returns how many of a chunk's rows count.
func (p *part) needed(chunk rows.Rows) int {
	if p.cut {
		return before(chunk, p.cutoff)
	}
	return chunk.Len()
}

// divide makes parts of a decoded piece's records from the given one on: one for each chunk,
// and no longer than the run's chunk size. fault is what ended the decoding, if anything.
func (p *pipeline) divide(w *work, d extractor.Decoded, from int, fault error) {
	head, total := p.stations[0], d.Len()
	chunks, failures := d.Chunks, d.Failures
	w.omitted, w.records = d.Omitted, total
	for next := from; next < total; {
		for len(chunks) > 0 && before(chunks[0], next) == chunks[0].Len() {
			chunks = chunks[1:]
		}
		pt := p.newPart()
		if pt.taken = total; len(chunks) > 1 {
			pt.taken = chunks[0].Record(chunks[0].Len()-1) + 1
		}
		if p.ChunkSize > 0 {
			pt.taken = min(pt.taken, next+p.ChunkSize-(next-from)%p.ChunkSize)
		}
		for ; len(failures) > 0 && failures[0].Record < pt.taken; failures = failures[1:] {
			if f := failures[0]; f.Record < next {
				continue
			} else if p.skippable(f.Err) {
				pt.rejects = append(pt.rejects, reject{0, f.Record, f.Err})
			} else {
				pt.taken, pt.err = f.Record, head.Blame(f.Err)
			}
		}
		if len(chunks) > 0 {
			pt.rows = chunks[0].Slice(before(chunks[0], next), before(chunks[0], pt.taken))
			pt.passages[0].out = pt.rows
		}
		if w.parts, next = append(w.parts, pt), pt.taken; pt.err != nil {
			return
		}
	}
	if fault != nil {
		pt := p.newPart()
		pt.err = head.Blame(fault)
		w.parts = append(w.parts, pt)
	}
}

func (p *pipeline) newPart() *part { return &part{passages: make([]passage, len(p.stations))} }
