package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/format"
)

const (
	magic          = "PAR1"
	encryptedMagic = "PARE"
	trailerSize    = 8 // the footer's length, and the magic
)

var (
	errEncrypted = errors.New("encrypted Parquet is not supported")
	errShortPage = errors.New("a page is cut short")
)

// A footer is what a file says about itself.
type footer struct {
	columns []*node
	groups  []groupMeta
	orders  []format.ColumnOrder // by leaf
}

// survive turns a panic into an error. The libraries' decoders panic on some damaged input.
func survive(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the data cannot be decoded: %v", cause)
	}
}

func readFull(r io.ReaderAt, p []byte, offset int64) error {
	n, err := r.ReadAt(p, offset)
	if n == len(p) {
		return nil
	} else if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

func readFooter(r io.ReaderAt, size int64) (*footer, error) {
	var trailer [trailerSize]byte
	room := size - trailerSize - int64(len(magic))
	if room >= 0 {
		if err := readFull(r, trailer[:], size-trailerSize); err != nil {
			return nil, err
		}
	}
	length := int64(binary.LittleEndian.Uint32(trailer[:]))
	if string(trailer[4:]) == encryptedMagic {
		return nil, errEncrypted
	} else if string(trailer[4:]) != magic || length > room {
		return nil, errors.New("it has no Parquet footer: it is cut short, or in another format")
	}
	data := make([]byte, length)
	if err := readFull(r, data, size-trailerSize-length); err != nil {
		return nil, err
	}
	var meta fileMeta
	_, err := unmarshal(data, &meta)
	var f *footer
	if err == nil {
		f, err = parseFooter(&meta)
	}
	if err != nil {
		return nil, fmt.Errorf("the footer cannot be read: %w", err)
	}
	return f, nil
}

func parseFooter(meta *fileMeta) (_ *footer, err error) {
	defer survive(&err)
	columns, leaves, err := parseSchema(meta.Schema)
	if err != nil {
		return nil, err
	}
	var total int64
	for i, group := range meta.RowGroups {
		if total += group.NumRows; len(group.Columns) != leaves || group.NumRows < 0 || total < 0 {
			return nil, fmt.Errorf("row group %d has %d rows and %d of %d columns", i, group.NumRows, len(group.Columns), leaves)
		}
	}
	if meta.NumRows != total && meta.NumRows != 0 { // some writers leave it at 0
		return nil, fmt.Errorf("it counts %d rows, and its row groups hold %d", meta.NumRows, total)
	}
	return &footer{columns, meta.RowGroups, meta.ColumnOrders}, applyArrow(columns, meta.KeyValueMetadata)
}
