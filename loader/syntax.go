package loader

import (
	"bufio"
	"io"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

// A syntax is what one text format adds to the file and stream loaders.
type syntax interface {
	// String names the format and every option that changes its bytes.
	String() string
	extension() string
	// extender returns how a file gains rows of this schema.
	extender(schema rows.Schema) storage.Extend
	frame(columns rows.Schema) frame
	// encode returns the text of the rows that did not fail, and their number.
	encode(chunk rows.Rows, columns rows.Schema, scratch *rows.Arena, fail rows.Fail) ([]byte, int)
}

// A tabular syntax writes every row under the same columns, and fails none. Any other is given no columns.
type tabular interface {
	// rearrange returns a writer that takes encoded rows, and moves column i to places[i] among width.
	rearrange(out *bufio.Writer, places []int, width int) io.Writer
}

func isTabular(s syntax) bool {
	_, ok := s.(tabular)
	return ok
}

// A frame is the text around the rows. Each encoded row starts with the joint, which the first drops.
type frame struct{ head, joint, tail string }

// extend returns columns followed by those of the distinct names that it lacks.
func extend(columns rows.Schema, names []string) rows.Schema {
	fields := slices.Clip(columns.Fields())
	for _, name := range names {
		if columns.Index(name) < 0 {
			fields = append(fields, entry.Field{Name: strings.Clone(name)}) // a name may share a chunk's memory
		}
	}
	if len(fields) == columns.Len() {
		return columns
	}
	return rows.NewSchema(fields...)
}
