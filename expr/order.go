package expr

// An Order is one key of a sort. Nulls come last in either direction, and NaN is the greatest number.
type Order struct {
	Key        Expr
	Descending bool
	NullsAhead bool
}

// Asc sorts by e from the least.
func (e Expr) Asc() Order { return Order{Key: e} }

// Desc sorts by e from the greatest.
func (e Expr) Desc() Order { return Order{Key: e, Descending: true} }

// NullsFirst puts nulls before all values.
func (o Order) NullsFirst() Order {
	o.NullsAhead = true
	return o
}

func (o Order) String() string {
	text := o.Key.String()
	if o.Descending {
		text += " desc"
	}
	if o.NullsAhead {
		text += " nulls first"
	}
	return text
}
