package rows

import "fmt"

// A Density counts chunks that are to be made one, which has a slot for every key in every row.
// The zero value is ready to use.
type Density struct {
	names               map[string]bool
	rows, slots, values int
}

// Add counts a chunk, and reports whether the slots of those so far would not take far more memory than their values.
func (d *Density) Add(chunk Rows) bool {
	if d.names == nil {
		d.names = map[string]bool{}
	}
	for _, field := range chunk.Schema().Fields() {
		d.names[field.Name] = true
	}
	d.rows, d.slots, d.values = d.rows+chunk.Len(), d.slots+chunk.Len()*chunk.Schema().Len(), d.values+chunk.Entries()
	return !TooSparse(d.rows, len(d.names), d.values)
}

// Err returns the error with which [Concat] would refuse the chunks so far for their keys.
func (d *Density) Err() error { return checkPadding(d.rows, len(d.names), d.slots) }

// maxPadded is the most slots in a chunk whose rows lack nearly all of its keys.
const maxPadded = 1 << 27

func checkPadding(rows, keys, slots int) error {
	if rows*keys <= maxPadded || !TooSparse(rows, keys, slots) {
		return nil
	}
	return fmt.Errorf("%d rows have %d different keys, too many for one chunk, which has a slot for every key in every row; "+
		"Select the keys that you need, or take fewer rows at a time, as Chunks and file loaders do", rows, keys)
}

// Entries returns how many keys the rows have in all.
func (r Rows) Entries() (n int) {
	if r.Uniform() {
		return r.Len() * r.Schema().Len()
	}
	for row := range r.Len() {
		n += len(r.c.shapes.Lists[r.c.shapes.At(row)])
	}
	return n
}
