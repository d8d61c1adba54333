package parquet

import (
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go/format"

	"github.com/rowmill/rowmill/entry"
)

// maxDepth keeps every level within a byte.
const maxDepth = 200

// levels say which of a leaf's entries belong to a node above it.
type levels struct {
	rep  byte // an entry starts a value of the node if it repeats at this level or below,
	slot byte // and is defined to this level at least;
	def  byte // from this level on, the value is not null
}

func (l levels) repeated() levels { return levels{l.rep + 1, l.def + 1, l.def + 1} }

func (l levels) starts(rep, def byte) bool { return rep <= l.rep && def >= l.slot }

// A node is a column, or a part of a nested one, as a file lays it out.
type node struct {
	entry.Field
	levels
	children []*node
	leaves   []*leaf
	refusal  error // why it cannot be read
}

// A leaf is a run of plain values, which each row group stores as one column chunk.
type leaf struct {
	*node
	index    int // among the file's leaves
	path     []string
	physical format.Type
	width    int   // of a stored value in bytes, or 0 for booleans and byte arrays
	ticks    uint8 // the digits of a second that a stored time counts
}

// An element is an entry of the footer's schema, with those below it.
type element struct {
	*format.SchemaElement
	children []*element
	path     []string
	index    int
}

func (e *element) is(r format.FieldRepetitionType) bool { return e.RepetitionType.V == r }

// parseSchema returns a file's columns and the number of its leaves.
func parseSchema(flat []format.SchemaElement) (columns []*node, leaves int, err error) {
	var next func(parent []string) (*element, error)
	next = func(parent []string) (*element, error) {
		if len(flat) == 0 || len(parent) > maxDepth {
			return nil, errors.New("its schema is cut short or too deep")
		}
		e := &element{SchemaElement: &flat[0], path: append(slices.Clip(parent), flat[0].Name), index: leaves}
		if flat = flat[1:]; e.NumChildren.V == 0 && e.Type.Valid && parent != nil {
			leaves++
		}
		for range e.NumChildren.V {
			child, err := next(e.path)
			if err != nil {
				return nil, err
			}
			e.children = append(e.children, child)
		}
		return e, nil
	}
	root, err := next(nil)
	if err != nil {
		return nil, 0, err
	} else if len(flat) > 0 {
		return nil, 0, errors.New("its schema has entries outside the root")
	}
	columns, err = fieldNodes(root, levels{})
	return columns, leaves, err
}

func fieldNodes(group *element, at levels) (nodes []*node, err error) {
	seen := map[string]bool{}
	for _, e := range group.children {
		if seen[e.Name] {
			err = fmt.Errorf("two fields are named %q", e.Name)
		} else if !utf8.ValidString(e.Name) {
			err = fmt.Errorf("the name %q is not UTF-8 text", e.Name)
		}
		seen[e.Name] = true
		nodes = append(nodes, fieldNode(e, at))
	}
	return nodes, err
}

func fieldNode(e *element, at levels) *node {
	if e.is(format.Repeated) {
		return nestedNode(e.Name, entry.KindList, at, valueNode(e, at.repeated()))
	}
	if e.is(format.Optional) {
		at.def++
	}
	return valueNode(e, at)
}

// valueNode describes one value of e, whose own repetition at has counted.
func valueNode(e *element, at levels) *node {
	if len(e.children) == 0 {
		return leafNode(e, at)
	}
	if inner := e.children[0]; len(e.children) == 1 && inner.is(format.Repeated) {
		switch logicalType(e.SchemaElement).(type) {
		case *format.ListType:
			if len(inner.children) != 1 || inner.children[0].is(format.Repeated) || inner.Name == "array" || inner.Name == e.Name+"_tuple" {
				return nestedNode(e.Name, entry.KindList, at, valueNode(inner, at.repeated())) // the older form, with two levels
			}
			return nestedNode(e.Name, entry.KindList, at, fieldNode(inner.children[0], at.repeated()))
		case *format.MapType:
			switch parts, _ := fieldNodes(inner, at.repeated()); len(parts) {
			case 1:
				return nestedNode(e.Name, entry.KindList, at, parts...)
			case 2:
				return nestedNode(e.Name, entry.KindMap, at, parts...)
			}
		}
	}
	fields, err := fieldNodes(e, at)
	n := nestedNode(e.Name, entry.KindStruct, at, fields...)
	n.refusal = errors.Join(n.refusal, err)
	return n
}

func nestedNode(name string, kind entry.Kind, at levels, children ...*node) *node {
	n := &node{Field: entry.Field{Name: name, Type: entry.Type{Kind: kind}}, levels: at, children: children}
	for _, child := range children {
		n.leaves, n.refusal = append(n.leaves, child.leaves...), errors.Join(n.refusal, child.refusal)
	}
	n.retype()
	return n
}

// retype gives a nested node the type that its children make up.
func (n *node) retype() {
	switch n.Type.Kind {
	case entry.KindList:
		n.Type = entry.ListType(n.children[0].Type)
	case entry.KindMap:
		n.Type = entry.MapType(n.children[0].Type, n.children[1].Type)
	case entry.KindStruct:
		n.Type = entry.StructType(fieldsOf(n.children)...)
	}
}

func fieldsOf(nodes []*node) []entry.Field {
	fields := make([]entry.Field, len(nodes))
	for k, n := range nodes {
		fields[k] = n.Field
	}
	return fields
}

var storedWidths = map[format.Type]int{format.Int32: 4, format.Int64: 8, format.Int96: 12, format.Float: 4, format.Double: 8}

func leafNode(e *element, at levels) *node {
	n := &node{Field: entry.Field{Name: e.Name}, levels: at}
	if !e.Type.Valid {
		n.refusal = errors.New("a group with no fields is not supported")
		return n
	}
	l := &leaf{node: n, index: e.index, path: e.path[1:], physical: e.Type.V, width: storedWidths[e.Type.V]}
	if l.physical == format.FixedLenByteArray {
		l.width = int(e.TypeLength.V)
	}
	n.leaves = []*leaf{l}
	n.Type, n.refusal = l.typeOf(logicalType(e.SchemaElement))
	return n
}
