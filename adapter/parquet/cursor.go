package parquet

import (
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/format"

	"github.com/rowmill/rowmill/rows"
)

// A span is the entries from up to to of a page, which it holds on to.
type span struct {
	*page
	from, to int
}

func releaseSpans(spans []span) {
	for _, s := range spans {
		s.release()
	}
}

// A cursor walks the pages of one column chunk. It decodes only those of lists, where nothing
// but the levels tells where a row ends.
type cursor struct {
	file        io.ReaderAt
	leaf        *leaf
	meta        *chunkMeta
	pools       *leafPools
	offset, end int64
	ahead       []byte // the bytes at offset that were read with the last page
	entriesLeft int64  // in pages not yet read
	rowsLeft    int64
	dictionary  *page
	page        *page
	next        int // entry of page
}

const (
	headerGuess = 512 // is enough for most page headers
	worstSkew   = 64  // is how far a piece may pass its size, if every row has the longest text of the dictionary
)

// chunkStart returns where a column chunk's first page is.
func chunkStart(meta *chunkMeta) int64 {
	if at := meta.DictionaryPageOffset; at > 0 && (at < meta.DataPageOffset || meta.DataPageOffset == 0) {
		return at
	}
	return meta.DataPageOffset
}

// newCursor starts before the first page. size is the file's.
func newCursor(file io.ReaderAt, size int64, group *groupMeta, l *leaf, pools *leafPools) (*cursor, error) {
	chunk := &group.Columns[l.index]
	meta, start := &chunk.MetaData, chunkStart(&chunk.MetaData)
	switch {
	case chunk.CryptoMetadata.Value != nil:
		return nil, errEncrypted
	case chunk.FilePath != "":
		return nil, fmt.Errorf("its values are in another file, %q", chunk.FilePath)
	case start < 0 || meta.TotalCompressedSize < 0 || meta.TotalCompressedSize > size-start:
		return nil, errors.New("its pages lie outside the file")
	case meta.Type != l.physical:
		return nil, fmt.Errorf("it holds %v in place of %v", meta.Type, l.physical)
	case l.rep == 0 && meta.NumValues != group.NumRows:
		return nil, fmt.Errorf("it has %d values for %d rows", meta.NumValues, group.NumRows)
	}
	c := &cursor{file: file, leaf: l, meta: meta, pools: pools, entriesLeft: meta.NumValues, rowsLeft: group.NumRows}
	c.offset, c.end = start, start+meta.TotalCompressedSize
	return c, nil
}

func (c *cursor) close() {
	c.page.release()
	c.dictionary.release()
	c.page, c.dictionary = nil, nil
}

// rowSize guesses the bytes of a row's decoded values.
func (c *cursor) rowSize(groupRows int64) (int64, error) {
	if _, err := c.more(); err != nil {
		return 0, err
	}
	each := int64(max(c.leaf.Type.Kind.Width(), 4))
	if d := c.dictionary; d != nil && d.entries > 0 && c.leaf.Type.Kind.IsBinary() {
		if err := d.await(); err != nil {
			return 0, err
		}
		each += int64(len(d.values.Data) / d.entries)
		for i := range d.entries {
			each = max(each, int64(len(d.values.Bytes(i)))/worstSkew)
		}
	}
	return max(c.meta.TotalUncompressedSize/groupRows, c.meta.NumValues/groupRows*each), nil
}

// take returns the entries of the next n rows.
func (c *cursor) take(n int) (spans []span, err error) {
	c.rowsLeft -= int64(n)
	for n > 0 || c.leaf.rep > 0 {
		if more, err := c.more(); err != nil {
			return nil, err
		} else if !more {
			break
		}
		to := min(c.page.entries, c.next+n)
		if c.leaf.rep == 0 {
			n -= to - c.next
		} else if err := c.page.await(); err != nil {
			return nil, err
		} else {
			to, n = endOfRows(c.page.rep, c.next, n)
		}
		if to > c.next {
			spans = append(spans, span{c.page.retain(), c.next, to})
		}
		if c.next = to; to < c.page.entries {
			break
		}
	}
	if n > 0 || c.rowsLeft == 0 && (c.entriesLeft > 0 || c.next < c.page.entries) {
		return nil, errors.New("its pages do not hold the row group's number of rows")
	}
	return spans, nil
}

// endOfRows returns where the row after the next n starts, or else the end and how many did not start.
func endOfRows(rep []byte, from, n int) (to, left int) {
	for to = from; to < len(rep) && (n > 0 || rep[to] != 0); to++ {
		if rep[to] == 0 {
			n--
		}
	}
	return to, n
}

// more moves on to a page with entries left, if there is one.
func (c *cursor) more() (bool, error) {
	for c.page == nil || c.next == c.page.entries {
		if c.entriesLeft <= 0 {
			return false, nil
		}
		p, err := c.readPage()
		if err != nil {
			return false, err
		}
		switch h := &p.header; h.Type {
		case format.DictionaryPage:
			c.dictionary.release()
			if c.dictionary = p; p.entries/8 > int(h.UncompressedPageSize) {
				return false, errShortPage
			}
		case format.DataPage, format.DataPageV2:
			c.page.release()
			c.page, c.next, p.dictionary = p, 0, c.dictionary.retain()
			if c.entriesLeft -= int64(p.entries); c.entriesLeft < 0 {
				return false, errors.New("a page has more values than its column")
			}
		default:
			p.release()
		}
	}
	return true, nil
}

func (c *cursor) readPage() (*page, error) {
	p := (&page{leaf: c.leaf, codec: c.meta.Codec, pool: &c.pools.data}).retain()
	if err := c.readHeader(&p.header); err != nil {
		return nil, err
	}
	size, plain := int64(p.header.CompressedPageSize), int64(p.header.UncompressedPageSize)
	if size < 0 || size > c.end-c.offset || plain < 0 || plain > max(c.meta.TotalUncompressedSize, size) {
		return nil, errors.New("a page is larger than its column")
	}
	p.entries = int(p.header.DataPageHeader.V.NumValues | p.header.DataPageHeaderV2.V.NumValues | p.header.DictionaryPageHeader.V.NumValues)
	if p.entries < 0 {
		return nil, errShortPage
	}
	if v2 := p.header.DataPageHeaderV2.V.IsCompressed; v2.Valid && !v2.V {
		p.codec = format.Uncompressed
	}
	if p.header.Type == format.DictionaryPage {
		p.pool = &c.pools.dictionaries
	}
	p.stored = p.pool.stored.get(size + headerGuess)
	data := rows.Alloc[byte](p.stored, int(min(size+headerGuess, c.end-c.offset)))
	if err := readFull(c.file, data, c.offset); err != nil {
		return nil, err
	}
	p.body, c.ahead, c.offset = data[:size], append(c.ahead[:0], data[size:]...), c.offset+size
	return p, nil
}

func (c *cursor) readHeader(h *format.PageHeader) error {
	for {
		*h = format.PageHeader{}
		size, err := unmarshal(c.ahead, h)
		if err == nil {
			c.offset += int64(size)
			return nil
		} else if int64(len(c.ahead)) == c.end-c.offset {
			return fmt.Errorf("the page header at byte %d cannot be read: %w", c.offset, err)
		}
		c.ahead = make([]byte, min(int64(8*len(c.ahead)+headerGuess), c.end-c.offset))
		if err := readFull(c.file, c.ahead, c.offset); err != nil {
			return err
		}
	}
}
