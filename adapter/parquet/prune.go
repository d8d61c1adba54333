package parquet

import (
	"math"
	"slices"

	"github.com/parquet-go/parquet-go/format"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/cast"
	"github.com/rowmill/rowmill/rows"
)

// mayMatch is false only if a row group's statistics show that none of its rows meets all the conditions.
func (f *footer) mayMatch(group int, where []rows.Condition, schema rows.Schema) bool {
	for _, condition := range where {
		k := slices.IndexFunc(f.columns, func(n *node) bool { return n.Name == condition.Column })
		if k < 0 || f.columns[k].children != nil || f.columns[k].refusal != nil {
			continue
		}
		l := f.columns[k].leaves[0]
		if united, err := schema.Type(l.Name); err == nil && !condition.MayMatch(l.summary(&f.groups[group], f.ordered(l), united)) {
			return false
		}
	}
	return true
}

// ordered reports whether the file promises that a leaf's bounds follow the order of its type.
func (f *footer) ordered(l *leaf) bool {
	if l.index >= len(f.orders) {
		return false
	}
	_, ok := f.orders[l.index].Value.(*format.TypeDefinedOrder)
	return ok
}

// summary gives the statistics that can be trusted, in the type that the column has over all files.
func (l *leaf) summary(group *groupMeta, ordered bool, united entry.Type) (s rows.Summary) {
	stats, kind := &group.Columns[l.index].MetaData.Statistics, l.Type.Kind
	if kind == entry.KindNull {
		return rows.Summary{OnlyNulls: true}
	}
	s.NoNulls = l.def == 0 || stats.NullCount.Valid && stats.NullCount.V == 0
	s.OnlyNulls = stats.NullCount.Valid && stats.NullCount.V == group.NumRows
	least, most := stats.MinValue, stats.MaxValue
	switch signed := (l.physical == format.Int32 || l.physical == format.Int64) && !kind.IsUnsigned(); {
	case kind != united.Kind && (!kind.IsNumber() || !united.Kind.IsNumber()):
		return s
	case signed && least == nil && most == nil: // the older fields compare everything as signed
		least, most = stats.Min, stats.Max
	case signed:
	case !ordered || l.physical == format.Int96 || kind == entry.KindJSON || kind == entry.KindDecimal:
		return s // writers have ordered the bytes of decimals wrongly
	}
	s.Min, s.Max = l.bound(least, united), l.bound(most, united)
	switch {
	case kind.IsBinary() && !s.Max.IsNull(): // it may have been cut short without being raised
		s.Max = entry.Binary(kind, s.Max.Text()+"\xff")
	case kind.IsFloat() && (s.Max.IsNull() || math.IsNaN(s.Min.Float()) || math.IsNaN(s.Max.Float())):
		s.Min, s.Max = entry.Value{}, entry.Value{}
	case kind.IsFloat(): // bounds pass over NaN, which is above all
		s.Max = entry.Value{}
	}
	return s
}

// bound returns a value from the statistics, or null if it is absent or does not fit.
func (l *leaf) bound(stored []byte, t entry.Type) entry.Value {
	switch {
	case len(stored) == 0:
		return entry.Value{}
	case l.Type.Kind.IsBinary(): // it may end inside a character
		return entry.Binary(l.Type.Kind, string(stored))
	case len(stored) != max(l.width, 1):
		return entry.Value{}
	}
	c, err := l.fromStored(nil, rows.Column{Len: 1, Data: rows.Clone(nil, stored)})
	if err == nil {
		c, err = cast.All(nil, &c, t)
	}
	if err != nil {
		return entry.Value{}
	}
	return c.Value(0)
}
