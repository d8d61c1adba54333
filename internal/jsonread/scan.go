package jsonread

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"unicode/utf8"

	"github.com/rowmill/rowmill/rows"
)

// MaxDepth is how deep arrays and objects may nest in one record, which counts as one.
const MaxDepth = 1000

// failed is what a scan returns in place of an offset once it has set the scanner's fault.
const failed = -1

var (
	errTruncated = errors.New("the JSON ends too early")
	errTooDeep   = fmt.Errorf("arrays and objects nest deeper than the limit of %d", MaxDepth)
	errSurrogate = errors.New(`a \u escape is half of a surrogate pair, which is no character`)
	errEncoding  = errors.New("the text is not UTF-8")
)

// A scanner checks JSON. Each scan takes the offset of a token and returns the offset after it.
type scanner struct {
	src   []byte // a zero byte at end stops every scan, and the bytes behind it may be loaded
	end   int
	lines bool // a line break ends a record, and so is not white space

	fault  problem // bad syntax, after which the record's end is not known
	flaw   problem // the first reason to refuse a record whose syntax may be good
	spaced bool    // white space was passed over
}

type problem struct {
	err   error
	at    int
	key   *key // the member that it is in, if any
	value int  // where that member's value starts, or 0
}

// scanText scans text, which needs [rows.Slack] spare bytes. It overwrites the first of them.
func scanText(text []byte, lines bool) scanner {
	src := text[:len(text)+rows.Slack]
	src[len(text)] = 0
	return scanner{src: src, end: len(text), lines: lines}
}

func (s *scanner) fail(i int, err error) int {
	s.fault = problem{err: err, at: i}
	return failed
}

func (s *scanner) expected(i int, what string) int {
	switch r, _ := utf8.DecodeRune(s.src[i:]); {
	case i >= s.end:
		return s.fail(i, fmt.Errorf("%w: expected %s", errTruncated, what))
	case s.lines && (r == '\n' || r == '\r' && s.src[i+1] == '\n'):
		return s.fail(i, fmt.Errorf("the line ends too early: expected %s", what))
	case bytes.HasPrefix(s.src[i:s.end], []byte("NaN")), bytes.HasPrefix(s.src[i:s.end], []byte("Infinity")):
		return s.fail(i, errors.New("invalid JSON: it has no NaN or Infinity; write null or a string"))
	default:
		return s.fail(i, fmt.Errorf("invalid JSON: expected %s, found %q", what, r))
	}
}

func (s *scanner) refuse(p problem) {
	if s.flaw.err == nil {
		s.flaw = p
	}
}

func (s *scanner) space(i int) int {
	if s.src[i] > ' ' {
		return i
	}
	return s.someSpace(i)
}

func (s *scanner) someSpace(i int) int {
	for c := s.src[i]; c == ' ' || c == '\t' || c == '\r' || c == '\n' && !s.lines; c = s.src[i] {
		s.spaced = true
		i++
	}
	return i
}

// skip checks a value that is inside depth arrays and objects.
func (s *scanner) skip(i, depth int) int {
	switch c := s.src[i]; c {
	case '"':
		i, _ = s.text(i)
		return i
	case '{', '[':
		return s.container(i, depth+1)
	case 't':
		return s.literal(i, "true")
	case 'f':
		return s.literal(i, "false")
	case 'n':
		return s.literal(i, "null")
	}
	return s.number(i)
}

func (s *scanner) container(i, depth int) int {
	if depth > MaxDepth {
		return s.fail(i, errTooDeep)
	}
	closer := s.src[i] + 2 // of both kinds of bracket
	if i = s.space(i + 1); s.src[i] == closer {
		return i + 1
	}
	for {
		if closer == '}' {
			if _, i, _ = s.name(i); i == failed {
				return failed
			}
		}
		if i = s.skip(i, depth); i == failed {
			return failed
		}
		switch i = s.space(i); s.src[i] {
		case ',':
			i = s.space(i + 1)
		case closer:
			return i + 1
		default:
			return s.expected(i, fmt.Sprintf("',' or %q", closer))
		}
	}
}

// name scans a key and its colon. It returns where the key's closing quote is and where the value starts.
func (s *scanner) name(i int) (quote, value int, escaped bool) {
	if s.src[i] != '"' {
		return 0, s.expected(i, "a key in double quotes"), false
	}
	end, escaped := s.text(i)
	if end == failed {
		return 0, failed, false
	}
	if i = s.space(end); s.src[i] != ':' {
		return 0, s.expected(i, "':'"), false
	}
	return end - 1, s.space(i + 1), escaped
}

func (s *scanner) literal(i int, word string) int {
	if string(s.src[i:i+len(word)]) == word {
		return i + len(word)
	}
	for n := 0; s.src[i] == word[n]; n++ {
		i++
	}
	return s.expected(i, "the rest of "+word)
}

func (s *scanner) number(i int) int {
	switch c := s.src[i]; {
	case c == '-':
		i++
	case c-'0' > 9:
		return s.expected(i, "a value")
	}
	if s.src[i] == '0' {
		i++
	} else if i = s.digits(i); i == failed {
		return failed
	}
	if s.src[i] == '.' {
		if i = s.digits(i + 1); i == failed {
			return failed
		}
	}
	if s.src[i]|0x20 != 'e' {
		return i
	}
	if i++; s.src[i] == '+' || s.src[i] == '-' {
		i++
	}
	return s.digits(i)
}

func (s *scanner) digits(i int) int {
	if s.src[i]-'0' > 9 {
		return s.expected(i, "a digit")
	}
	for {
		n := leadingDigits(word(s.src, i))
		if i += n; n < 8 {
			return i
		}
	}
}

// Multiplying a byte by ones repeats it through a word.
const (
	ones  = 0x0101010101010101
	highs = 0x80 * ones
)

func word(b []byte, i int) uint64 { return binary.LittleEndian.Uint64(b[i : i+8]) }

// firstMarked returns the index of the first byte whose high bit is set, or 8.
func firstMarked(w uint64) int { return bits.TrailingZeros64(w&highs) >> 3 }

func leadingDigits(w uint64) int { return firstMarked((w + 0x46*ones) | (w - '0'*ones)) }
