package increment

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/parse"
	"github.com/rowmill/rowmill/rows"
)

// A mark stands for one row that has been delivered.
type mark struct {
	at   ordinal
	hash uint64
}

func (m mark) compare(n mark) int {
	return cmp.Or(cmp.Compare(m.at, n.at), cmp.Compare(m.hash, n.hash))
}

// marks are in order, and hold a mark as often as there were rows alike.
type marks []mark

// from returns the marks at or above an ordinal.
func (ms marks) from(floor ordinal) marks {
	i, _ := slices.BinarySearchFunc(ms, mark{at: floor}, mark.compare)
	return ms[i:]
}

// union holds each mark as often as the list that has it more often.
func (ms marks) union(others marks) (all marks) {
	for len(ms) > 0 && len(others) > 0 {
		switch order := ms[0].compare(others[0]); {
		case order > 0:
			all, others = append(all, others[0]), others[1:]
		case order == 0:
			others = others[1:]
			fallthrough
		default:
			all, ms = append(all, ms[0]), ms[1:]
		}
	}
	return slices.Concat(all, ms, others)
}

// MarshalJSON writes each mark as the step from the ordinal before it, and its hash.
func (ms marks) MarshalJSON() ([]byte, error) {
	var data []byte
	var at ordinal
	for _, m := range ms {
		data, at = binary.LittleEndian.AppendUint64(binary.AppendVarint(data, int64(m.at-at)), m.hash), m.at
	}
	return json.Marshal(data)
}

func (ms *marks) UnmarshalJSON(text []byte) error {
	var data []byte
	if err := json.Unmarshal(text, &data); err != nil {
		return err
	}
	for at := ordinal(0); len(data) > 0; {
		step, n := binary.Varint(data)
		if n <= 0 || len(data) < n+8 {
			return errors.New("the list of rows is cut short")
		}
		at += ordinal(step)
		*ms, data = append(*ms, mark{at, binary.LittleEndian.Uint64(data[n:])}), data[n+8:]
	}
	return nil
}

// hashes identifies each row by the given columns, or by all. The hashes are stored, so they depend
// on nothing that may differ from run to run: the order of columns, a column of nulls, or a widened type.
func (w *window) hashes(chunk rows.Rows, names []string) []uint64 {
	sums := make([]uint64, chunk.Len())
	for k, field := range chunk.Schema().Fields() {
		if names != nil && !slices.Contains(names, field.Name) {
			continue
		}
		column, seed := chunk.Column(k), xxh3.HashString(field.Name)
		// Keys such as 1.1 and 1.10 must stay apart, and a document's values have types of their own.
		mayDrift := !w.head.Schema.IsOpen() && (w.key() == nil || field.Name == w.Column)
		for i := range sums {
			v := column.Value(i)
			if mayDrift && v.Kind() == entry.KindString {
				v = spelt(v)
			}
			if !v.IsNull() {
				sums[i] += xxh3.HashStringSeed(plainText(v), seed)
			}
		}
	}
	return sums
}

// spelt returns the value that a text would be in a CSV column of its like, since one odd value
// turns such a column to text from one run to the next.
func spelt(v entry.Value) entry.Value {
	const longest = 64
	text := strings.Trim(v.Text(), " ")
	if slices.Contains(parse.NullWords[:], text) {
		return entry.Value{}
	} else if len(text) > longest {
		return v
	}
	data := []byte(text)
	if n, ok := parse.Number(data); ok {
		return n
	}
	if b, ok := parse.Bool(data); ok {
		return entry.Bool("", b).Value
	}
	switch m, ok := parse.ScanMoment(data); {
	case !ok:
		return v
	case m.Kind == entry.KindTime:
		return entry.Time("", time.Duration(m.Seconds)*time.Second+time.Duration(m.Nanos)).Value
	default:
		return entry.String("", momentText(time.Unix(m.Seconds-int64(m.Offset), int64(m.Nanos)))).Value
	}
}

func momentText(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) }

func plainText(v entry.Value) string {
	switch kind := v.Kind(); {
	case kind.IsBinary():
		return v.Text()
	case kind.IsTimestamp() || kind == entry.KindDate:
		return momentText(v.Time())
	case kind == entry.KindFloat64:
		return strconv.FormatFloat(v.Float(), 'f', -1, 64)
	}
	text := v.String()
	if v.Kind().IsNumber() && strings.Contains(text, ".") && !strings.ContainsAny(text, "eE") {
		return strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	return text
}
