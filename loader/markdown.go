package loader

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

// A MarkdownLoader writes a table in GitHub's Markdown. Whatever in a name or a value would be
// taken for markup is escaped. A null, or a missing key, is the word null in italics.
type MarkdownLoader struct {
	to   Files
	null string
}

const markdownNull = "*null*"

// Markdown writes a file that appears whole or not at all.
func Markdown(path string) MarkdownLoader { return MarkdownLoader{FilesAt(path), markdownNull} }

// MarkdownTo writes to w, as [CSVTo] does.
func MarkdownTo(w io.Writer) MarkdownLoader { return MarkdownLoader{FilesTo(w), markdownNull} }

// Null sets the text that stands for null, which may be empty.
func (l MarkdownLoader) Null(text string) MarkdownLoader {
	l.null = string(markdownCell(nil, text, false))
	return l
}

// Store sets where the path is. The default is [storage.Local].
func (l MarkdownLoader) Store(s storage.Store) MarkdownLoader {
	l.to.Store = s
	return l
}

func (l MarkdownLoader) Prepare(ctx context.Context, setup Setup) (Target, error) {
	return l.to.prepareText(ctx, markdownSyntax{markup{"| ", " | ", " |\n", l.null, markdownCell}, setup.Schema}, setup)
}

func (l MarkdownLoader) Traits() Traits { return l.to.Traits() }
func (l MarkdownLoader) String() string { return l.to.describe("Markdown") }

type markdownSyntax struct {
	markup
	schema rows.Schema
}

func (s markdownSyntax) String() string  { return fmt.Sprintf("Markdown (null %q)", s.null) }
func (markdownSyntax) extension() string { return ".md" }

func (s markdownSyntax) frame(columns rows.Schema) frame {
	names := columns.Names()
	if len(names) == 0 {
		return frame{}
	}
	head := s.line(nil, len(names), func(out []byte, k int) []byte { return markdownCell(out, names[k], false) })
	return frame{head: string(s.line(head, len(names), func(out []byte, k int) []byte {
		if holdsNumbers(s.schema, names[k]) {
			return append(out, "--:"...)
		}
		return append(out, "---"...)
	}))}
}

func markdownCell(out []byte, text string, _ bool) []byte {
	inWord := func(i int) bool {
		return i >= 0 && i < len(text) && ('0' <= text[i] && text[i] <= '9' || 'a' <= text[i]|0x20 && text[i]|0x20 <= 'z')
	}
	for i := range len(text) {
		switch c := text[i]; {
		case c == ' ' && (i == 0 || i == len(text)-1): // it would be trimmed
			out = append(out, "&#32;"...)
		case c == '_' && inWord(i-1) && inWord(i+1):
			out = append(out, c)
		case strings.IndexByte("\\`*_[]|~$", c) >= 0,
			c == ':' && strings.HasPrefix(text[i:], "://"), c == '.' && strings.HasSuffix(text[:i], "www"): // a bare link would show the other escapes
			out = append(out, '\\', c)
		default:
			out = appendMarkup(out, c)
		}
	}
	return out
}
