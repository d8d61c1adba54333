package csvread

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/rowmill/rowmill/internal/parse"
	"github.com/rowmill/rowmill/rows"
)

// MaxColumns is the most columns that a table may have.
const MaxColumns = 100_000

var errTooWide = fmt.Errorf("there are more than %d columns, which is the limit", MaxColumns)

// Options are what the user said of the files. What they leave at zero is detected.
type Options struct {
	Separator                           byte
	NoQuotes, NoHeader, Ragged, AllText bool
	QuotedNulls                         bool
	Trim, SkipEmpty                     *bool
	Skip                                *int // lines
	SkipBelow                           int  // lines under the header
	SkipPrefixes, NullWords             []string
	Schema                              rows.Schema
	Spelling                            Spelling
}

// A Layout is how one file holds its records.
type Layout struct {
	Dialect
	// Offset and Line are where the first record starts.
	Offset int64 `json:"offset"`
	Line   int64 `json:"line"`
	// Columns gives each field's column in the table.
	Columns []int `json:"columns"`
	// A record has up to MaxFields fields, and those past Columns are empty. With under MinFields, it is short.
	MinFields int        `json:"minFields"`
	MaxFields int        `json:"maxFields"`
	Short     shortRules `json:"short,omitzero"`
	// SkipEmpty passes over lines of only separators.
	SkipEmpty bool `json:"skipEmpty,omitempty"`
	// SkipPrefixes start the records that are passed over.
	SkipPrefixes []string `json:"skipPrefixes,omitempty"`
	// NullWords are null in every column.
	NullWords []string `json:"nullWords,omitempty"`
	// HeaderLine is the header as it is written, if it has several names.
	HeaderLine string `json:"headerLine,omitempty"`
	// Units means that the first record looks like more of the header.
	Units bool `json:"units,omitempty"`
	// Notes tell what was detected that is not plain CSV.
	Notes []string `json:"notes,omitempty"`
}

// A Header is what the start of a file tells.
type Header struct {
	Layout
	names   []string
	sepLine bool
}

// Given returns the header of a file whose columns are known, and whose first record is at an offset and a line.
func Given(names []string, d Dialect, offset, line int64) *Header {
	return &Header{Layout: Layout{Dialect: d, Offset: offset, Line: line, MinFields: len(names), MaxFields: len(names)}, names: names}
}

func (h *Header) note(format string, args ...any) {
	h.Notes = append(h.Notes, fmt.Sprintf(format, args...))
}

// ErrShort is how [Detect] asks for more of the file.
var ErrShort = errors.New("the header has no end, as when a quote is left open")

// A Head is the start of a file.
type Head struct {
	// Text has [rows.Slack] spare bytes behind it.
	Text []byte
	// EOF means that it is the whole file, and Marked that a byte-order mark came before it.
	EOF, Marked bool
}

// Detect finds a file's layout.
// An error other than [ErrShort] is a [*rows.ValueError] that lacks its source.
func Detect(start Head, o *Options) (*Header, error) {
	head, eof := start.Text, start.EOF
	h := &Header{Layout: Layout{Dialect: Dialect{Separator: o.Separator, NoQuotes: o.NoQuotes}, SkipPrefixes: o.SkipPrefixes, NullWords: o.NullWords}}
	fail := func(at int, err error) error {
		return &rows.ValueError{Place: rows.Place{Line: 1 + CountLines(head[:at])}, Err: err}
	}
	if err := checkText(head); err != nil {
		return nil, fail(0, err)
	}
	if o.Separator == 0 && !o.NoHeader && startsAsJSON(head) {
		return nil, fail(0, errors.New("this is JSON, not CSV; to read it as CSV all the same, name its Separator"))
	}
	from := h.skipPreamble(head, o)
	scratch := sampleMemory.Get().(*rows.Arena)
	defer sampleMemory.Put(scratch)
	scratch.Reset()
	s, err := chooseSample(scratch, head[from:], eof, h.Dialect, o)
	switch {
	case err != nil:
		return nil, fail(from, err)
	case !eof && (len(s.lines) == 0 || len(s.lines) < s.header+o.SkipBelow+2 && len(head) < maxLookAhead):
		return nil, ErrShort
	case len(s.lines) == 0:
		if rest := s.dialect.Frame(nil, head[from+s.Size:], true); rest.OpenQuote > 0 {
			return nil, fail(from+s.Size, ErrOpenQuote)
		}
		h.Dialect, h.Offset, h.Line = s.dialect, int64(len(head)), 1
		return h, nil
	}
	first := &s.lines[s.header]
	if err := s.checkHeader(first, o); err != nil {
		return nil, fail(from+int(first.from), err)
	}
	h.Dialect = s.dialect
	below := s.lines[s.header:]
	if !o.NoHeader {
		below = below[min(1+o.SkipBelow, len(below)):]
	}
	h.describe(s, below, o)
	h.settleEmpty(s, start.Marked, o)
	h.name(s, below, o)
	switch {
	case !o.NoHeader:
		from += int(s.lines[len(s.lines)-len(below)-1].next)
	case len(h.names) > 1: // else the blank lines above are nulls
		from += int(first.from)
	}
	from = min(from, len(head))
	h.Offset, h.Line = int64(from), 1+CountLines(head[:from])
	return h, nil
}

// sampleMemory spares the collector where there are many small files.
var sampleMemory = sync.Pool{New: func() any { return new(rows.Arena) }}

// maxLookAhead is how far it is worth reading to see a record below the header.
const maxLookAhead = 1 << 20

var jsonStart = regexp.MustCompile(`^(\[\s*)?\{\s*"[^"\r\n]*"\s*:`)

// startsAsJSON looks at one byte first, since a match takes time for every byte of head.
func startsAsJSON(head []byte) bool {
	return len(head) > 0 && (head[0] == '[' || head[0] == '{') && jsonStart.Match(head)
}

func checkText(head []byte) error {
	switch {
	case bytes.HasPrefix(head, []byte("PK\x03\x04")), bytes.HasPrefix(head, []byte("\xD0\xCF\x11\xE0")):
		return errors.New("this is a workbook or an archive, not CSV")
	case bytes.HasPrefix(head, []byte("\x1F\x8B")):
		return errors.New("this is compressed with gzip, which is read only from a file whose name ends in .gz")
	case bytes.IndexByte(head[:min(len(head), 2)], 0) >= 0:
		return errors.New("the text is not UTF-8; name the file's encoding with Encoding, such as \"utf-16le\"")
	}
	return nil
}

// skipPreamble passes over the lines that the user said to, and a spreadsheet's sep= line.
func (h *Header) skipPreamble(head []byte, o *Options) (from int) {
	for skipped := 0; o.Skip != nil && skipped < *o.Skip && from < len(head); skipped++ {
		_, size := firstLine(head[from:])
		from += size
	}
	line, size := firstLine(head[from:])
	line, quoted := Dialect{}.unwrap(line)
	if len(line) != len("sep=;") || !bytes.EqualFold(line[:4], []byte("sep=")) || !CanSeparate(rune(line[4])) {
		return from
	}
	if quoted { // it may be the name of a lone column, whose values have quotes around any usual separator
		next, _ := firstLine(head[from+size:])
		if b := (Dialect{Separator: line[4]}).Frame(nil, append(rows.Alloc[byte](nil, len(next)+1)[:0], next...), true); b.fields < 2 || !strings.ContainsRune(parse.UsualSeparators, rune(line[4])) {
			return from
		}
	}
	h.Separator, h.sepLine = cmp.Or(h.Separator, line[4]), true
	return from + size
}

// CanSeparate reports whether c can be a separator.
func CanSeparate(c rune) bool { return c > 0 && c < utf8.RuneSelf && c != quote && !isLineEnd(byte(c)) }

func firstLine(text []byte) (line []byte, size int) {
	end := bytes.IndexAny(text, "\r\n")
	switch {
	case end < 0:
		return text, len(text)
	case bytes.HasPrefix(text[end:], []byte("\r\n")):
		return text[:end], end + 2
	}
	return text[:end], end + 1
}

func (s *sample) checkHeader(first *record, o *Options) error {
	switch {
	case len(first.fields) > MaxColumns:
		return errTooWide
	case o.NoHeader:
		return nil
	case !utf8.Valid(s.at(first.span)):
		return ErrEncoding
	}
	return first.fault
}

func (h *Header) describe(s *sample, below []record, o *Options) {
	if o.Separator == 0 && h.Separator != ',' {
		h.note("the separator is %q", h.Separator)
	}
	if o.Trim == nil && h.Padded {
		h.note("the spaces around fields are dropped; to keep them, use Trim(false)")
	}
	for i := range s.lines[:s.header] {
		h.note("passed over the title %.100q; to read it, use Skip(0)", s.at(s.lines[i].span))
	}
	if first := s.lines[s.header]; !o.NoHeader && slices.ContainsFunc(first.fields, s.isValue) && !s.namesYears(first.fields) {
		h.note("the header %.100q looks like data; if it is, use NoHeader", s.at(first.span))
	} else if !o.NoHeader && len(first.fields) > 1 {
		h.HeaderLine = string(s.at(first.span))
	}
	switch {
	case o.NoHeader || o.SkipBelow > 0 || len(below) < 2:
	case o.Skip == nil && (s.groupsNames(s.lines[s.header:]) || s.mayBeTitle(s.lines[s.header], below)):
		h.note("the header is mostly empty; if it is a title, and the names are further down, use Skip")
	case len(below) > 2 && s.width() > 1 && s.headsValues(below):
		h.Units = true
		h.note("%.100q looks like units or more of the header, and is read as data; to pass over it, use SkipBelowHeader(1)", s.at(below[0].span))
	}
}

// settleEmpty decides what "" and a line of only separators mean.
func (h *Header) settleEmpty(s *sample, marked bool, o *Options) {
	if h.QuotedNulls = o.QuotedNulls; !o.QuotedNulls && s.quotesEmptyFields() {
		h.note(`every field is in quotes, and "" in a column of text is the empty string; to read it as null, use QuotedNulls`)
	}
	// A program writes a row of nulls just as a spreadsheet does an empty one, but writes nothing above its header,
	// and a byte-order mark only for a spreadsheet.
	if o.SkipEmpty != nil {
		h.SkipEmpty = *o.SkipEmpty
	} else {
		h.SkipEmpty = s.width() > 1 && (s.header > 0 || s.emptyAbove || h.sepLine || marked)
	}
}

// name finds the columns, and how many fields a record may have.
func (h *Header) name(s *sample, below []record, o *Options) {
	first := s.lines[s.header].fields
	width := len(first)
	h.MinFields, h.MaxFields = width, width
	if named := s.filled(first); !o.NoHeader && named > 0 {
		used, fewest := named, math.MaxInt
		for _, r := range below {
			used, fewest = max(used, s.filled(r.fields)), min(fewest, len(r.fields))
		}
		if h.MinFields = named; used <= width && len(below) > 0 && !o.Ragged { // separators may trail the header, or every record
			width, h.MaxFields = used, max(width, fewest)
		}
	}
	if h.MaxFields > width {
		h.note("the empty fields at the ends of lines are passed over")
	}
	if o.Ragged {
		h.MinFields, h.MaxFields = 1, math.MaxInt32
	} else {
		h.Short = s.shortRules(below, h.MinFields)
	}
	h.names = make([]string, width)
	for i := 0; i < width && !o.NoHeader; i++ {
		name, quoted := s.dialect.value(s.at(first[i]))
		if quoted {
			name = appendUndoubled(nil, name)
		}
		h.names[i] = string(name)
	}
	if o.NoHeader && o.Schema.Len() == width && o.Schema.Index(numberedName(0)) < 0 {
		h.names = o.Schema.Names()
	}
	h.makeDistinct(!o.NoHeader)
}

func numberedName(i int) string { return "column_" + strconv.Itoa(i+1) }

// makeDistinct names the columns that have no name, or that of an earlier one.
func (h *Header) makeDistinct(tell bool) {
	taken, uses := map[string]bool{"": true}, map[string]int{}
	for _, name := range h.names {
		taken[name] = true
	}
	for i, written := range h.names {
		if uses[written]++; written != "" && uses[written] == 1 {
			continue
		}
		base := cmp.Or(written, numberedName(i))
		name := base
		for n := max(uses[base], 2); taken[name]; n++ {
			name = base + "_" + strconv.Itoa(n)
		}
		if h.names[i], taken[name] = name, true; tell {
			h.note("column %d, headed %q, is named %q", i+1, written, name)
		}
	}
}
