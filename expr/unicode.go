package expr

import (
	"encoding/binary"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/graphemes"
	"github.com/mattn/go-runewidth"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/rows"
)

// Lower is a string in lower case, character by character and in no particular language.
func (e Expr) Lower() Expr { return changeCase("lower", 'A', strings.ToLower).of(e) }

// Upper is a string in upper case, character by character and in no particular language.
func (e Expr) Upper() Expr { return changeCase("upper", 'a', strings.ToUpper).of(e) }

// changeCase does a column of ASCII eight bytes at a time. There, it changes the 26 letters from first on.
func changeCase(name string, first byte, change func(string) string) function {
	return map1(name, change).amended(func(p *plan, _ []operand) error {
		general := p.run
		p.run = func(c *call) rows.Column {
			if out, ok := flipASCII(c.arena, &c.args[0], first); ok {
				return out
			}
			return general(c)
		}
		return nil
	})
}

func flipASCII(a *rows.Arena, c *rows.Column, first byte) (rows.Column, bool) {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	text := c.Data[c.Offsets[0]:c.Offsets[c.Len]]
	out := rows.Alloc[byte](a, len(text)+8)
	clear(out[copy(out, text):])
	for i := 0; i < len(text); i += 8 {
		word := binary.LittleEndian.Uint64(out[i:])
		if word&highs != 0 {
			return rows.Column{}, false
		}
		letters := (word + uint64(0x80-first)*ones) &^ (word + uint64(0x80-first-26)*ones) & highs
		binary.LittleEndian.PutUint64(out[i:], word^letters>>2)
	}
	offsets := rows.Alloc[int32](a, c.Len+1)
	for i := range offsets {
		offsets[i] = c.Offsets[i] - c.Offsets[0]
	}
	return rows.Column{Type: entry.StringType, Len: c.Len, Data: out[:len(text)], Offsets: offsets}, true
}

// Fold is a form of a string in which letter case makes no difference: "Straße" and "STRASSE" fold alike.
func (e Expr) Fold() Expr { return map1("fold", cases.Fold().String).of(e) }

// Capitalize puts a string's first character in upper case, and leaves the rest.
func (e Expr) Capitalize() Expr { return map1("capitalize", capitalize).of(e) }

func capitalize(s string) string {
	first := head(s, 1)
	return strings.ToTitle(first) + s[len(first):]
}

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) }

// Title puts the first character of each word in upper case, and the others in lower case.
func (e Expr) Title() Expr {
	return map1("title", func(s string) string {
		inside := false
		return strings.Map(func(r rune) rune {
			change := unicode.ToTitle
			if inside {
				change = unicode.ToLower
			}
			inside = inWord(r)
			return change(r)
		}, s)
	}).of(e)
}

// A Style is a way to write a name of several words.
type Style string

// The styles, each written in itself.
const (
	SnakeCase  Style = "snake_case"
	KebabCase  Style = "kebab-case"
	CamelCase  Style = "camelCase"
	PascalCase Style = "PascalCase"
)

// Apply rewrites a name. Its words end at anything but a letter or a digit, and before a capital,
// so "userID", "User ID" and "user_id" have the same ones.
func (s Style) Apply(name string) string {
	words := splitWords(name)
	for k := range words {
		if words[k] = strings.ToLower(words[k]); s == PascalCase || s == CamelCase && k > 0 {
			words[k] = capitalize(words[k])
		}
	}
	return strings.Join(words, joints[s])
}

var joints = map[Style]string{SnakeCase: "_", KebabCase: "-", CamelCase: "", PascalCase: ""}

func (s Style) check() error {
	if _, ok := joints[s]; !ok {
		return fmt.Errorf("there is no style %q", s)
	}
	return nil
}

func splitWords(s string) (words []string) {
	for run := range strings.FieldsFuncSeq(s, func(r rune) bool { return !inWord(r) }) {
		start, previous := 0, rune(0)
		for i, r := range run {
			next, _ := utf8.DecodeRuneInString(run[i+utf8.RuneLen(r):])
			if i > 0 && unicode.IsUpper(r) && (!unicode.IsUpper(previous) || unicode.IsLower(next)) {
				words, start = append(words, run[start:i]), i
			}
			previous = r
		}
		words = append(words, run[start:])
	}
	return words
}

// InStyle rewrites a string as [Style.Apply] does.
func (e Expr) InStyle(style Style) Expr {
	return map1("in_style", style.Apply).of(e, style).unless(style.check())
}

// Normalize puts a string in one of Unicode's normal forms, such as [norm.NFC].
func (e Expr) Normalize(form norm.Form) Expr {
	return map1("normalize", form.String).of(e, int(form)).unless(within("the form", int(form), int(norm.NFC), int(norm.NFKD)))
}

// plainLetters are the Latin letters that are not a plain one with an accent.
var plainLetters = strings.NewReplacer(strings.Fields(
	"ß ss ẞ SS æ ae Æ AE œ oe Œ OE ø o Ø O đ d Đ D ð d Ð D ł l Ł L þ th Þ TH ħ h Ħ H ı i")...)

// Unaccent writes Latin letters in ASCII: "Łódź" becomes "Lodz". Other scripts stay as they are.
func (e Expr) Unaccent() Expr { return map1("unaccent", unaccent).of(e) }

func unaccent(s string) string {
	latin := false
	return norm.NFC.String(plainLetters.Replace(strings.Map(func(r rune) rune {
		if !unicode.Is(unicode.Mn, r) {
			latin = unicode.Is(unicode.Latin, r)
		} else if latin {
			return -1
		}
		return r
	}, norm.NFD.String(s))))
}

// Slug is a string's words, unaccented and in lower case, with hyphens between them.
func (e Expr) Slug() Expr {
	return map1("slug", func(s string) string { return KebabCase.Apply(strings.ToLower(unaccent(s))) }).of(e)
}

// GraphemeLen is the number of characters in a string as a reader sees them: a flag is one.
func (e Expr) GraphemeLen() Expr {
	return map1("grapheme_len", func(s string) (n int64) {
		for clusters := graphemes.FromString(s); clusters.Next(); {
			n++
		}
		return n
	}).of(e)
}

// terminal ignores the machine's locale, which the package's own functions would not.
var terminal = &runewidth.Condition{StrictEmojiNeutral: true}

// Width is the number of cells that a string takes in a terminal.
func (e Expr) Width() Expr {
	return map1("width", func(s string) int64 { return int64(terminal.StringWidth(s)) }).of(e)
}
