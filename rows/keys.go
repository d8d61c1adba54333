package rows

// Keys returns the keys that the rows have, in order of first appearance.
func (r Rows) Keys() []string {
	if r.Uniform() {
		return r.Schema().Names()
	}
	shapes, fields := r.Shapes(), r.Schema().Fields()
	shapeSeen, keySeen := make([]bool, len(shapes.Lists)), make([]bool, len(fields))
	keys := make([]string, 0, len(fields))
	for i := 0; i < r.Len() && len(keys) < len(fields); i++ {
		shape := shapes.At(i)
		if shapeSeen[shape] {
			continue
		}
		shapeSeen[shape] = true
		for _, k := range shapes.Lists[shape] {
			if !keySeen[k] {
				keySeen[k], keys = true, append(keys, fields[k].Name)
			}
		}
	}
	return keys
}

// Trim returns the chunk without the columns that none of its rows has.
func (r Rows) Trim() Rows {
	if r.Uniform() {
		return r
	}
	has := map[string]bool{}
	for _, key := range r.Keys() {
		has[key] = true
	}
	return r.Keep(func(name string) bool { return has[name] })
}
