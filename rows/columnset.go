package rows

import (
	"slices"
	"strings"
)

// A ColumnSet is some named columns, or all but some. The zero value is all columns.
// A planner uses it to tell a source which columns the flow needs.
type ColumnSet struct {
	only  bool
	names []string // sorted
}

// Only returns the set of just these columns.
func Only(names ...string) ColumnSet { return ColumnSet{only: true}.With(names...) }

// Has reports whether the named column is in the set.
func (s ColumnSet) Has(name string) bool {
	_, listed := slices.BinarySearch(s.names, name)
	return listed == s.only
}

// IsAll reports whether the set holds every column.
func (s ColumnSet) IsAll() bool { return !s.only && len(s.names) == 0 }

// Names returns the columns of the set, unless it is all but some. The caller must not change them.
func (s ColumnSet) Names() (names []string, finite bool) {
	if !s.only {
		return nil, false
	}
	return s.names, true
}

// With returns the set and the named columns.
func (s ColumnSet) With(names ...string) ColumnSet { return s.list(names, s.only) }

// Without returns the set less the named columns.
func (s ColumnSet) Without(names ...string) ColumnSet { return s.list(names, !s.only) }

// CutPrefix returns the columns that are in the set once their names have the prefix.
func (s ColumnSet) CutPrefix(prefix string) ColumnSet {
	cut := ColumnSet{only: s.only}
	for _, name := range s.names {
		if rest, ok := strings.CutPrefix(name, prefix); ok {
			cut.names = append(cut.names, rest)
		}
	}
	return cut
}

func (s ColumnSet) list(names []string, listed bool) ColumnSet {
	if listed {
		s.names = slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.names, names))))
	} else {
		s.names = slices.DeleteFunc(slices.Clone(s.names), func(name string) bool { return slices.Contains(names, name) })
	}
	return s
}

func (s ColumnSet) String() string {
	switch list := strings.Join(s.names, ", "); {
	case s.IsAll():
		return "all"
	case !s.only:
		return "all but " + list
	case len(s.names) == 0:
		return "none"
	default:
		return list
	}
}

// A Sieve lets a source spare itself the rows that a filter will drop. The source still gives
// those rows and checks their values, but their columns outside the sieve's may hold anything valid.
type Sieve struct {
	Columns ColumnSet
	// Needed takes a chunk with at least those columns, and sets the bits of the rows that may be kept.
	Needed func(chunk Rows) Bitmap
}
