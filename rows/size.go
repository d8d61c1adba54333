package rows

// Size is about the bytes that the values take.
func (r Rows) Size() int {
	size := 0
	for k := range r.data().columns {
		size += r.c.columns[k].Size()
	}
	return size
}

// Footprint is about what the chunk takes on the heap: its [Rows.Size], and what describes the values.
func (r Rows) Footprint() int {
	const perShape, perColumn = 4, 512
	return r.Size() + perShape*len(r.Shapes().Of) + perColumn*(1+r.Schema().Len())
}
