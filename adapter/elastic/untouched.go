package elastic

import (
	"bytes"

	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/internal/filescan"
	"github.com/rowmill/rowmill/internal/format"
	"github.com/rowmill/rowmill/rows"
)

// oneLine returns the hit's _source with spaces for the line breaks between its tokens, which a bulk request cannot carry.
func (h *hit) oneLine() []byte {
	if bytes.IndexByte(h.source, '\n') < 0 {
		return h.source
	}
	return bytes.ReplaceAll(h.source, []byte("\n"), []byte(" "))
}

// restoreUntouched gives its own bytes back to each document of a search that still has the values
// it was read with. It judges by the result, so it needs no promise from the operators on the way.
func restoreUntouched(writes []write, chunk rows.Rows, scratch *rows.Arena) {
	origin, ok := chunk.Origin().(*page)
	if !ok {
		return
	}
	var differing []int
	var sources [][]byte
	for i := range writes {
		if hit := &origin.hits[chunk.Record(i)]; hit.source != nil && !bytes.Equal(hit.source, writes[i].document) {
			differing, sources = append(differing, i), append(sources, hit.oneLine())
		}
	}
	if differing == nil {
		return
	}
	for _, asRead := range filescan.Documents(sources, rows.ColumnSet{}, origin, extractor.Memory{Chunks: scratch, Scratch: scratch}).Chunks {
		documents := format.Documents(scratch, asRead, func(int, error) bool { return true })
		for i := range asRead.Len() {
			n := asRead.Record(i)
			if w := &writes[differing[n]]; bytes.Equal(documents.Bytes(i), w.document) {
				w.document = sources[n]
			}
		}
	}
}
