package csvread

import (
	"fmt"
	"iter"
	"math"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/rows"
)

// A Table is one or more files whose columns unite by name. It is stored as JSON.
type Table struct {
	Columns  []Column `json:"columns"`
	Files    []Layout `json:"files"`
	Spelling Spelling `json:"spelling"`
}

// A Column has the type that was declared for it, or else the one that its evidence leads to.
type Column struct {
	Name     string      `json:"name"`
	Declared *entry.Type `json:"declared,omitempty"`
	Evidence Evidence    `json:"evidence"`
	Stray    *Stray      `json:"stray,omitempty"`
	// AmongCommas means that some column of the sample has decimal commas.
	AmongCommas bool `json:"amongCommas,omitempty"`
}

// Guessed reports whether more values could change the column's type.
func (c *Column) Guessed() bool { return c.Declared == nil && !c.Evidence.final() }

func (c *Column) reading() reading {
	if c.Declared != nil {
		return reading{to: *c.Declared}
	}
	return c.Evidence.reading(c.AmongCommas)
}

// Add appends a file. Its names find the columns of the files before it as [rows.Schema.Resolve] has it.
func (t *Table) Add(h *Header) error {
	known, layout := t.Schema(), h.Layout
	names, uses := known.ResolveAll(h.names), map[string]int{}
	for _, name := range names {
		uses[name]++
	}
	for i, name := range h.names {
		if names[i] != name && uses[names[i]] == 1 {
			layout.Notes = append(layout.Notes, fmt.Sprintf("column %q is read as %q", name, names[i]))
			name = names[i]
		}
		k := known.Index(name)
		if k < 0 {
			k = len(t.Columns)
			t.Columns = append(t.Columns, Column{Name: name})
		}
		layout.Columns = append(layout.Columns, k)
	}
	if t.Files = append(t.Files, layout); len(t.Columns) > MaxColumns {
		return errTooWide
	}
	return nil
}

// Declare sets the declared types, once every file is added.
// Where the files are all empty, the declared columns become the table's.
func (t *Table) Declare(o *Options) error {
	if len(t.Columns) == 0 {
		for _, name := range o.Schema.Names() {
			t.Columns = append(t.Columns, Column{Name: name})
		}
	}
	found := t.Schema()
	for _, f := range o.Schema.Fields() {
		if f.Type.Kind.IsNested() {
			return fmt.Errorf("column %q: CSV cannot be read as %s; declare it as json", f.Name, f.Type)
		}
		name := found.Resolve(f.Name)
		if _, err := found.Type(name); err != nil {
			return fmt.Errorf("the declared schema does not match: %w", err)
		}
		if c := &t.Columns[found.Index(name)]; c.Declared != nil {
			return fmt.Errorf("column %q is declared twice", name)
		} else if f.Type.Kind != entry.KindAny {
			c.Declared = &f.Type
		}
	}
	for k := range t.Columns {
		if c := &t.Columns[k]; o.AllText && c.Declared == nil {
			c.Declared = &entry.StringType
		}
	}
	return nil
}

// Schema returns the columns with their present types.
func (t *Table) Schema() rows.Schema {
	fields := make([]entry.Field, len(t.Columns))
	for k := range t.Columns {
		fields[k] = entry.Field{Name: t.Columns[k].Name, Type: t.Columns[k].reading().to}
	}
	return rows.NewSchema(fields...)
}

// Observe returns the evidence in the first limit records of a block, for each wanted column.
func (t *Table) Observe(scratch *rows.Arena, file int, b *Block, wanted rows.ColumnSet, limit int) []Finding {
	return t.observe(b.grid(scratch, &t.Files[file], limit), file, wanted, func(work func()) { work() })
}

// Sample is like [Table.Observe] for a whole block, on all cores, since a run waits for it to start.
func (t *Table) Sample(file int, b *Block) []Finding {
	const small = 64 << 10
	if b.Size < small {
		return t.Observe(nil, file, b, rows.ColumnSet{}, math.MaxInt)
	}
	var columns errgroup.Group
	columns.SetLimit(2 * runtime.GOMAXPROCS(0))
	found := t.observe(b.grid(nil, &t.Files[file], math.MaxInt), file, rows.ColumnSet{}, func(work func()) {
		columns.Go(func() error { work(); return nil })
	})
	_ = columns.Wait() // none fails
	return found
}

// observe has run do the work for each column.
func (t *Table) observe(g *grid, file int, wanted rows.ColumnSet, run func(work func())) []Finding {
	layout, found := &t.Files[file], make([]Finding, len(t.Columns))
	for field, k := range layout.Columns {
		if c := &t.Columns[k]; c.Guessed() && wanted.Has(c.Name) {
			run(func() {
				s := speller{Spelling: t.Spelling, dialect: layout.Dialect}
				fields := g.values(nil, field)
				e, read := s.observe(c.Evidence, fields)
				if found[k].Evidence = e; e.final() {
					found[k].Stray = s.stray(g, file, layout, c, fields, read-1)
				}
			})
		}
	}
	return found
}

// Widen returns the table with more evidence for each column.
func (t *Table) Widen(found []Finding) *Table {
	wider := *t
	wider.Columns = slices.Clone(t.Columns)
	for k, more := range found {
		c := &wider.Columns[k]
		all := Finding{c.Evidence, c.Stray}.Join(more)
		c.Evidence, c.Stray = all.Evidence, all.Stray
	}
	return &wider
}

// EndSample draws what the columns of the sample tell about each other. It is done once,
// so that no type depends on which other columns a flow reads.
func (t *Table) EndSample() {
	commas := slices.ContainsFunc(t.Columns, func(c Column) bool {
		r := c.reading()
		return r.convention == commaDayFirst && r.to.Kind.IsNumber()
	})
	for k := range t.Columns {
		t.Columns[k].AmongCommas = commas
	}
}

// Doubt says, if the column is text only because its numbers or dates are ambiguous or have a stray among them, why and what to do.
func (c *Column) doubt() string {
	if c.Stray != nil {
		return fmt.Sprintf("column %q stays text: %s; declare its type with Schema to fail only such records, or use NullWords", c.Name, c.Stray.Problem)
	}
	if !c.reading().doubtful {
		return ""
	}
	advice := dateAdvice
	if c.Evidence[0].has(isNumber) || c.Evidence[1].has(isNumber) {
		advice = numberAdvice
	}
	return fmt.Sprintf("column %q stays text: %s", c.Name, advice)
}

// Notes yields a sentence for each column in doubt, with its name if the doubt has left it as text.
func (t *Table) Notes() iter.Seq2[string, string] {
	return func(yield func(note, column string) bool) {
		semicolons := slices.ContainsFunc(t.Files, func(l Layout) bool { return l.Separator == ';' })
		for k := range t.Columns {
			c, goOn := &t.Columns[k], true
			if c.doubt() != "" {
				goOn = yield(c.doubt(), c.Name)
			} else if semicolons && c.Evidence.pointInDoubt() {
				goOn = yield(fmt.Sprintf("column %q is read as fractions; if its points mark thousands, use DecimalComma", c.Name), "")
			}
			if !goOn {
				return
			}
		}
	}
}

const (
	dateAdvice   = "the order of day and month is not known; use DayFirst or MonthFirst"
	numberAdvice = "the decimal mark is not known; use DecimalPoint or DecimalComma"
)
