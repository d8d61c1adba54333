package main

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/rows"
)

// flags holds the options of sources and targets. It remembers which were asked for, so that
// one that applies to neither end is refused and not ignored.
type flags struct {
	set    *pflag.FlagSet
	values map[string]any // pointers
	asked  map[string]bool
	err    error // the mistakes in values
}

func newFlags(cmd *cobra.Command) *flags {
	cmd.Flags().SortFlags = false
	return &flags{set: cmd.Flags(), values: map[string]any{}, asked: map[string]bool{}}
}

func (f *flags) toggle(name, usage string)   { f.values[name] = f.set.Bool(name, false, usage) }
func (f *flags) text(name, usage string)     { f.values[name] = f.set.String(name, "", usage) }
func (f *flags) number(name, usage string)   { f.values[name] = f.set.Int(name, 0, usage) }
func (f *flags) large(name, usage string)    { f.values[name] = f.set.Int64(name, 0, usage) }
func (f *flags) names(name, usage string)    { f.values[name] = f.set.StringSlice(name, nil, usage) }
func (f *flags) repeated(name, usage string) { f.values[name] = f.set.StringArray(name, nil, usage) }

// value returns a flag's value, and whether it was given.
func value[V any](f *flags, name string) (V, bool) {
	f.asked[name] = true
	return *f.values[name].(*V), f.set.Changed(name)
}

func (f *flags) on(name string) bool {
	on, _ := value[bool](f, name)
	return on
}

// given reports whether a flag is on or has a value, and leaves it to others to ask for it.
func (f *flags) given(name string) bool {
	on, isToggle := f.values[name].(*bool)
	return f.set.Changed(name) && (!isToggle || *on)
}

// turnOn applies an option that has no value, if its flag is on.
func turnOn[T any](f *flags, name string, to *T, option func(T) T) {
	if f.on(name) {
		*to = option(*to)
	}
}

// with applies an option, if its flag was given.
func with[T, V any](f *flags, name string, to *T, option func(T, V) T) {
	if v, given := value[V](f, name); given {
		*to = option(*to, v)
	}
}

// withAll is with for an option of several values.
func withAll[T any](f *flags, name string, to *T, option func(T, ...string) T) {
	with(f, name, to, func(t T, values []string) T {
		if len(values) == 0 {
			f.refuse("--%s is empty", name)
		}
		return option(t, values...)
	})
}

func withSeparator[T any](f *flags, name string, to *T, option func(T, rune) T) {
	with(f, name, to, func(t T, text string) T {
		if text == "tab" || text == `\t` {
			text = "\t"
		}
		if utf8.RuneCountInString(text) != 1 {
			f.refuse(`--%s is %q, and must be one character or "tab"`, name, text)
		}
		separator, _ := utf8.DecodeRuneInString(text)
		return option(t, separator)
	})
}

func withNamespaces[T any](f *flags, to *T, option func(T, string, string) T) {
	bindings, _ := value[[]string](f, "namespace")
	for _, binding := range bindings {
		prefix, uri, ok := strings.Cut(binding, "=")
		if !ok {
			f.refuse("--namespace is %q, and must be PREFIX=URI", binding)
		}
		*to = option(*to, prefix, uri)
	}
}

func withTypes[T any](f *flags, to *T, option func(T, rows.Schema) T) {
	if fields := f.types(); fields != nil {
		*to = option(*to, rows.NewSchema(fields...))
	}
}

func (f *flags) types() (fields []entry.Field) {
	declared, _ := value[[]string](f, "type")
	seen := map[string]bool{}
	for _, text := range declared {
		at := strings.LastIndexByte(text, '=')
		t, err := parseType(text[at+1:])
		switch {
		case at < 1 || err != nil:
			f.refuse("--type is %q, and must be COLUMN=TYPE, with a type such as string, int64, float64, bool, "+
				"decimal(10,2), date, datetime, timestamp or list<string>", text)
		case seen[text[:at]]:
			f.refuse("--type names the column %q twice", text[:at])
		default:
			seen[text[:at]] = true
			fields = append(fields, entry.Field{Name: text[:at], Type: t})
		}
	}
	return fields
}

// parseType reads a type as "rowmill schema" prints it. A bare timestamp or datetime has microseconds.
func parseType(text string) (entry.Type, error) {
	inner := strings.TrimRight(text, ">")
	if strings.HasSuffix(inner, "timestamp") {
		text = inner + "(us,UTC)" + text[len(inner):]
	} else if strings.HasSuffix(inner, "datetime") {
		text = inner + "(us)" + text[len(inner):]
	}
	return entry.ParseType(text)
}

func (f *flags) refuse(format string, args ...any) {
	f.err = errors.Join(f.err, usagef(format, args...))
}

// check returns the mistakes in the flags, once both ends have asked for theirs.
func (f *flags) check(work string) error {
	f.set.Visit(func(given *pflag.Flag) {
		if f.values[given.Name] != nil && !f.asked[given.Name] {
			f.refuse("--%s does not apply to %s", given.Name, work)
		}
	})
	return f.err
}

// String lists the flags that were given, whatever their order.
func (f *flags) String() string {
	var given []string
	f.set.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed && f.values[flag.Name] != nil {
			given = append(given, fmt.Sprintf("--%s=%q", flag.Name, flag.Value))
		}
	})
	return strings.Join(given, " ")
}
