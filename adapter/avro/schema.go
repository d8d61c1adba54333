package avro

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/cast"
)

const (
	maxDepth = 100     // of a schema, and of a value of a recursive type
	maxTypes = 100_000 // in a schema, with each use of a named type spelt out
)

var errDeepTypes = fmt.Errorf("the types nest more than %d deep, which is the limit", maxDepth)

// An op is how a value is laid out in a block.
type op uint8

const (
	opNull op = iota
	opBool
	opInt
	opLong
	opTime   // a count of unit nanoseconds
	opRaw    // size bytes, which are a fixed-width value as they stand
	opBytes  // size bytes or, if size is negative, a length and that many
	opString // as opBytes, like the next two
	opDecimal
	opUUID
	opEnum
	opRecord
	opArray
	opMap
	opUnion
	opRecursive // a record within itself, which is read as JSON
)

// A node is one type of a file's schema.
type node struct {
	op       op
	to       entry.Type
	null     int64 // the branch that is null, if this is one of a union of two; else -1
	size     int
	unit     int64
	scale    int
	symbols  []string
	children []*node
	weight   int  // the nodes that it spells out
	cost     int  // the values that one of it always adds, whatever its lists and unions hold
	finished bool // of a record: all its fields are parsed
	// meant has, for a record, each field's type as Rowmill had it before it was written.
	meant []entry.Type
}

func leaf(o op, to entry.Type, size int) *node {
	return &node{op: o, to: to, null: -1, size: size, weight: 1, cost: 1}
}

func parent(o op, to entry.Type, children ...*node) *node {
	n := leaf(o, to, 0)
	for _, child := range children {
		n.adopt(child)
	}
	return n
}

func (n *node) adopt(child *node) {
	n.children, n.weight = append(n.children, child), n.weight+child.weight
	if n.op == opRecord {
		n.cost += child.cost
	}
}

// A definition is a type in Avro's JSON: a name, a union's branches, or an object.
type definition struct {
	Type      *definition  `json:"type"`
	Name      string       `json:"name,omitempty"`
	Namespace *string      `json:"namespace,omitempty"`
	Logical   string       `json:"logicalType,omitempty"`
	Precision json.Number  `json:"precision,omitempty"`
	Scale     json.Number  `json:"scale,omitempty"`
	Size      int          `json:"size,omitempty"`
	Symbols   []string     `json:"symbols,omitempty"`
	Items     *definition  `json:"items,omitempty"`
	Values    *definition  `json:"values,omitempty"`
	Fields    []definition `json:"fields,omitzero"`
	// Default is only written. The others keep what Avro cannot say of a field.
	Default   json.RawMessage `json:"default,omitempty"`
	MeantName *string         `json:"rowmill.name,omitempty"`
	MeantType *entry.Type     `json:"rowmill.type,omitempty"`

	word     string
	branches []definition
}

type plainDefinition definition

func (d *definition) UnmarshalJSON(text []byte) error {
	switch text[0] {
	case '"':
		return json.Unmarshal(text, &d.word)
	case '[':
		return json.Unmarshal(text, &d.branches)
	}
	return json.Unmarshal(text, (*plainDefinition)(d))
}

func (d definition) MarshalJSON() ([]byte, error) {
	switch {
	case d.word != "":
		return json.Marshal(d.word)
	case d.branches != nil:
		return json.Marshal(d.branches)
	}
	return json.Marshal(plainDefinition(d))
}

// parseSchema returns a file's rows as a record. Any other type is its one field, "value".
// It does not check names and defaults, which reading does not need and writers often get wrong.
func parseSchema(text []byte) (*node, error) {
	// Each level of a definition is scanned again, so one that is far too deep is refused first.
	for scan := jsontext.NewDecoder(bytes.NewReader(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)); ; {
		if _, err := scan.ReadToken(); err != nil {
			break
		} else if scan.StackDepth() > 4*maxDepth {
			return nil, errDeepTypes
		}
	}
	var d definition
	if err := json.Unmarshal(bytes.TrimSpace(text), &d); err != nil {
		return nil, err
	}
	n, err := names{}.parse(&d, "", 0)
	if err != nil || n.op == opRecord && n.null < 0 {
		return n, err
	}
	row := parent(opRecord, entry.StructType())
	row.addField("value", n, nil)
	return row, nil
}

func (n *node) addField(name string, child *node, meant *entry.Type) {
	n.adopt(child)
	n.to.Fields = append(n.to.Fields, entry.Field{Name: name, Type: child.to})
	n.meant = append(n.meant, *cmp.Or(meant, &child.to))
}

// names are the named types that have been defined, by full name.
type names map[string]*node

func (known names) parse(d *definition, space string, depth int) (n *node, err error) {
	switch {
	case d == nil || d.word == "" && d.branches == nil && d.Type == nil:
		return nil, errors.New("a type is missing")
	case depth > maxDepth:
		return nil, errDeepTypes
	case d.branches != nil:
		n, err = known.union(d, space, depth)
	case d.word != "":
		n, err = known.byName(d.word, d, space)
	case d.Type.word == "":
		n, err = known.parse(d.Type, space, depth+1)
	default:
		n, err = known.object(d, space, depth)
	}
	if err == nil && n.weight > maxTypes {
		err = fmt.Errorf("it has more than %d types, which is the limit", maxTypes)
	}
	return n, err
}

func (known names) byName(name string, d *definition, space string) (*node, error) {
	if n := primitive(name, d); n != nil {
		return n, nil
	}
	n := cmp.Or(known[space+"."+name], known[name], known["."+name])
	switch {
	case n == nil:
		return nil, fmt.Errorf("the type %q is not defined", name)
	case n.op == opRecord && !n.finished:
		again := leaf(opRecursive, entry.JSONType, 0)
		again.children = []*node{n}
		return again, nil
	}
	return n, nil
}

func (known names) object(d *definition, space string, depth int) (n *node, err error) {
	switch d.Type.word {
	case "array":
		if n, err = known.parse(d.Items, space, depth+1); err != nil {
			return nil, err
		}
		return parent(opArray, entry.ListType(n.to), n), nil
	case "map":
		if n, err = known.parse(d.Values, space, depth+1); err != nil {
			return nil, err
		}
		return parent(opMap, entry.MapType(entry.StringType, n.to), primitive("string", &definition{}), n), nil
	case "enum":
		n = leaf(opEnum, entry.StringType, 0)
		n.symbols = d.Symbols
	case "fixed":
		if n = fixed(d); d.Size < 0 {
			return nil, fmt.Errorf("the type %q has the size %d", d.Name, d.Size)
		}
	case "record", "error":
		n = parent(opRecord, entry.StructType())
	default:
		return known.byName(d.Type.word, d, space)
	}
	name := d.Name
	if dot := strings.LastIndexByte(name, '.'); dot >= 0 {
		space, name = name[:dot], name[dot+1:]
	} else if d.Namespace != nil {
		space = *d.Namespace
	}
	if known[space+"."+name] = n; n.op == opRecord {
		err = known.fields(n, d, space, depth)
	}
	return n, err
}

func (known names) fields(n *node, d *definition, space string, depth int) error {
	taken := map[string]bool{}
	for _, f := range d.Fields {
		name := *cmp.Or(f.MeantName, &f.Name)
		child, err := known.parse(f.Type, space, depth+1)
		if err == nil && taken[name] {
			err = errors.New("the record has two of that name")
		}
		if err == nil && f.MeantType != nil {
			err = cast.Check(child.to, *f.MeantType)
		}
		if err != nil {
			return fmt.Errorf("field %q: %w", name, err)
		}
		taken[name] = true
		n.addField(name, child, f.MeantType)
	}
	n.finished = true
	return nil
}

func (known names) union(d *definition, space string, depth int) (*node, error) {
	n := parent(opUnion, entry.NullType)
	for i := range d.branches {
		branch, err := known.parse(&d.branches[i], space, depth+1)
		if err != nil {
			return nil, err
		} else if branch.op == opUnion || branch.null >= 0 {
			return nil, errors.New("a union holds another union")
		}
		if n.adopt(branch); n.to.Kind == entry.KindNull {
			n.to = branch.to
		} else if branch.op != opNull && !branch.to.Equal(n.to) {
			n.to = entry.AnyType
		}
	}
	if null := slices.IndexFunc(n.children, func(c *node) bool { return c.op == opNull }); null >= 0 && len(n.children) == 2 {
		optional := *n.children[1-null]
		optional.null = int64(null)
		return &optional, nil
	}
	return n, nil
}
