package rowmill_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A page is a Markdown file, split into prose and Go blocks.
type page struct {
	path   string
	prose  []passage // a line each
	blocks []passage
}

type passage struct {
	line int
	text string
}

func TestManualLinks(t *testing.T) {
	pages := readManual(t)
	for _, p := range pages {
		for _, problem := range brokenLinks(p) {
			t.Error(problem)
		}
		listed := func(line passage) bool { return strings.Contains(line.text, "("+p.path+")") }
		if strings.HasPrefix(p.path, "docs/") && !slices.ContainsFunc(pages[0].prose, listed) {
			t.Errorf("README.md does not list %s", p.path)
		}
	}
}

func TestBrokenLinksAreFound(t *testing.T) {
	p := parsePage("page.md", "# `key=value` folders\n[a](#keyvalue-folders) [b](#folders)\n"+
		"[c](README.md#rowmill) [d](README.md#none) [e](none.md) [f](https://example.com) `g[h](i)`\n")
	want := []string{
		"page.md:2: #folders: no such heading",
		"page.md:3: README.md#none: no such heading",
		"page.md:3: none.md: no such file",
	}
	if got := brokenLinks(p); !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}

// readManual returns every page, the README first.
func readManual(t *testing.T) []page {
	t.Helper()
	var pages []page
	for _, pattern := range []string{"README.md", "C*.md", "docs/*.md", "bench/*.md"} {
		paths, _ := filepath.Glob(pattern) // the patterns are well formed
		for _, path := range paths {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			pages = append(pages, parsePage(filepath.ToSlash(path), string(text)))
		}
	}
	return pages
}

func parsePage(path, text string) page {
	p := page{path: path}
	var fenced, isGo bool
	for i, line := range slices.Collect(strings.Lines(text)) {
		language, fence := strings.CutPrefix(strings.TrimSpace(line), "```")
		switch {
		case fence:
			fenced = !fenced
			if isGo = fenced && language == "go"; isGo {
				p.blocks = append(p.blocks, passage{line: i + 2})
			}
		case isGo:
			p.blocks[len(p.blocks)-1].text += line
		case !fenced:
			p.prose = append(p.prose, passage{i + 1, line})
		}
	}
	return p
}

var (
	codeSpan    = regexp.MustCompile("`[^`]+`")
	link        = regexp.MustCompile(`\]\(([^):]+)\)`) // one with a colon leaves the repository
	heading     = regexp.MustCompile(`^#+ (.*\S)`)
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
)

func brokenLinks(p page) []string {
	var problems []string
	for _, line := range p.prose {
		for _, match := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(line.text, ""), -1) {
			if fault := p.follow(match[1]); fault != "" {
				problems = append(problems, fmt.Sprintf("%s:%d: %s: %s", p.path, line.line, match[1], fault))
			}
		}
	}
	return problems
}

// follow returns what is wrong with a link on the page, if anything.
func (p page) follow(target string) string {
	file, anchor, _ := strings.Cut(target, "#")
	if file != "" {
		path := filepath.Join(filepath.Dir(p.path), file)
		if _, err := os.Stat(path); err != nil {
			return "no such file"
		}
		text, _ := os.ReadFile(path) // a folder has no headings
		p = parsePage(path, string(text))
	}
	if anchor != "" && !slices.Contains(p.anchors(), anchor) {
		return "no such heading"
	}
	return ""
}

// anchors spells the page's headings as GitHub does in links.
func (p page) anchors() []string {
	var anchors []string
	for _, line := range p.prose {
		if match := heading.FindStringSubmatch(line.text); match != nil {
			title := notInAnchor.ReplaceAllString(strings.ToLower(match[1]), "")
			anchors = append(anchors, strings.ReplaceAll(title, " ", "-"))
		}
	}
	return anchors
}
