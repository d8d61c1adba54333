package rows

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/entry"
)

// FromRecord returns an Arrow record's rows. They stay valid after the record is released.
//
// A column whose layout is Rowmill's own shares the record's memory, which must not be changed
// afterwards. It is copied if an allocator other than Go's would take that memory back.
// Other layouts and units are converted, and a value that does not fit is an error.
// So is a column that would pass 2 GiB, as [ErrTooLarge]; a slice of the record may then fit.
func FromRecord(record arrow.RecordBatch) (_ Rows, err error) {
	defer func() {
		if cause := recover(); cause == ErrTooLarge { //nolint:errorlint // as checkOffset panics
			err = ErrTooLarge
		} else if cause != nil {
			panic(cause)
		}
	}()
	var names []string
	var columns []Column
	var keys *Column
	for k, field := range record.Schema().Fields() {
		data := record.Column(k).Data()
		c, err := importColumn(field, data)
		if err != nil {
			return Rows{}, &ValueError{Column: field.Name, Err: err}
		}
		if c = c.Slice(nil, 0, int(record.NumRows())); !collected(data) {
			c = ConcatColumns(nil, []Column{c})
		}
		switch version, ok := field.Metadata.GetValue(keysKey); {
		case !ok:
			names, columns = append(names, field.Name), append(columns, c)
		case version != keysVersion || c.Type.Kind != entry.KindString:
			return Rows{}, fmt.Errorf("column %q lists keys in format version %s, and this Rowmill reads version %s", field.Name, version, keysVersion)
		default:
			keys = &c
		}
	}
	if err := distinct(names); err != nil {
		return Rows{}, err
	}
	out := New(nil, int(record.NumRows()), names, columns)
	if keys == nil {
		return out, nil
	}
	return out.withKeys(keys)
}

// withKeys gives each row the listed keys that still are columns, and any other in which it has a value.
func (r Rows) withKeys(keys *Column) (Rows, error) {
	type layout struct{ listed, others []int32 }
	layouts := map[string]layout{}
	var shapes ShapeBuilder
	for i := range r.Len() {
		l, ok := layouts[keys.Text(i)]
		if !ok {
			var names []string
			if err := json.Unmarshal(keys.Bytes(i), &names); err != nil {
				return Rows{}, &ValueError{Column: keysColumn, Text: keys.Text(i), Err: err}
			}
			l.others = sequence(nil, 0, r.Schema().Len())
			for _, name := range names {
				if at := slices.Index(l.others, int32(r.Schema().Index(name))); at >= 0 {
					l.listed, l.others = append(l.listed, l.others[at]), slices.Delete(l.others, at, at+1)
				}
			}
			layouts[keys.Text(i)] = l
		}
		list := slices.Clip(l.listed)
		for _, k := range l.others {
			if !r.c.columns[k].IsNull(i) {
				list = append(list, k)
			}
		}
		shapes.Append(shapes.Intern(list))
	}
	return r.WithShapes(shapes.Shapes()), nil
}

// collected reports whether only the garbage collector frees data's memory. Arrow has no call
// that names a buffer's allocator; should the field go, every record is copied.
func collected(data arrow.ArrayData) bool {
	for _, b := range data.Buffers() {
		for ; b != nil; b = b.Parent() {
			allocator := reflect.ValueOf(b).Elem().FieldByName("mem")
			if allocator.Kind() != reflect.Interface || !allocator.IsNil() && allocator.Elem().Type() != reflect.TypeFor[*memory.GoAllocator]() {
				return false
			}
		}
	}
	if dictionary, _ := data.Dictionary().(*array.Data); dictionary != nil && !collected(dictionary) {
		return false
	}
	return !slices.ContainsFunc(data.Children(), func(child arrow.ArrayData) bool { return !collected(child) })
}

// An imported array is one on its way to being a column.
type imported struct {
	arrow.ArrayData
	dataType  arrow.DataType // the storage's, for an extension
	extension string
	valid     Bitmap
}

// part returns n values of the array's buffer k.
func part[T any](a imported, k, n int) []T {
	if a.Len() == 0 {
		return Zeroed[T](nil, n)
	}
	return reinterpret[T](a.bytes(k))[a.Offset() : a.Offset()+n]
}

func (a imported) bytes(k int) []byte {
	if a.Buffers()[k] == nil {
		return nil
	}
	return slices.Clip(a.Buffers()[k].Bytes())
}

func (a imported) bits(k int) Bitmap {
	return Bitmap(a.bytes(k)).slice(nil, a.Offset(), a.Offset()+a.Len())
}

func (a imported) isNull(i int) bool { return a.valid != nil && !a.valid.Get(i) }

func importColumn(field arrow.Field, data arrow.ArrayData) (Column, error) {
	a := imported{ArrayData: data, dataType: data.DataType()}
	a.extension, _ = field.Metadata.GetValue(extensionKey)
	if t, ok := a.dataType.(arrow.ExtensionType); ok {
		a.dataType, a.extension = t.StorageType(), t.ExtensionName()
	}
	if len(data.Buffers()) > 0 && data.NullN() != 0 && len(a.bytes(0)) > 0 {
		a.valid = a.bits(0)
	}
	switch t := a.dataType.(type) {
	case *arrow.NullType:
		return Column{Len: a.Len()}, nil
	case *arrow.DictionaryType:
		return a.dictionary(field, t)
	case *arrow.RunEndEncodedType:
		return a.runs(field)
	case arrow.UnionType:
		return a.union(t)
	case *arrow.StructType:
		return a.structs(t)
	case arrow.ListLikeType:
		return a.lists(t)
	}
	return a.scalars()
}

func (a imported) dictionary(field arrow.Field, t *arrow.DictionaryType) (Column, error) {
	values, err := importColumn(field, a.Dictionary())
	if err != nil {
		return Column{}, err
	}
	a.dataType = t.IndexType
	indexes, err := a.scalars()
	if err != nil {
		return Column{}, err
	}
	at := make([]int32, a.Len())
	for i := range at {
		index := indexes.Value(i)
		if at[i] = int32(index.Int()); index.IsNull() {
			at[i] = -1
		} else if index.Uint() >= uint64(values.Len) {
			return Column{}, fmt.Errorf("value %d lies outside its dictionary", i)
		}
	}
	return values.TakeOrNull(nil, at), nil
}

func (a imported) runs(field arrow.Field) (Column, error) {
	ends, err := importColumn(arrow.Field{}, a.Children()[0])
	if err != nil {
		return Column{}, err
	}
	values, err := importColumn(field, a.Children()[1])
	if err != nil {
		return Column{}, err
	}
	at, run := make([]int32, a.Len()), 0
	for i := range at {
		for ends.Value(run).Int() <= int64(a.Offset()+i) {
			run++
		}
		at[i] = int32(run)
	}
	return values.Take(nil, at), nil
}

func importChildren(fields []arrow.Field, data []arrow.ArrayData) (_ []Column, err error) {
	children := make([]Column, len(fields))
	for k, field := range fields {
		if children[k], err = importColumn(field, data[k]); err != nil {
			return nil, within(err, "field %q", field.Name)
		}
	}
	return children, nil
}

func (a imported) union(t arrow.UnionType) (Column, error) {
	children, err := importChildren(t.Fields(), a.Children())
	if err != nil {
		return Column{}, err
	}
	starts := make([]int32, len(children)+1)
	for k := range children {
		starts[k+1] = starts[k] + int32(children[k].Len)
	}
	at := sequence(nil, a.Offset(), a.Offset()+a.Len())
	if t.Mode() == arrow.DenseMode {
		copy(at, part[int32](a, 2, a.Len()))
	}
	for i, code := range part[arrow.UnionTypeCode](a, 1, a.Len()) {
		at[i] += starts[t.ChildIDs()[code]]
	}
	all := ConcatColumns(nil, children)
	return all.Take(nil, at), nil
}

// child imports some values of child k. A slice of an array still has the whole of each child.
func (a imported) child(k int, field arrow.Field, from, to int64) (Column, error) {
	data := array.NewSliceData(a.Children()[k], from, to)
	defer data.Release()
	return importColumn(field, data)
}

func (a imported) structs(t *arrow.StructType) (_ Column, err error) {
	fields, children := make([]entry.Field, t.NumFields()), make([]Column, t.NumFields())
	for k, field := range t.Fields() {
		fields[k].Name = field.Name
		if children[k], err = a.child(k, field, int64(a.Offset()), int64(a.Offset()+a.Len())); err != nil {
			return Column{}, within(err, "field %q", field.Name)
		}
	}
	return Column{Type: entry.StructType(fields...), Len: a.Len(), Valid: a.valid}.withChildren(children), distinct(fieldNames(fields))
}

func (a imported) lists(t arrow.ListLikeType) (Column, error) {
	if t.ID() != arrow.LIST && t.ID() != arrow.MAP {
		return a.gatheredLists(t)
	}
	offsets := part[int32](a, 1, a.Len()+1)
	first := offsets[0]
	items, err := a.child(0, t.ElemField(), int64(first), int64(offsets[a.Len()]))
	if err != nil {
		return Column{}, err
	}
	if first != 0 {
		offsets = Clone(nil, offsets)
		for i := range offsets {
			offsets[i] -= first
		}
	}
	c := Column{Type: entry.ListType(items.Type), Len: a.Len(), Valid: a.valid, Offsets: offsets, Children: []Column{items}}
	if t.ID() == arrow.MAP {
		c.Type = entry.MapType(entry.AnyType, entry.AnyType)
		return c.withChildren(items.Children), nil
	}
	return c, nil
}

// gatheredLists copies lists whose layout is not Rowmill's own.
func (a imported) gatheredLists(t arrow.ListLikeType) (Column, error) {
	lists := a.array().(array.ListLike)
	defer lists.Release()
	c := Column{Len: a.Len(), Valid: a.valid, Offsets: Zeroed[int32](nil, a.Len()+1)}
	first, last, count := int64(a.Children()[0].Len()), int64(0), 0
	for i := range c.Len {
		if from, to := lists.ValueOffsets(i); !a.isNull(i) && from < to {
			first, last, count = min(first, from), max(last, to), count+int(to-from)
		}
		c.Offsets[i+1] = int32(checkOffset(count))
	}
	first = min(first, last)
	checkOffset(int(last - first))
	items, err := a.child(0, t.ElemField(), first, last)
	if err != nil {
		return Column{}, err
	}
	at := make([]int32, 0, count)
	for i := range c.Len {
		for item, end := lists.ValueOffsets(i); item < end && !a.isNull(i); item++ {
			at = append(at, int32(item-first))
		}
	}
	c.Type = entry.ListType(items.Type)
	return c.withChildren([]Column{items.Take(nil, at)}), nil
}

// array returns the storage as an array, to be released.
func (a imported) array() arrow.Array {
	data := array.NewData(a.dataType, a.Len(), a.Buffers(), a.Children(), a.NullN(), a.Offset())
	defer data.Release()
	return array.MakeFromData(data)
}
