package httpapi

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

type style string

const (
	byLink   style = "Link header"
	byURL    style = "NextURL"
	byCursor style = "Cursor"
	byOffset style = "Offset"
	byNumber style = "PageNumber"
	onePage  style = "OnePage"
)

// A paging is how the next page is found.
type paging struct {
	Style     style
	Pointer   string
	Parameter string
	First     int64
}

// counts reports whether the reader makes up each next page by itself.
func (p paging) counts() bool { return p.Style == byOffset || p.Style == byNumber }

func (p paging) check() error {
	switch {
	case p.Pointer == "" && (p.Style == byURL || p.Style == byCursor):
		return fmt.Errorf(`%s needs a JSON pointer, such as "/next"`, p.Style)
	case p.Parameter == "" && (p.Style == byCursor || p.counts()):
		return fmt.Errorf("%s needs the name of a query parameter", p.Style)
	}
	return nil
}

// start returns the URL of the first page.
func (p paging) start(home *url.URL) (*url.URL, error) {
	given, ok := parameterOf(home, p.Parameter)
	if !p.counts() {
		return home, nil
	}
	if !ok || p.Style == byNumber {
		return withParameter(home, p.Parameter, strconv.FormatInt(p.First, 10)), nil
	}
	if _, err := strconv.ParseInt(given, 10, 64); err != nil {
		return nil, fmt.Errorf("the URL's parameter %q is not a whole number", p.Parameter)
	}
	return home, nil
}

// next returns the URL of the page after the one that was asked for, or nil.
func (p paging) next(asked *url.URL, r reply, content page) (*url.URL, error) {
	if p.counts() {
		// Only an empty page is the end: a short one may be all that the server gives at a time.
		step := int64(len(content.records))
		if step == 0 {
			return nil, nil
		}
		if p.Style == byNumber {
			step = 1
		}
		given, _ := parameterOf(asked, p.Parameter)
		n, err := strconv.ParseInt(given, 10, 64)
		return withParameter(asked, p.Parameter, strconv.FormatInt(n+step, 10)), err
	}
	text, err := p.lead(r.header, content.next)
	if text == "" || err != nil {
		return nil, err
	}
	if p.Style == byCursor {
		return withParameter(asked, p.Parameter, text), nil
	}
	return resolve(r.from, text)
}

// lead returns the link or the cursor that a reply gives, or "".
func (p paging) lead(header http.Header, raw []byte) (text string, err error) {
	switch {
	case p.Style == byLink:
		return nextLink(header), nil
	case raw == nil || raw[0] == 'n' || raw[0] == 'f':
		return "", nil
	case raw[0] == '"':
		err = json.Unmarshal(raw, &text)
		return text, err
	case p.Style == byCursor && (raw[0] == '-' || raw[0]-'0' <= 9):
		return string(raw), nil
	}
	return "", fmt.Errorf("the value at %q is not one that %s can use", p.Pointer, p.Style)
}

const linkParameter = `\s*;\s*([^\s=;,]*)\s*(?:=\s*("(?:[^"\\]|\\.)*"|[^;,]*))?`

var (
	linkPattern      = regexp.MustCompile(`<([^>]*)>((?:` + linkParameter + `)*)`)
	parameterPattern = regexp.MustCompile(linkParameter)
)

// nextLink reads Link headers as RFC 8288 defines them.
func nextLink(header http.Header) string {
	for _, link := range linkPattern.FindAllStringSubmatch(strings.Join(header.Values("Link"), ","), -1) {
		for _, parameter := range parameterPattern.FindAllStringSubmatch(link[2], -1) {
			relations := strings.Fields(strings.ToLower(strings.Trim(parameter[2], `"'`)))
			if strings.EqualFold(parameter[1], "rel") && slices.Contains(relations, "next") {
				return link[1]
			}
		}
	}
	return ""
}
