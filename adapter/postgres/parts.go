package postgres

import (
	"iter"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"
)

// checkParts is [checkText] for each part of an array, a range, a composite or a shape.
func checkParts(text string, t pgType) error {
	separators, parts := "{}[](),", t.parts
	switch text = strings.TrimSpace(text); t.category {
	case categoryArray:
		_, text, _ = strings.Cut(text, "{") // its bounds may come first
		separators = "{},"
	case categoryComposite:
		separators, text = ",", strings.TrimSuffix(strings.TrimPrefix(text, "("), ")")
	case categoryRange:
	case categoryShape:
		separators, parts = "{}[]()<>,;", []pgType{{oid: pgtype.Float8OID}}
	default:
		return nil
	}
	place := -1
	for part, quoted := range splitParts(text, separators) {
		if t.category == categoryComposite || place < 0 {
			place++
		}
		if trimmed := strings.TrimSpace(part); !quoted && t.category != categoryComposite {
			if part = trimmed; strings.EqualFold(part, "NULL") || t.category == categoryRange && strings.EqualFold(part, "empty") {
				continue
			}
		}
		if part != "" && place < len(parts) {
			if err := checkText(part, parts[place]); err != nil {
				return err
			}
		}
	}
	return nil
}

// splitParts yields what is between separators, without its quotes and escapes, and whether it had quotes.
func splitParts(text, separators string) iter.Seq2[string, bool] {
	return func(yield func(string, bool) bool) {
		var part []byte
		inQuotes, quoted := false, false
		for i := 0; i < len(text); i++ {
			switch c := text[i]; {
			case i+1 < len(text) && (c == '\\' || inQuotes && c == '"' && text[i+1] == '"'):
				i++
				part = append(part, text[i])
			case c == '"':
				if !quoted && strings.TrimSpace(string(part)) == "" {
					part = part[:0]
				}
				inQuotes, quoted = !inQuotes, true
			case inQuotes || strings.IndexByte(separators, c) < 0:
				part = append(part, c)
			default:
				if !yield(string(part), quoted) {
					return
				}
				part, quoted = part[:0], false
			}
		}
		yield(string(part), quoted)
	}
}
