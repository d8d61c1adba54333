package jsonread

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/rows"
)

// A Pointer leads from each top-level value to the rows. The zero value is the top-level value itself.
type Pointer struct {
	text  string
	steps []string
}

const maxSteps = 15

// ParsePointer reads a JSON pointer, as RFC 6901 defines it.
func ParsePointer(text string) (Pointer, error) {
	steps := strings.Split(text, "/")
	switch {
	case steps[0] != "":
		return Pointer{}, fmt.Errorf("the JSON pointer %q must start with a slash, as in %q", text, "/"+text)
	case strings.Count(text, "~") != strings.Count(text, "~0")+strings.Count(text, "~1"):
		return Pointer{}, fmt.Errorf("in the JSON pointer %q, write ~ as ~0, and / in a key as ~1", text)
	case len(steps[1:]) > maxSteps:
		return Pointer{}, fmt.Errorf("the JSON pointer %q has more than %d steps", text, maxSteps)
	}
	for i := range steps {
		steps[i] = strings.ReplaceAll(strings.ReplaceAll(steps[i], "~1", "/"), "~0", "~")
	}
	return Pointer{text, steps[1:]}, nil
}

// A State says where in a file's layout a block starts. Checkpoints store it.
type State int64

// The flags of a state. Its next fields are a walker's depth, arrays and index.
const (
	inLines State = 1 << iota // each line is a record
	broken                    // an earlier block has a fault that ends the file
	started                   // the innermost container has had a member
	found                     // the pointer's target has been met in this top-level value

	depthShift  = 5
	arraysShift = 10
	indexShift  = 26
)

// SampleSize is how much of a file [Detect] needs.
const SampleSize = 32 << 10

// Detect returns the state at the start of a file, from its first [SampleSize] bytes.
func Detect(sample []byte, p Pointer) State {
	sample = slices.Grow(sample, rows.Slack)
	defer keepBehind(sample)()
	return layoutOf(sample, p)
}

// layoutOf reads a file by lines, so that a bad one costs no other, unless its values ignore them.
func layoutOf(sample []byte, p Pointer) State {
	s := scanText(sample, false)
	start := s.space(0)
	if len(p.steps) > 0 || s.src[start] == '[' {
		return 0
	}
	for i := start; i < s.end; {
		end := s.skip(i, 0)
		if end == failed {
			if i == start && spansLines(sample[i:], s.fault.at-i, len(sample) == SampleSize && errors.Is(s.fault.err, errTruncated)) {
				return 0
			}
			break
		}
		next := s.space(end)
		if bytes.IndexByte(sample[i:end], '\n') >= 0 || s.src[next] == '{' && bytes.IndexByte(sample[end:next], '\n') < 0 && s.src[i] == '{' {
			return 0
		}
		if i == start && breaksBetweenObjects(sample[next:]) {
			break
		}
		i = next
	}
	return inLines
}

// breaksBetweenObjects reports whether there is a line break wherever an object follows another, and
// nowhere else. No value holds such a break, so this spares a scan of the values.
func breaksBetweenObjects(text []byte) bool {
	text = bytes.TrimRight(text, "\r\n")
	breaks := countLines(text)
	for {
		_, after, found := bytes.Cut(text, []byte("}"))
		if !found {
			return breaks == 0
		}
		if text = bytes.TrimLeft(after, " \t\r"); bytes.HasPrefix(text, []byte("{")) {
			return false
		} else if bytes.HasPrefix(text, []byte("\n{")) {
			breaks--
		}
	}
}

// spansLines tells a pretty-printed object that is good up to fault from a line that was cut short.
func spansLines(text []byte, fault int, goesOn bool) bool {
	first, rest, more := bytes.Cut(text, []byte("\n"))
	if !more || fault <= len(first) {
		return false
	}
	return goesOn || !bytes.HasPrefix(bytes.TrimLeft(rest, "\r\n"), []byte("{"))
}
