package extractor

import (
	"context"
	"encoding/binary"
	"io"
	"strconv"

	"github.com/zeebo/xxh3"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/stored"
	"github.com/rowmill/rowmill/rows"
)

const pieceRecords = 4096

type recordRange struct{ From, To int }

var (
	rangeFormat  = stored.Format[recordRange]{Name: "range of records", Version: 1}
	recordFormat = stored.Format[int]{Name: "record number", Version: 1}
	digestFormat = stored.Format[uint64]{Name: "digest of records", Version: 1}
)

// numbered is the origin of a piece that starts at record first. A place's key counts from 0, as a Go index does.
type numbered struct {
	source string
	first  int
}

func (o numbered) Place(record int) rows.Place {
	return rows.Place{Source: o.source, Key: strconv.Itoa(o.first + record)}
}

func (o numbered) failure(record int, err error) Failure {
	located := rows.Locate(err, rows.Place{})
	located.Place = o.Place(record)
	return Failure{record, located}
}

type memoryCutter struct {
	source *memory
	left   recordRange
	first  int // of the part
}

func (c *memoryCutter) Cut(context.Context, Memory) (Piece, error) {
	if c.left.From == c.left.To {
		return nil, io.EOF
	}
	piece := c.source.piece(c.left)
	c.left.From = piece.To
	return piece, nil
}

func (c *memoryCutter) Close() error { return nil }

type memoryPiece struct {
	source  *memory
	segment int
	recordRange
}

func (p memoryPiece) Decode() (Decoded, error) { return p.source.decode(p.segment, p.From, p.To), nil }

func (p memoryPiece) Position() []byte { return recordFormat.Encode(p.From) }

// digest hashes every record, so that a restart can tell whether it was given the same ones.
func (m *memory) digest() uint64 {
	hash := xxh3.New()
	var buffer []byte
	for left := (recordRange{0, m.len()}); left.From < left.To; {
		piece := m.piece(left)
		for _, chunk := range m.decode(piece.segment, piece.From, piece.To).Chunks {
			for i := range chunk.Len() {
				buffer = binary.AppendUvarint(buffer[:0], uint64(piece.From+chunk.Record(i)))
				for _, e := range chunk.Row(i).Entries() {
					buffer = appendDigest(appendSized(buffer, e.Name), e.Value)
				}
				_, _ = hash.Write(buffer) // it cannot fail
			}
		}
		left.From = piece.To
	}
	return hash.Sum64() + uint64(m.len())
}

func appendSized(b []byte, s string) []byte {
	return append(binary.AppendUvarint(b, uint64(len(s))), s...)
}

func appendDigest(b []byte, v entry.Value) []byte {
	lo, hi := v.Bits()
	b = appendSized(append(b, byte(v.Kind()), v.Dec().Scale), v.Text())
	b = binary.AppendUvarint(binary.AppendUvarint(binary.AppendUvarint(b, lo), hi), uint64(len(v.Items())))
	for _, name := range v.Names() {
		b = appendSized(b, name)
	}
	for _, item := range v.Items() {
		b = appendDigest(b, item)
	}
	return b
}
