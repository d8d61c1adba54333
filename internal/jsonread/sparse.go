package jsonread

import "github.com/rowmill/rowmill/rows"

// Where keys are ever new, chunks take about a hundred times the memory of their text, so blocks are kept small.
const (
	sparseSize = 16 << 10 // of such a block
	glanceSize = 2 << 10  // of the text that is decoded to tell
)

// Frame returns whole records at the front of b, which may be none, and the state after them.
// It leaves faults for Decode to report.
func (b Block) Frame() (whole Block, next State) {
	if len(b.Text) < 4*sparseSize {
		return b.frame()
	}
	if !b.startsSparse() {
		body, state := b.front(len(b.Text) - sparseSize).frame()
		end := b
		end.Text, end.State = b.Text[len(body.Text):], state
		if !end.startsSparse() {
			end, next = end.frame()
			b.Text = b.Text[:len(body.Text)+len(end.Text)]
			return b, next
		}
	}
	if whole, next = b.front(sparseSize).frame(); len(whole.Text) > 0 {
		return whole, next
	}
	return b.frame()
}

func (b Block) front(size int) Block {
	b.Text, b.EOF = b.Text[:size], false
	return b
}

// startsSparse glances at the first records, and looks further if they have many keys among them.
func (b Block) startsSparse() bool {
	const manyKeys, someRows = 48, 4
	glance := b.trial(glanceSize)
	return len(glance.Omitted) > manyKeys && glance.Chunks[0].Len() > someRows && len(b.trial(sparseSize).Chunks) > 1
}

// trial decodes no column of the first records. A fault will come up again.
func (b Block) trial(size int) Result {
	whole, _ := b.front(size).frame()
	defer keepBehind(whole.Text)()
	result, _ := whole.Decode(rows.Only(), nil)
	return result
}

// keepBehind returns a function that puts back the byte behind text, which a scanner overwrites.
func keepBehind(text []byte) (restore func()) {
	behind := &text[:len(text)+1][len(text)]
	was := *behind
	return func() { *behind = was }
}
