package expr

import (
	"errors"
	"regexp"
	"strings"
)

// Matches is true if a regular expression, in the syntax of [regexp], matches anywhere in a string.
func (e Expr) Matches(pattern string) Expr {
	re, err := regexp.Compile(pattern)
	return map1("matches", re.MatchString).of(e, pattern).unless(err)
}

// Find is a group of the first match, where group 0 is all of it. It is null if there is none.
func (e Expr) Find(pattern string, group int) Expr {
	re, err := compileWithGroup(pattern, group)
	return try1("find", func(s string) (string, error) {
		if at := re.FindStringSubmatchIndex(s); at != nil && at[2*group] >= 0 {
			return s[at[2*group]:at[2*group+1]], nil
		}
		return "", errNull
	}).of(e, pattern, group).unless(err)
}

// FindAll is the list of a group's text in every match that it took part in.
func (e Expr) FindAll(pattern string, group int) Expr {
	re, err := compileWithGroup(pattern, group)
	return map1("find_all", func(s string) (found []string) {
		for _, at := range re.FindAllStringSubmatchIndex(s, -1) {
			if at[2*group] >= 0 {
				found = append(found, s[at[2*group]:at[2*group+1]])
			}
		}
		return found
	}).of(e, pattern, group).unless(err)
}

// FindGroups is the list of the first match and each of its groups, or null if there is no match.
func (e Expr) FindGroups(pattern string) Expr {
	re, err := regexp.Compile(pattern)
	return try1("find_groups", func(s string) ([]string, error) {
		if groups := re.FindStringSubmatch(s); groups != nil {
			return groups, nil
		}
		return nil, errNull
	}).of(e, pattern).unless(err)
}

// ReplaceMatches replaces every match. In the replacement, ${1} or ${name} stands for a group.
func (e Expr) ReplaceMatches(pattern string, replacement any) Expr {
	re, err := regexp.Compile(pattern)
	return try3("replace_matches", func(s, _, replacement string) (string, error) {
		return re.ReplaceAllString(s, replacement), nil
	}).of(e, pattern, replacement).unless(err)
}

func compileWithGroup(pattern string, group int) (*regexp.Regexp, error) {
	re, err := regexp.Compile(pattern)
	if err != nil {
		return nil, err
	}
	return re, within("the group", group, 0, re.NumSubexp())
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
