package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/parquet-go/bitpack"
	"github.com/parquet-go/parquet-go/format"

	"github.com/rowmill/rowmill/rows"
)

// A page is shared by the pieces whose rows it holds. The first to need it decodes it, and the
// last to let go of it gives its memory back.
type page struct {
	leaf       *leaf
	codec      format.CompressionCodec
	header     format.PageHeader
	body       []byte
	entries    int
	dictionary *page

	stored, arena *rows.Arena // of the body, and of what is decoded from it
	pool          *pagePool
	users         atomic.Int32

	mu      sync.Mutex
	decoded bool
	err     error
	stripe
	indexes []int32 // into the dictionary, in place of the stripe's values
}

// A stripe is a leaf's entries for some rows: their levels, and the values that are not null.
type stripe struct {
	rep    []byte // nil if the leaf is in no list
	def    []byte // nil if every entry is a value
	values rows.Column
}

// maxPooled is about the most that an arena keeps.
const maxPooled = 15 << 20

// leafPools keep the memory of one leaf's pages.
type leafPools struct{ dictionaries, data pagePool }

// A pagePool keeps the memory of pages that are alike in size.
type pagePool struct{ stored, decoded arenaPool }

type arenaPool struct {
	mu   sync.Mutex
	free []*rows.Arena
}

// get returns an arena. A new one has room for size bytes, so that it need not grow by steps.
func (p *arenaPool) get(size int64) (a *rows.Arena) {
	p.mu.Lock()
	defer p.mu.Unlock()
	last := len(p.free) - 1
	if last < 0 {
		a = new(rows.Arena)
		rows.Alloc[byte](a, int(min(size+size/16, maxPooled)))
		a.Reset()
		return a
	}
	a, p.free = p.free[last], p.free[:last]
	return a
}

// put keeps one arena at most of a large page, so that a moment's need for more does not last.
func (p *arenaPool) put(a *rows.Arena, large bool) {
	if a == nil {
		return
	}
	a.Reset()
	p.mu.Lock()
	defer p.mu.Unlock()
	if large {
		p.free = slices.Delete(p.free, 0, len(p.free))
	}
	p.free = append(p.free, a)
}

func (p *page) large() bool { return p.header.UncompressedPageSize >= largePage }

func (p *page) retain() *page {
	if p != nil {
		p.users.Add(1)
	}
	return p
}

func (p *page) release() {
	if p == nil || p.users.Add(-1) > 0 {
		return
	}
	p.dictionary.release()
	p.pool.stored.put(p.stored, p.large())
	p.pool.decoded.put(p.arena, p.large())
}

// offer decodes the page unless another goroutine is at it, which spreads large pages over the cores.
func (p *page) offer() {
	if p.mu.TryLock() {
		defer p.mu.Unlock()
		p.decodeOnce()
	}
}

// await returns once the page is decoded.
func (p *page) await() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.decodeOnce()
	return p.err
}

func (p *page) decodeOnce() {
	if !p.decoded {
		p.decoded, p.err = true, p.decode()
	}
}

func (p *page) decode() (err error) {
	defer survive(&err)
	if sum := uint32(p.header.CRC); sum != 0 && sum != crc32.ChecksumIEEE(p.body) {
		return errors.New("a page does not match its checksum")
	}
	size := int64(p.header.UncompressedPageSize) + int64(p.entries)*int64(min(p.leaf.rep, 1)+min(p.leaf.def, 1))
	if p.dictionary != nil || p.leaf.physical == format.ByteArray {
		size += 4 * int64(p.entries) // for an index or an offset
	}
	p.arena = p.pool.decoded.get(size) // only now, when that of the page before may be free
	data, encoding, err := p.open()
	if err != nil {
		return err
	}
	if p.codec != format.Uncompressed { // nothing refers to the body any more
		p.pool.stored.put(p.stored, p.large())
		p.stored = nil
	}
	n := p.valuesIn(0, p.entries)
	if n > 0 && (encoding == format.RLEDictionary || encoding == format.PlainDictionary) { //nolint:staticcheck // older files use it
		return p.decodeIndexes(data, n)
	}
	if p.values, err = p.leaf.decodeValues(p.arena, encoding, data, n); err != nil {
		return err
	}
	p.values, err = p.leaf.fromStored(p.arena, p.values)
	return err
}

// open decodes the levels, and returns the values' bytes.
func (p *page) open() (data []byte, _ format.Encoding, err error) {
	size := int(p.header.UncompressedPageSize)
	var rep, def []byte
	if p.header.Type == format.DataPageV2 {
		h := &p.header.DataPageHeaderV2.V
		repEnd := int(h.RepetitionLevelsByteLength)
		defEnd := repEnd + int(h.DefinitionLevelsByteLength)
		if repEnd < 0 || defEnd < repEnd || defEnd > min(len(p.body), size) {
			return nil, 0, errShortPage
		}
		data, err = decompressPage(p.arena, p.codec, p.body[defEnd:], size-defEnd)
		return data, h.Encoding, errors.Join(err, p.decodeLevels(p.body[:repEnd], p.body[repEnd:defEnd]))
	}
	if data, err = decompressPage(p.arena, p.codec, p.body, size); err != nil || p.header.Type == format.DictionaryPage {
		return data, format.Plain, err
	}
	h := &p.header.DataPageHeader.V
	if rep, data, err = cutLevels(data, p.leaf.rep, h.RepetitionLevelEncoding); err != nil {
		return nil, 0, err
	}
	if def, data, err = cutLevels(data, p.leaf.def, h.DefinitionLevelEncoding); err != nil {
		return nil, 0, err
	}
	return data, h.Encoding, p.decodeLevels(rep, def)
}

func cutLevels(data []byte, most byte, encoding format.Encoding) (levels, rest []byte, err error) {
	if most == 0 {
		return nil, data, nil
	} else if encoding != format.RLE {
		return nil, nil, fmt.Errorf("the encoding %v of levels is not supported", encoding)
	}
	return cutSized(data)
}

func levelWidth(most byte) int { return bits.Len8(most) }

// appendRun adds n times the same level.
func appendRun(dst []byte, level byte, n int) []byte {
	return append(binary.AppendUvarint(dst, uint64(n)<<1), level)
}

func (p *page) decodeLevels(rep, def []byte) (err error) {
	if p.leaf.rep > 0 {
		if p.rep, err = decodeSmallRuns(p.arena, rep, p.leaf.rep, p.entries); err != nil {
			return err
		}
	}
	if p.leaf.def > 0 && !bytes.Equal(def, appendRun(nil, p.leaf.def, p.entries)) {
		p.def, err = decodeSmallRuns(p.arena, def, p.leaf.def, p.entries)
	}
	return err
}

func (p *page) decodeIndexes(data []byte, n int) (err error) {
	if p.dictionary == nil {
		return errors.New("a page needs a dictionary, and there is none")
	} else if len(data) == 0 {
		return errShortPage
	}
	if p.indexes, err = decodeRuns(p.arena, data[1:], uint(data[0]), n, bitpack.Unpack[int32]); err != nil {
		return err
	}
	size := uint32(p.dictionary.entries)
	for _, index := range p.indexes {
		if uint32(index) >= size {
			return errors.New("a page points outside its dictionary")
		}
	}
	return p.dictionary.await()
}

// valuesIn counts the entries from up to to that are not null.
func (p *page) valuesIn(from, to int) int {
	if p.def == nil {
		return to - from
	}
	return bytes.Count(p.def[from:to], []byte{p.leaf.def})
}
