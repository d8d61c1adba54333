package extractor

import (
	"slices"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/cast"
	"github.com/rowmill/rowmill/internal/format"
	"github.com/rowmill/rowmill/rows"
)

// Cast casts documents' values to their declared types, and fails the rows that do not fit.
func (d Decoded) Cast(declared rows.Schema) Decoded {
	if declared.Len() == 0 {
		return d
	}
	for i, chunk := range d.Chunks {
		var failures []Failure
		d.Chunks[i], failures = castDeclared(chunk, declared)
		d.Failures = append(d.Failures, failures...)
	}
	d.Chunks = slices.DeleteFunc(d.Chunks, func(chunk rows.Rows) bool { return chunk.Len() == 0 })
	slices.SortFunc(d.Failures, func(a, b Failure) int { return a.Record - b.Record })
	return d
}

func castDeclared(chunk rows.Rows, declared rows.Schema) (_ rows.Rows, failures []Failure) {
	a, shapes := chunk.Arena(), chunk.Shapes()
	fits := rows.NewBitmap(a, chunk.Len(), true)
	for _, field := range declared.Fields() {
		fail := func(row int, cause error) bool {
			if fits.Get(row) {
				fits.Clear(row)
				err := rows.Locate(cause, chunk.Place(row))
				err.Column = field.Name
				failures = append(failures, Failure{chunk.Record(row), err})
			}
			return true
		}
		column := chunk.ColumnOrNull(field.Name)
		if field.Type.Kind == entry.KindJSON { // a cast would read a string's content as JSON
			column = format.JSON(a, &column, fail)
		}
		chunk = chunk.With(field.Name, cast.Column(a, &column, field.Type, fail))
	}
	return chunk.WithShapes(shapes).Filter(fits), failures
}
