package automaton

import (
	"fmt"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// A table is a deterministic automaton for ASCII text. A state is the threads that Pike's machine
// would hold, in order of priority, and is named by the position of its first edge.
type table struct {
	class  [256]uint8 // bytes of one class share their edges
	idle   [256]bool  // the bytes that a search may skip at its start
	starts [utf8.RuneSelf]int32
	first  int32   // the state at the start of the text; starts has it after each byte
	next   []int32 // for each edge, a state or done or foreign, all even; plus one if a match ends there
	edges  []edge
}

// The classes that every table has.
const (
	endOfText = iota
	notASCII
)

// Where an edge can lead, apart from states.
const (
	done    = -2
	foreign = -4
)

// An edge says where each thread of the next state, and any match that ends before its byte, came from.
type edge struct {
	threads []origin
	match   origin
}

type origin struct {
	thread int    // in the state before, or fresh
	slots  uint64 // the ends of groups that are at this position
}

const fresh = -1

// A pattern beyond these limits has no table.
const (
	maxSlots        = 64
	maxInstructions = 1000
	maxSize         = 1 << 16 // edges and origins
)

type state struct {
	threads []uint32 // instructions
	before  rune     // like the last byte, as far as the pattern can tell; -1 at the start
	matched bool
}

type builder struct {
	table
	program *syntax.Prog
	asserts syntax.EmptyOp // all that the program has
	samples []rune         // of each class
	states  []state
	known   map[string]int32
}

// newTable returns nil if the table would be too large.
func newTable(program *syntax.Prog) *table {
	if program.NumCap > maxSlots || len(program.Inst) > maxInstructions {
		return nil
	}
	b := &builder{program: program, known: map[string]int32{}}
	for _, inst := range program.Inst {
		if inst.Op == syntax.InstEmptyWidth {
			b.asserts |= syntax.EmptyOp(inst.Arg)
		}
	}
	b.classify()
	b.first = b.name(state{before: b.alike(-1)})
	for c := range b.starts {
		b.starts[c] = b.name(state{before: b.alike(rune(c))})
	}
	for k, size := 0, 0; k < len(b.states); k++ {
		for class := range b.samples {
			next, e := b.step(b.states[k], class)
			b.next, b.edges = append(b.next, next), append(b.edges, e)
			size += 1 + len(e.threads)
		}
		if size > maxSize {
			return nil
		}
	}
	for c := range b.starts {
		first := b.first + int32(b.class[c])
		b.idle[c] = b.asserts == 0 && b.next[first] == b.first
	}
	return new(b.table)
}

// alike returns one rune for all that the program's assertions cannot tell from r.
func (b *builder) alike(r rune) rune {
	switch {
	case r < 0 && b.asserts != 0, r == '\n' && b.asserts&(syntax.EmptyBeginLine|syntax.EmptyEndLine) != 0:
		return r
	case syntax.IsWordChar(r) && b.asserts&(syntax.EmptyWordBoundary|syntax.EmptyNoWordBoundary) != 0:
		return 'a'
	}
	return ' '
}

func (b *builder) classify() {
	b.samples = []rune{endOfText: -1, notASCII: utf8.RuneError}
	classes := map[string]uint8{}
	for c := range rune(len(b.class)) {
		if b.class[c] = notASCII; c >= utf8.RuneSelf {
			continue
		}
		takers := []rune{b.alike(c)}
		for pc := range b.program.Inst {
			if takes(&b.program.Inst[pc], c) {
				takers = append(takers, rune(pc))
			}
		}
		class, ok := classes[string(takers)]
		if !ok {
			class, b.samples = uint8(len(b.samples)), append(b.samples, c)
		}
		b.class[c], classes[string(takers)] = class, class
	}
	if len(b.samples)%2 != 0 { // keeps the names of states even
		b.samples = append(b.samples, -1)
	}
}

func takes(inst *syntax.Inst, r rune) bool {
	switch inst.Op {
	case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
		return r >= 0 && inst.MatchRune(r)
	}
	return false
}

func (b *builder) name(s state) int32 {
	key := fmt.Sprint(s)
	name, ok := b.known[key]
	if !ok {
		name, b.states = int32(len(b.states)*len(b.samples)), append(b.states, s)
		b.known[key] = name
	}
	return name
}

// step runs a state's threads, and then a fresh one, up to and over a byte of a class.
func (b *builder) step(from state, class int) (next int32, e edge) {
	if class == notASCII {
		return foreign, e
	}
	r := b.samples[class]
	to, holds := state{before: b.alike(r)}, syntax.EmptyOpContext(from.before, r)
	seen := make([]bool, len(b.program.Inst))
	var follow func(pc uint32, o origin)
	follow = func(pc uint32, o origin) {
		if seen[pc] || to.matched { // a match ends the threads of lower priority
			return
		}
		seen[pc] = true
		switch inst := &b.program.Inst[pc]; inst.Op {
		case syntax.InstAlt, syntax.InstAltMatch:
			follow(inst.Out, o)
			follow(inst.Arg, o)
		case syntax.InstNop:
			follow(inst.Out, o)
		case syntax.InstCapture:
			follow(inst.Out, origin{o.thread, o.slots | 1<<inst.Arg})
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^holds == 0 {
				follow(inst.Out, o)
			}
		case syntax.InstMatch:
			to.matched, e.match = true, o
		default:
			if takes(inst, r) && !slices.Contains(to.threads, inst.Out) {
				to.threads, e.threads = append(to.threads, inst.Out), append(e.threads, o)
			}
		}
	}
	for k, pc := range from.threads {
		follow(pc, origin{thread: k})
	}
	if !from.matched {
		follow(uint32(b.program.Start), origin{fresh, 1})
	}
	if to.matched {
		next = 1
	}
	to.matched = to.matched || from.matched
	if r < 0 || len(to.threads) == 0 && (to.matched || b.program.StartCond()&syntax.EmptyBeginText != 0) {
		return next + done, e
	}
	return next + b.name(to), e
}
