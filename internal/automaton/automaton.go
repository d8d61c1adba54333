// Package automaton finds what package regexp finds, with one look-up in a table for each byte.
// It leaves to regexp the text that is not ASCII, and patterns whose table would be too large.
package automaton

import (
	"math/bits"
	"regexp"
	"regexp/syntax"
	"slices"
)

// A Pattern is a compiled regular expression. It is safe for concurrent use.
type Pattern struct {
	general *regexp.Regexp
	table   *table // nil if it would be too large
}

// Compile is like [regexp.Compile].
func Compile(pattern string) (*Pattern, error) {
	general, err := regexp.Compile(pattern)
	if err != nil {
		return nil, err
	}
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil, err
	}
	program, err := syntax.Compile(tree.Simplify())
	if err != nil {
		return nil, err
	}
	return &Pattern{general, newTable(program)}, nil
}

// Groups returns the number of groups in parentheses.
func (p *Pattern) Groups() int { return p.general.NumSubexp() }

// Matches reports whether s holds a match.
func (p *Pattern) Matches(s string) bool {
	t := p.table
	if t == nil {
		return p.general.MatchString(s)
	}
	state, edges := int(t.first), t.next
	for i := t.skip(s, 0); i < len(s); i++ {
		if state = int(edges[state+int(t.class[s[i]])]); state < 0 || state&1 != 0 {
			return state&1 != 0 || state == foreign && p.general.MatchString(s)
		}
	}
	return edges[state+endOfText]&1 != 0
}

func (t *table) skip(s string, i int) int {
	for i < len(s) && t.idle[s[i]] {
		i++
	}
	return i
}

// A Searcher finds matches for one goroutine. What it returns is good until its next call.
type Searcher struct {
	pattern *Pattern
	path    []int32 // the edges that a search took
	found   []int
}

// Searcher returns a new searcher.
func (p *Pattern) Searcher() *Searcher { return &Searcher{pattern: p} }

// First is like [regexp.Regexp.FindStringSubmatchIndex], but no match is an empty slice.
func (r *Searcher) First(s string) []int {
	if r.found = r.found[:0]; r.search(s, 0) {
		return r.found
	}
	return r.pattern.general.FindStringSubmatchIndex(s)
}

// Width is the length of a match: a start and an end for all of it, and for each group.
func (r *Searcher) Width() int { return 2 + 2*r.pattern.Groups() }

// All returns the matches of [regexp.Regexp.FindAllStringSubmatchIndex], end to end.
func (r *Searcher) All(s string) []int {
	r.found = r.found[:0]
	for from, lastEnd := 0, -1; from <= len(s); {
		known := len(r.found)
		if !r.search(s, from) {
			return slices.Concat(r.pattern.general.FindAllStringSubmatchIndex(s, -1)...)
		}
		if len(r.found) == known {
			break
		}
		end := r.found[known+1]
		if end == lastEnd { // an empty match that touches the one before
			r.found = r.found[:known]
		}
		from, lastEnd = max(end, from+1), end
	}
	return r.found
}

// AppendReplaced appends what [regexp.Regexp.ReplaceAllString] returns.
func (r *Searcher) AppendReplaced(dst []byte, s, template string) []byte {
	copied := 0
	for rest, width := r.All(s), r.Width(); len(rest) > 0; rest = rest[width:] {
		dst = r.pattern.general.ExpandString(append(dst, s[copied:rest[0]]...), template, s, rest[:width])
		copied = rest[1]
	}
	return append(dst, s[copied:]...)
}

// search adds to found the first match from a position on, if any. It is not ok if the table cannot tell.
func (r *Searcher) search(s string, from int) (ok bool) {
	t := r.pattern.table
	if t == nil {
		return false
	}
	state := t.first
	if from > 0 {
		state = t.starts[s[from-1]] // an earlier search read it, so it is ASCII
	}
	from = t.skip(s, from)
	path, last := r.path[:0], -1
	for i := from; state >= 0; i++ {
		edge := state + endOfText
		if i < len(s) {
			edge = state + int32(t.class[s[i]])
		}
		next := t.next[edge]
		if next&1 != 0 {
			last = len(path)
		}
		path, state = append(path, edge), next&^1
	}
	if r.path = path; state == done && last >= 0 {
		r.retrace(path[:last+1], from)
	}
	return state == done
}

// retrace follows the thread that matched on the last edge back to its start, to find its groups.
func (r *Searcher) retrace(path []int32, from int) {
	known, edges := len(r.found), r.pattern.table.edges
	for range r.Width() {
		r.found = append(r.found, -1)
	}
	match, k := r.found[known:], len(path)-1
	match[1] = from + k
	var settled uint64 // of a group that repeats, the last time counts
	for o := edges[path[k]].match; ; o = edges[path[k]].threads[o.thread] {
		for slots := o.slots &^ settled; slots != 0; slots &= slots - 1 {
			match[bits.TrailingZeros64(slots)] = from + k
		}
		if settled, k = settled|o.slots, k-1; o.thread == fresh {
			return
		}
	}
}
