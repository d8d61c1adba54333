package httpapi

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
)

// A guard keeps credentials from other origins, from errors and from checkpoints.
type guard struct {
	home   *url.URL
	others []string
	// given is the URL's own parameters. Any of them may be a key.
	given  []pair
	blanks *strings.Replacer
}

// A shorter header or parameter is taken for a setting, whose text may well appear by chance.
const shortestKey = 8

func newGuard(r Extractor, home *url.URL) (*guard, error) {
	g := &guard{home: home}
	for _, other := range r.others {
		u, err := parseURL(other)
		if err != nil {
			return nil, fmt.Errorf("AlsoFrom: %w", err)
		}
		g.others = append(g.others, originOf(u))
	}
	for _, term := range termsOf(home) {
		if p := readTerm(term); p.name != r.paging.Parameter {
			g.given = append(g.given, p)
		}
	}
	hidden := spellings(slices.Concat(r.secrets, likelyKeys(r.headers), likelyKeys(g.given)))
	g.given = append(g.given, r.auth...)
	slices.SortFunc(hidden, func(a, b string) int { return len(b) - len(a) })
	var replacements []string
	for _, secret := range hidden {
		replacements = append(replacements, secret, "[hidden]")
	}
	g.blanks = strings.NewReplacer(replacements...)
	return g, nil
}

func likelyKeys(pairs []pair) (keys []string) {
	for _, p := range pairs {
		if len(p.value) < shortestKey {
			continue
		}
		keys = append(keys, p.value)
		if _, token, _ := strings.Cut(p.value, " "); len(token) >= shortestKey { // after a scheme, as in "Token abc"
			keys = append(keys, token)
		}
	}
	return keys
}

func spellings(secrets []string) (all []string) {
	for _, s := range secrets {
		if s != "" {
			all = append(all, s, url.QueryEscape(s), url.PathEscape(s), strings.ReplaceAll(s, "/", `\/`))
		}
	}
	return all
}

func originOf(u *url.URL) string {
	port := cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	return u.Scheme + "://" + net.JoinHostPort(strings.ToLower(u.Hostname()), port)
}

// isHome reports whether u may be sent credentials: it has the URL's origin, or is its usual upgrade to TLS.
func (g *guard) isHome(u *url.URL) bool {
	upgraded := url.URL{Scheme: "https", Host: strings.TrimSuffix(g.home.Host, ":80")}
	return originOf(u) == originOf(g.home) || originOf(u) == originOf(&upgraded)
}

// admit says why u, which is not at home, may not be asked for.
func (g *guard) admit(u *url.URL) error {
	if !slices.Contains(g.others, originOf(u)) {
		return fmt.Errorf("the reply leads to %s, which is not the URL's origin; AlsoFrom allows that, without credentials", originOf(u))
	}
	for _, term := range termsOf(u) {
		if p := readTerm(term); slices.Contains(g.given, p) {
			return fmt.Errorf("the reply leads to %s with the URL's parameter %q, which may be a credential", originOf(u), p.name)
		}
	}
	if g.shows(u.String()) {
		return fmt.Errorf("the reply leads to %s with a credential in the link", originOf(u))
	}
	return nil
}

// shows reports whether text holds what may be a credential.
func (g *guard) shows(text string) bool { return g.hide(text) != text }

func (g *guard) hide(text string) string { return g.blanks.Replace(text) }

// A hiddenError words its cause without credentials, which a server may echo anywhere.
type hiddenError struct {
	text  string
	cause error
}

func (e hiddenError) Error() string { return e.text }
func (e hiddenError) Unwrap() error { return e.cause }
