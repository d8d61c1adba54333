package xml

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/blockfile"
	"github.com/rowmill/rowmill/internal/xmlscan"
	"github.com/rowmill/rowmill/loader"
)

// A Loader writes a document with an element for each row, and a child of that for each column.
//
// A column whose name starts with @ is an attribute, a list repeats its element, and a null has
// xsi:nil. A row that holds a character that XML cannot, such as U+0000, fails.
type Loader struct {
	// Store, PartitionBy, MaxRows, MaxBytes, Append, FailIfExists and ReplaceKeys.
	loader.FileOptions[Loader, fileFormat]
}

// Write writes a file that appears whole or not at all. A path that ends in .gz or .zst is compressed.
func Write(path string) (l Loader) {
	l.Files, l.Format = loader.FilesAt(path), fileFormat{root: "rows", row: "row", scope: scope{{"xsi", instanceURI}}}
	return l
}

// WriteTo is like [Write], and copies the file to w when the run succeeds. It neither flushes nor closes w.
func WriteTo(w io.Writer) Loader {
	l := Write("")
	l.Files = loader.FilesTo(w)
	return l
}

// Elements names the root and each row's element. The defaults are rows and row.
func (l Loader) Elements(root, row string) Loader {
	l.Format.root, l.Format.row = root, row
	return l
}

// Namespace binds a prefix for the whole document. The empty prefix sets the default namespace.
func (l Loader) Namespace(prefix, uri string) Loader {
	l.Format.scope = slices.DeleteFunc(slices.Clone(l.Format.scope), func(b binding) bool { return b.prefix == prefix })
	l.Format.scope = append(l.Format.scope, binding{prefix, uri})
	return l
}

func (l Loader) String() string { return "XML(" + l.Files.String() + ")" }

// Prepare implements [loader.Loader].
func (l Loader) Prepare(ctx context.Context, setup loader.Setup) (loader.Target, error) {
	f := l.Format
	for _, name := range []string{f.root, f.row} {
		if name == "" || f.scope.escapeName(name) != name {
			return nil, fmt.Errorf("%q cannot name an element; if it has a prefix, bind that with Namespace", name)
		}
	}
	if _, err := f.head(); err != nil {
		return nil, err
	}
	return l.Files.Prepare(ctx, setup, blockfile.File(".xml", f))
}

type fileFormat struct {
	blockfile.NoSummary
	root, row string
	scope     scope
}

func (f fileFormat) String() string {
	return fmt.Sprintf("XML (rows %s, namespaces %q)", f.row, f.scope)
}
func (fileFormat) Needs() (columns, types bool)     { return false, false }
func (fileFormat) Check([]entry.Field, int64) error { return nil }

func (f fileFormat) head() (out []byte, err error) {
	out = []byte(`<?xml version="1.0" encoding="UTF-8"?>` + "\n<" + f.root)
	for _, b := range f.scope {
		if out = append(out, " xmlns"...); b.prefix != "" {
			out = append(out, ":"+b.prefix...)
		}
		if out, err = xmlscan.AppendEscaped(append(out, `="`...), b.uri, xmlscan.Start); err != nil || b.uri == "" || scope(nil).escapeName(b.prefix) != b.prefix {
			return nil, fmt.Errorf("the Namespace %q cannot have the prefix %q", b.uri, b.prefix)
		}
		out = append(out, '"')
	}
	return append(out, ">\n"...), nil
}

func (f fileFormat) Wrap(w io.Writer, _ []entry.Field, _ blockfile.Total[blockfile.NoSummary], blocks func(io.Writer) error) error {
	head, err := f.head()
	if err == nil {
		_, err = w.Write(head)
	}
	if err == nil {
		err = blocks(w)
	}
	if err == nil {
		_, err = io.WriteString(w, "</"+f.root+">\n")
	}
	return err
}
