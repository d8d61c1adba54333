package flow_test

import "testing"

func TestNameOfANestedKeySuggestsFlatten(t *testing.T) {
	_, err := openRows(t, `{"id":1,"sender":{"login":"a"}}`).Select("sender.login").Fetch(t.Context())
	wantError(t, err, `no column "sender.login"; to look inside "sender", use Flatten or Col("sender").Get("login")`)
}
