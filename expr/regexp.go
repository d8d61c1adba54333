package expr

import (
	"errors"
	"strings"

	"github.com/rowmill/rowmill/internal/automaton"
)

// Matches is true if a regular expression, in the syntax of [regexp], matches anywhere in a string.
func (e Expr) Matches(pattern string) Expr {
	p, err := automaton.Compile(pattern)
	return map1("matches", p.Matches).of(e, pattern).unless(err)
}

// searching makes a function of a string that has a searcher to itself.
func searching[R any](name string, p *automaton.Pattern, f func(*automaton.Searcher, string) (R, error)) function {
	return adapt(name, []acceptor{acceptString}, func(c *call) func(int) (R, error) {
		searcher, texts := p.Searcher(), &c.args[0]
		return func(i int) (R, error) { return f(searcher, texts.Text(i)) }
	})
}

// Find is a group of the first match, where group 0 is all of it. It is null if there is none.
func (e Expr) Find(pattern string, group int) Expr {
	p, err := compileWithGroup(pattern, group)
	return searching("find", p, func(r *automaton.Searcher, s string) (string, error) {
		if at := r.First(s); len(at) > 0 && at[2*group] >= 0 {
			return s[at[2*group]:at[2*group+1]], nil
		}
		return "", errNull
	}).of(e, pattern, group).unless(err)
}

// FindAll is the list of a group's text in every match that it took part in.
func (e Expr) FindAll(pattern string, group int) Expr {
	p, err := compileWithGroup(pattern, group)
	return searching("find_all", p, func(r *automaton.Searcher, s string) (found []string, _ error) {
		for at := r.All(s); len(at) > 0; at = at[r.Width():] {
			if at[2*group] >= 0 {
				found = append(found, s[at[2*group]:at[2*group+1]])
			}
		}
		return found, nil
	}).of(e, pattern, group).unless(err)
}

// FindGroups is the list of the first match and each of its groups, or null if there is no match.
func (e Expr) FindGroups(pattern string) Expr {
	p, err := automaton.Compile(pattern)
	return searching("find_groups", p, func(r *automaton.Searcher, s string) ([]string, error) {
		at := r.First(s)
		if len(at) == 0 {
			return nil, errNull
		}
		groups := make([]string, len(at)/2)
		for k := range groups {
			if at[2*k] >= 0 {
				groups[k] = s[at[2*k]:at[2*k+1]]
			}
		}
		return groups, nil
	}).of(e, pattern).unless(err)
}

// ReplaceMatches replaces every match. In the replacement, ${1} or ${name} stands for a group.
func (e Expr) ReplaceMatches(pattern string, replacement any) Expr {
	p, err := automaton.Compile(pattern)
	return writing("replace_matches", []acceptor{acceptString, acceptString, acceptString}, func(c *call) writer {
		searcher, texts, replacements := p.Searcher(), readText[string](c, 0), readText[string](c, 2)
		return func(dst []byte, i int) []byte { return searcher.AppendReplaced(dst, texts(i), replacements(i)) }
	}).of(e, pattern, replacement).unless(err)
}

func compileWithGroup(pattern string, group int) (*automaton.Pattern, error) {
	p, err := automaton.Compile(pattern)
	if err != nil {
		return nil, err
	}
	return p, within("the group", group, 0, p.Groups())
}

// Like is SQL's: in a pattern for the whole string, % is any text, _ any one character, and a
// backslash makes the next character plain.
func (e Expr) Like(pattern string) Expr {
	pieces, err := likePieces(pattern)
	return map1("like", func(s string) bool { return matchPieces(s, pieces) }).of(e, pattern).unless(err)
}

// anyCharacter stands for _ in a piece. No UTF-8 text holds it.
const anyCharacter = "\xff"

// likePieces returns what lies between the pattern's percent signs.
func likePieces(pattern string) ([]string, error) {
	pieces, escaped := []string{""}, false
	for _, r := range pattern {
		last := &pieces[len(pieces)-1]
		switch {
		case escaped || !strings.ContainsRune(`\%_`, r):
			*last, escaped = *last+string(r), false
		case r == '_':
			*last += anyCharacter
		case r == '%':
			pieces = append(pieces, "")
		default:
			escaped = true
		}
	}
	if escaped {
		return nil, errors.New("the pattern ends with a backslash")
	}
	return pieces, nil
}

func matchPieces(s string, pieces []string) bool {
	s, ok := cutPiece(s, pieces[0])
	if !ok || len(pieces) == 1 {
		return ok && s == ""
	}
	for k, piece := range pieces[1:] {
		plain, _, _ := strings.Cut(piece, anyCharacter)
		last := k == len(pieces)-2
		if last && plain == piece {
			return strings.HasSuffix(s, piece)
		}
		for { // take the earliest place at which the piece fits
			at := strings.Index(s, plain)
			if at < 0 {
				return false
			}
			if rest, ok := cutPiece(s[at:], piece); ok && (!last || rest == "") {
				s = rest
				break
			}
			if s = s[at:]; s == "" {
				return false
			}
			s = s[len(head(s, 1)):]
		}
	}
	return true
}

func cutPiece(s, piece string) (rest string, ok bool) {
	for {
		plain, more, wild := strings.Cut(piece, anyCharacter)
		if s, ok = strings.CutPrefix(s, plain); !ok || !wild || s == "" {
			return s, ok && !wild
		}
		s, piece = s[len(head(s, 1)):], more
	}
}
