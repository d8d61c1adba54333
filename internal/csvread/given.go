package csvread

// What follows serves the formats that share the rules for CSV.

// ErrEncoding is the cause where text is not UTF-8.
var ErrEncoding = errEncoding

// Given returns the header of a file whose columns are known, and whose first record is at an offset and a line.
func Given(names []string, d Dialect, offset, line int64) *Header {
	return &Header{Layout: Layout{Dialect: d, Offset: offset, Line: line, MinFields: len(names), MaxFields: len(names)}, names: names}
}

// IsNullWord reports whether text stands for null in a column that is otherwise not text.
func IsNullWord(text []byte) bool { return isNullWord(text) }

// CountLines counts the line ends in text: LF, CRLF and CR.
func CountLines(text []byte) int64 { return countLines(text) }
