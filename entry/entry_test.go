package entry_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/rowmill/rowmill/entry"
)

func TestConstructorsRefuseWhatTheyCannotHold(t *testing.T) {
	for _, e := range []entry.Entry{
		entry.String("text", "\xff"),
		entry.JSON("json", "{"),
		entry.JSON("no json", ""),
		entry.Decimal("scale", entry.Dec{Scale: 39}),
		entry.Time("time", 25*time.Hour),
		entry.Timestamp("nanoseconds", time.Date(3000, 1, 1, 0, 0, 0, 1, time.UTC)),
		entry.Struct("fields", entry.Null("a"), entry.Null("a")),
		entry.List("item", entry.String("", "\xff").Value),
	} {
		if e.Err() == nil {
			t.Errorf("%v was accepted", e)
		}
	}
}

func TestTimestampKeepsInstantAndOffset(t *testing.T) {
	for _, want := range []time.Time{{}, time.Unix(-1, 1).UTC(), time.Unix(1e9, 0).In(time.FixedZone("", -3600))} {
		if got := entry.Timestamp("", want).Time(); got.Format(time.RFC3339Nano) != want.Format(time.RFC3339Nano) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestSavedTypes(t *testing.T) {
	want := entry.MapType(entry.DecimalType(9, 2), entry.ListType(entry.TimestampType(entry.Nanos, "+02:00")))
	var got entry.Type
	saved, _ := json.Marshal(want)
	if err := json.Unmarshal(saved, &got); err != nil || !got.Equal(want) {
		t.Errorf("%s read back as %v, %v", saved, got, err)
	}
	for _, bad := range []string{`2,"value":{"kind":"bool"}`, `1,"value":{"kind":"list"}`, `1,"value":{"kind":"new"}`} {
		if json.Unmarshal([]byte(`{"format":"type","version":`+bad+`}`), &got) == nil {
			t.Errorf("version %s was accepted", bad)
		}
	}
}
