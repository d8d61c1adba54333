package keys

import (
	"testing"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/rows"
)

func TestIdentifyGivesAValueOneKeyInAnyCompany(t *testing.T) {
	values := []entry.Value{entry.Null("").Value}
	for _, text := range []string{"", "\x00", "\xff", "\xff\xff", "a", "a\xff", "\xffa"} {
		values = append(values, entry.Bytes("", []byte(text)).Value)
	}
	identify := func(values ...entry.Value) *rows.Column {
		return new(Identify(nil, len(values), []Field{{Type: entry.BytesType}}, []rows.Column{rows.ColumnOf(nil, values)}))
	}
	together, seen := identify(values...), map[string]bool{}
	for i, v := range values {
		key := identify(v).Text(0)
		if key != together.Text(i) || seen[key] {
			t.Errorf("%q has the keys %q and %q, or shares one", v, key, together.Text(i))
		}
		seen[key] = true
	}
}
