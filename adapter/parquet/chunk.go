package parquet

import (
	"errors"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// A stretch is some of a leaf's rows, encoded.
type stretch struct {
	pages        []byte
	plainSize    int64 // of the pages before compression
	encodings    []format.Encoding
	added        []byte // to the dictionary
	addedCount   int
	total, nulls int64 // entries
	bounds       [][]byte
	unbounded    bool
}

func (s *stretch) reset() {
	*s = stretch{pages: s.pages[:0], added: s.added[:0]}
}

// extend appends the stretch that follows in the row group.
func (s *stretch) extend(next *stretch) {
	s.pages, s.added = append(s.pages, next.pages...), append(s.added, next.added...)
	s.plainSize, s.addedCount = s.plainSize+next.plainSize, s.addedCount+next.addedCount
	s.total, s.nulls = s.total+next.total, s.nulls+next.nulls
	s.encodings = append(s.encodings, next.encodings...)
	s.bounds, s.unbounded = append(s.bounds, next.bounds...), s.unbounded || next.unbounded
}

// writeChunk writes all of a leaf's rows in a row group as the group's next column chunk.
func (e *encoder) writeChunk(w io.Writer, group *groupMeta, l *leaf, s *stretch) (err error) {
	head := &e.head
	head.reset()
	if s.addedCount > 0 {
		e.page = append(e.page[:0], s.added...)
		err = e.emit(head, &format.PageHeader{
			Type:                 format.DictionaryPage,
			DictionaryPageHeader: thrift.New(format.DictionaryPageHeader{NumValues: int32(s.addedCount), Encoding: format.Plain}),
		}, nil)
	}
	encodings := append([]format.Encoding{format.Plain, format.RLE}, s.encodings...)
	slices.Sort(encodings)
	return errors.Join(err, appendChunk(w, group, chunkMeta{
		Type: l.physical, PathInSchema: l.path, Codec: e.codec, NumValues: s.total, Encoding: slices.Compact(encodings),
		TotalUncompressedSize: head.plainSize + s.plainSize, TotalCompressedSize: int64(len(head.pages) + len(s.pages)),
		DataPageOffset: int64(len(head.pages)), Statistics: s.statistics(l),
	}, head.pages, s.pages))
}

// appendChunk writes a column chunk, from wherever its metadata had it, at the end of a row group.
func appendChunk(w io.Writer, group *groupMeta, meta chunkMeta, pages ...[]byte) error {
	start, dictionary := group.FileOffset+group.TotalCompressedSize, meta.DataPageOffset-meta.DictionaryPageOffset
	if meta.DictionaryPageOffset = start; !slices.Contains(meta.Encoding, format.RLEDictionary) {
		meta.DictionaryPageOffset, dictionary = 0, 0
	}
	meta.DataPageOffset = start + dictionary
	group.Columns = append(group.Columns, columnChunk{MetaData: meta})
	group.TotalCompressedSize += meta.TotalCompressedSize
	group.TotalByteSize += meta.TotalUncompressedSize
	for _, part := range pages {
		if _, err := w.Write(part); err != nil {
			return err
		}
	}
	return nil
}
