package loader

import (
	"context"
	"fmt"
	"html"
	"io"

	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

// An HTMLLoader writes a page that is one table, with no script and nothing to fetch. Names and values
// are escaped. A number's cell has the class "number", and that of a null or a missing key the class "null".
type HTMLLoader struct {
	to     Files
	syntax htmlSyntax
}

// HTML writes a file that appears whole or not at all.
func HTML(path string) HTMLLoader { return HTMLLoader{to: FilesAt(path)}.Null("null") }

// HTMLTo writes to w, as [CSVTo] does.
func HTMLTo(w io.Writer) HTMLLoader { return HTMLLoader{to: FilesTo(w)}.Null("null") }

// Title names the page, and is the table's caption.
func (l HTMLLoader) Title(text string) HTMLLoader {
	l.syntax.title = text
	return l
}

// Fragment writes only the table element, for a page of your own.
func (l HTMLLoader) Fragment() HTMLLoader {
	l.syntax.fragment = true
	return l
}

// Null sets the text that stands for null, which may be empty.
func (l HTMLLoader) Null(text string) HTMLLoader {
	l.syntax.markup = markup{"<tr><td", "</td><td", "</td></tr>\n", string(appendHTML([]byte(` class="null">`), text)), htmlCell}
	return l
}

// Store sets where the path is. The default is [storage.Local].
func (l HTMLLoader) Store(s storage.Store) HTMLLoader {
	l.to.Store = s
	return l
}

func (l HTMLLoader) Prepare(ctx context.Context, setup Setup) (Target, error) {
	l.syntax.schema = setup.Schema
	return l.to.prepareText(ctx, l.syntax, setup)
}

func (l HTMLLoader) Traits() Traits { return l.to.Traits() }
func (l HTMLLoader) String() string { return l.to.describe("HTML") }

type htmlSyntax struct {
	markup
	schema   rows.Schema
	title    string
	fragment bool
}

func (s htmlSyntax) String() string {
	return fmt.Sprintf("HTML (title %q, fragment %t, null %q)", s.title, s.fragment, s.null)
}

func (htmlSyntax) extension() string { return ".html" }

const htmlStyle = `<style>
:root { color-scheme: light dark; font: 14px/1.4 system-ui, sans-serif; }
table { border-collapse: collapse; margin: 1em; }
caption { font-size: 1.3em; font-weight: 600; padding: .5em; text-align: left; }
th, td { border-bottom: 1px solid #8884; padding: .35em .7em; text-align: left; vertical-align: top; white-space: pre-wrap; unicode-bidi: isolate; }
th { background: Canvas; box-shadow: inset 0 -2px #888; position: sticky; top: 0; }
tbody tr:hover { background: #8882; }
.number { font-variant-numeric: tabular-nums; text-align: right; }
.null { color: #888; font-style: italic; }
</style>
`

func (s htmlSyntax) frame(columns rows.Schema) frame {
	head, tail := []byte("<table>\n"), "</tbody>\n</table>\n"
	if s.title != "" {
		head = append(appendHTML(append(head, "<caption>"...), s.title), "</caption>\n"...)
	}
	head = append(head, "<thead><tr>"...)
	for _, name := range columns.Names() {
		head = append(htmlCell(append(head, "<th"...), name, holdsNumbers(s.schema, name)), "</th>"...)
	}
	f := frame{head: string(head) + "</tr></thead>\n<tbody>\n", tail: tail}
	if !s.fragment {
		f.head = "<!DOCTYPE html>\n<meta charset=\"utf-8\">\n<title>" + html.EscapeString(s.title) + "</title>\n" + htmlStyle + f.head
	}
	return f
}

// htmlCell ends a cell's start tag, and adds its text.
func htmlCell(out []byte, text string, number bool) []byte {
	if number {
		out = append(out, ` class="number"`...)
	}
	return appendHTML(append(out, '>'), text)
}

func appendHTML(out []byte, text string) []byte {
	for i := range len(text) {
		out = appendMarkup(out, text[i])
	}
	return out
}
