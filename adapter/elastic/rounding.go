package elastic

import (
	"bytes"
	"errors"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/cast"
	"github.com/rowmill/rowmill/internal/parse"
)

var errRoundedByUpdate = errors.New("an update would round this number to a float64: round it, cast it to a string, or write the whole document")

// roundedNumber returns a fraction in a document that does not survive as a float64, or "".
func roundedNumber(document []byte) string {
	if !hasLongNumeral(document) {
		return ""
	}
	for tokens := jsontext.NewDecoder(bytes.NewBuffer(document), jsontext.AllowDuplicateNames(true)); ; {
		token, err := tokens.ReadToken()
		if err != nil {
			return ""
		}
		if token.Kind() != '0' || !strings.ContainsAny(token.String(), ".eE") {
			continue
		}
		number, ok := parse.Number([]byte(token.String()))
		if _, err := cast.Value(number, entry.Float64Type); !ok || err != nil {
			return token.String()
		}
	}
}

func hasLongNumeral(text []byte) bool {
	const alwaysExact = 15
	length := 0
	for _, c := range text {
		if length++; c != '.' && c-'0' > 9 {
			length = 0
		} else if length > alwaysExact {
			return true
		}
	}
	return false
}
