// Package csvread turns CSV text into typed columns.
//
// [Detect] finds the layout of a file from its start. [Dialect.Frame] then takes whole records off
// the front of each block of text, which is the only work that must be done in order. A [Table]
// gathers the evidence for its columns' types from such blocks, and decodes them.
package csvread

import (
	"bytes"
	"errors"
	"math/bits"

	"github.com/rowmill/rowmill/internal/classify"
	"github.com/rowmill/rowmill/rows"
)

// A Dialect says how text divides into records and fields. A line ends with LF, CRLF or CR.
type Dialect struct {
	Separator byte `json:"separator"`
	NoQuotes  bool `json:"noQuotes,omitempty"`
	// Padded means that the spaces around a field are not part of it.
	Padded bool `json:"padded,omitempty"`
	// QuotedNulls means that "" is null.
	QuotedNulls bool `json:"quotedNulls,omitempty"`
}

const quote = '"'

// ErrOpenQuote is the cause where a quoted field has no end.
var ErrOpenQuote = errors.New("a quote opens here and is never closed; if quotes are plain text in this file, use NoQuotes")

// A Block is the whole records at the front of some text.
type Block struct {
	// Start is where the text lies in its file. The caller sets it.
	Start Start
	// Size is the bytes that the records take, and Lines the line ends among them.
	Size  int
	Lines int64
	// OpenQuote, if the text ends inside quotes, is the line on which they open, from 1; else 0.
	// It is set only if Size is 0.
	OpenQuote int64

	dialect    Dialect
	text       []byte   // ends with a line end
	delimiters []uint64 // the last byte of each separator and line end outside quotes
	fields     int      // the bits set in delimiters
	ends, crlf int      // the line ends outside quotes, and how many of those are CRLF
	strays     []int32  // where text follows a closing quote
	ascii      bool
	unended    bool // the file ends with the last record, and no line end
}

// A Start is where a record begins.
type Start struct {
	Source string
	Offset int64
	Line   int64 // from 1
	Before int   // the [Block.LastWidth] of the text before it, or 0
}

// Frame finds the records in text, which starts at one and has [rows.Slack] spare bytes behind it.
// The block refers to text and to memory in scratch.
func (d Dialect) Frame(scratch *rows.Arena, text []byte, eof bool) *Block {
	size := len(text)
	switch {
	case size == 0:
	case eof && !isLineEnd(text[size-1]):
		text = append(text, '\n')
	case !eof && text[size-1] == '\r': // an LF may follow
		text = text[:size-1]
	}
	b := &Block{dialect: d, text: text, delimiters: rows.Alloc[uint64](scratch, classify.Words(len(text))), ascii: true}
	quoted := b.scan()
	lastField := b.dropUnfinished()
	b.unended = len(b.text) > size
	b.Size = min(len(b.text), size)
	if b.Size > 0 {
		b.Lines -= CountLines(text[len(b.text):])
	} else if b.Lines = 0; quoted {
		b.OpenQuote = 1 + CountLines(text[:lastField])
	}
	return b
}

// scan finds the delimiters of the whole text, and reports whether that ends inside quotes.
func (b *Block) scan() bool {
	const batchWords = 128
	var batch [batchWords][4]uint64
	var state scanState
	state.afterDelimiter = 1
	set := [4]byte{quote, b.dialect.Separator, '\n', '\r'}
	for first := 0; first < len(b.delimiters); first += batchWords {
		masks := batch[:min(batchWords, len(b.delimiters)-first)]
		text := b.text[first*classify.Width : min((first+batchWords)*classify.Width, len(b.text))]
		b.ascii = classify.Match(masks, text, set) && b.ascii
		b.scanWords(&state, masks, first)
	}
	return state.inside != 0
}

// scanState is what one word of text hands to the next.
type scanState struct {
	inside                       uint64 // all ones within quotes
	afterDelimiter, afterClosing uint64 // 1 if the last byte was such
}

func (b *Block) scanWords(s *scanState, masks [][4]uint64, first int) {
	out, allQuotes := b.delimiters[first:][:len(masks)], ^uint64(0)
	if b.dialect.NoQuotes {
		allQuotes = 0
	}
	for i := range masks {
		quotes, separators, lf, cr := masks[i][0]&allQuotes, masks[i][1], masks[i][2], masks[i][3]
		base := (first + i) * classify.Width
		delimiters := separators | lf | cr
		inside := classify.PrefixXor(quotes) ^ s.inside
		afterClosing := (quotes&^inside)<<1 | s.afterClosing
		if quotes&inside&^(delimiters<<1|s.afterDelimiter|afterClosing)|afterClosing&^(delimiters|quotes) != 0 {
			quotes = b.sortOutQuotes(s, base, quotes, delimiters)
			inside = classify.PrefixXor(quotes) ^ s.inside
		}
		*s = scanState{uint64(int64(inside) >> 63), delimiters >> 63, quotes &^ inside >> 63}
		if cr != 0 {
			beforeLF := lf >> 1
			if next := base + classify.Width; next < len(b.text) && b.text[next] == '\n' {
				beforeLF |= 1 << 63
			}
			b.crlf += bits.OnesCount64(cr & beforeLF &^ inside)
			lf |= cr &^ beforeLF
		}
		out[i] = (separators | lf) &^ inside
		b.fields += bits.OnesCount64(out[i])
		b.ends += bits.OnesCount64(lf &^ inside)
		b.Lines += int64(bits.OnesCount64(lf))
	}
}

// sortOutQuotes returns those of a word's quotes that open or close; the others are plain text.
// It notes where text follows one that closes.
func (b *Block) sortOutQuotes(s *scanState, base int, quotes, delimiters uint64) (active uint64) {
	inside, afterClosing := s.inside != 0, s.afterClosing
	for ; quotes != 0; quotes &= quotes - 1 {
		bit := quotes & -quotes
		if inside {
			afterClosing |= bit << 1
		} else if afterClosing&bit == 0 && !b.startsField(base+bits.TrailingZeros64(bit)) {
			continue
		}
		active, inside = active|bit, !inside
	}
	for strays := afterClosing &^ (delimiters | active); strays != 0; strays &= strays - 1 {
		b.strays = append(b.strays, int32(base+bits.TrailingZeros64(strays)))
	}
	return active
}

func (b *Block) startsField(at int) bool {
	for b.dialect.Padded && at > 0 && b.text[at-1] == ' ' {
		at--
	}
	return at == 0 || b.text[at-1] == b.dialect.Separator || isLineEnd(b.text[at-1])
}

// dropUnfinished cuts the block after its last record, and returns where the text's last field starts.
func (b *Block) dropUnfinished() (lastField int) {
	size := 0
	for w := len(b.delimiters) - 1; w >= 0 && size == 0; w-- {
		for b.delimiters[w] != 0 && size == 0 {
			bit := bits.Len64(b.delimiters[w]) - 1
			next := w*classify.Width + bit + 1
			if lastField = max(lastField, next); b.text[next-1] != b.dialect.Separator {
				size = next
			} else {
				b.delimiters[w] &^= 1 << bit
				b.fields--
			}
		}
	}
	for len(b.strays) > 0 && int(b.strays[len(b.strays)-1]) >= size {
		b.strays = b.strays[:len(b.strays)-1]
	}
	b.text = b.text[:size]
	return lastField
}

func isLineEnd(c byte) bool { return c == '\n' || c == '\r' }

// CountLines counts the line ends in text: LF, CRLF and CR.
func CountLines(text []byte) int64 {
	lines := bytes.Count(text, []byte("\n"))
	if returns := bytes.Count(text, []byte("\r")); returns > 0 {
		lines += returns - bytes.Count(text, []byte("\r\n"))
	}
	return int64(lines)
}
