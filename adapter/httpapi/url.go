package httpapi

import (
	"errors"
	"net/url"
	"slices"
	"strings"
)

// The parser's own errors would repeat the URL, credentials and all.
var (
	errBadURL  = errors.New("the URL is not a valid one that starts with http:// or https://")
	errBadLink = errors.New("the reply leads to something that is not a URL")
)

func parseURL(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		return nil, errBadURL
	}
	return u, nil
}

func resolve(base *url.URL, link string) (*url.URL, error) {
	u, err := base.Parse(strings.ReplaceAll(strings.TrimSpace(link), " ", "%20"))
	if err != nil {
		return nil, errBadLink
	}
	u.User, u.Fragment = nil, ""
	return u, nil
}

// A query is kept as it was written, since a server may have signed it.
func termsOf(u *url.URL) []string {
	return strings.FieldsFunc(u.RawQuery, func(r rune) bool { return r == '&' })
}

func readTerm(term string) pair {
	unescape := func(text string) string {
		if plain, err := url.QueryUnescape(text); err == nil {
			return plain
		}
		return text
	}
	name, value, _ := strings.Cut(term, "=")
	return pair{unescape(name), unescape(value)}
}

func parameterOf(u *url.URL, name string) (value string, ok bool) {
	for _, term := range termsOf(u) {
		if p := readTerm(term); p.name == name {
			return p.value, true
		}
	}
	return "", false
}

func withParameter(u *url.URL, name, value string) *url.URL {
	terms := slices.DeleteFunc(termsOf(u), func(term string) bool { return readTerm(term).name == name })
	changed := *u
	changed.RawQuery = strings.Join(append(terms, url.QueryEscape(name)+"="+url.QueryEscape(value)), "&")
	return &changed
}
