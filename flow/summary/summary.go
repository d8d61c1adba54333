// Package summary holds what a flow's Describe and Columns find.
//
// Both results print as tables, and marshal to JSON with types and values written as in a table.
package summary

import "github.com/rowmill/rowmill/entry"

// Columns lists the columns of a flow, in order of first appearance.
type Columns struct {
	// Counted means that the rows were read. Otherwise only the names and types are set.
	Counted bool
	Rows    int64
	Columns []Column
}

// A Description sums up each column of a flow, in order of first appearance.
type Description struct {
	Rows    int64    `json:"rows"`
	Columns []Column `json:"columns"`
}

// Column returns the named column, or the zero Column.
func (d Description) Column(name string) Column {
	for _, c := range d.Columns {
		if c.Name == name {
			return c
		}
	}
	return Column{}
}

// A Column is what is known of one column. All is exact that is not marked as approximate.
type Column struct {
	Name string `json:"name"`
	// Type is the declared one. Without that, it is one that holds all the values, or any.
	Type entry.Type `json:"type"`
	// Count is of the values that are not null, and Missing of the rows that lack the key.
	Count   int64 `json:"count"`
	Nulls   int64 `json:"nulls"`
	Missing int64 `json:"missing"`
	// Kinds splits Count, with the most frequent first.
	Kinds []KindCount `json:"kinds"`

	// Distinct counts the values that GroupBy would tell apart, without null.
	// The fields from here on are set only in a [Description].
	Distinct Estimate `json:"distinct"`
	// Min and Max are those of the values in the Spread, or else of the text. They are null if there is neither.
	Min entry.Value `json:"min"`
	Max entry.Value `json:"max"`
	// Spread is that of the numbers, or of the dates, times or durations: whichever are the most.
	Spread *Spread `json:"spread,omitempty"`
	// Common lists up to five of the most frequent strings and bools.
	Common []Common `json:"common,omitempty"`
}

// A KindCount is how many values of a column have one kind.
type KindCount struct {
	Kind  entry.Kind `json:"kind"`
	Count int64      `json:"count"`
}

// An Estimate is a count that may be approximate.
type Estimate struct {
	Count       int64 `json:"count"`
	Approximate bool  `json:"approximate"`
}

// A Spread says how numbers or times lie between the least and the greatest.
// Its values are floats for numbers, and otherwise of the column's kind, timestamps to the microsecond.
type Spread struct {
	// NotFinite counts NaN and the infinities, which all else leaves out.
	NotFinite int64       `json:"not_finite"`
	Mean      entry.Value `json:"mean"`
	// StdDev is that of a sample of numbers. It is null for times, and for fewer than two values.
	StdDev entry.Value `json:"std_dev"`
	// Approximate means that the quantiles and the histogram come from a sample.
	Approximate bool `json:"approximate"`
	// The quantiles interpolate between the two nearest values.
	P05    entry.Value `json:"p05"`
	P25    entry.Value `json:"p25"`
	Median entry.Value `json:"median"`
	P75    entry.Value `json:"p75"`
	P95    entry.Value `json:"p95"`
	// Histogram counts the values in up to ten bins of one width, from the least to the greatest.
	Histogram []int64 `json:"histogram"`
}

// A Common is a value with its frequency.
type Common struct {
	Value entry.Value `json:"value"`
	// Cut means that Value is only the first 100 bytes or so.
	Cut bool `json:"cut,omitzero"`
	Estimate
}
