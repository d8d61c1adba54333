package automaton

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func pick(r *rand.Rand, from ...string) string { return from[r.IntN(len(from))] }

func randomPattern(r *rand.Rand, depth int) string {
	if depth == 0 {
		return pick(r, "a", "a", "b", "b", "", "ab", ".", "(?s:.)", "[^a]", `\d`, `\w`, `\s`, "é", "(?i:k)", "^", "$", "(?m:^)", "(?m:$)", `\b`, `\B`)
	}
	x, y := randomPattern(r, r.IntN(depth)), randomPattern(r, depth-1)
	return pick(r, x+y, y+x, x+"|"+y, "("+y+")"+x, pick(r, "(", "(?:")+y+")"+pick(r, "*", "+", "?", "*?", "+?", "??", "{2}", "{0,2}", "{0}"))
}

func checkAgainstRegexp(t *testing.T, p *Pattern, r *Searcher, s string) {
	t.Helper()
	if got, want := p.Matches(s), p.general.MatchString(s); got != want {
		t.Fatalf("%q matches %q: got %v, want %v", p.general, s, got, want)
	}
	if got, want := r.First(s), p.general.FindStringSubmatchIndex(s); !slices.Equal(got, want) {
		t.Fatalf("first %q in %q: got %v, want %v", p.general, s, got, want)
	}
	if got, want := r.All(s), slices.Concat(p.general.FindAllStringSubmatchIndex(s, -1)...); !slices.Equal(got, want) {
		t.Fatalf("all %q in %q: got %v, want %v", p.general, s, got, want)
	}
	if got, want := string(r.AppendReplaced(nil, s, "<$1>")), p.general.ReplaceAllString(s, "<$1>"); got != want {
		t.Fatalf("replace %q in %q: got %q, want %q", p.general, s, got, want)
	}
}

func TestAgreesWithRegexp(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 4000 {
		pattern := randomPattern(r, 1+r.IntN(5))
		p, err := Compile(pattern)
		if err != nil || p.table == nil {
			t.Fatalf("%q has no table: %v", pattern, err)
		}
		searcher := p.Searcher()
		for range 20 {
			var s strings.Builder
			for range r.IntN(9) {
				s.WriteString(pick(r, "a", "a", "a", "b", "b", "ab", "1", " ", "\n", "K", pick(r, "\x00", "é", "\u212a", "\xff")))
			}
			checkAgainstRegexp(t, p, searcher, s.String())
		}
	}
}

func TestLargePatternsAreLeftToRegexp(t *testing.T) {
	for _, pattern := range []string{"[ab]*a[ab]{20}", strings.Repeat("(a)", 32), "a{1000}"} {
		p, err := Compile(pattern)
		if err != nil || p.table != nil {
			t.Fatalf("%q: got a table or the error %v", pattern, err)
		}
		checkAgainstRegexp(t, p, p.Searcher(), "b"+strings.Repeat("a", 40))
	}
}

func FuzzPattern(f *testing.F) {
	r := rand.New(rand.NewPCG(2, 2))
	for range 20 {
		f.Add(randomPattern(r, 3), "ab 1\naKé")
	}
	f.Fuzz(func(t *testing.T, pattern, s string) {
		if p, err := Compile(pattern); err == nil {
			checkAgainstRegexp(t, p, p.Searcher(), s)
		}
	})
}
