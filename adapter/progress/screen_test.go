package progress

import (
	"bytes"
	"strings"
	"testing"

	"github.com/vbauerster/mpb/v8"
)

func TestLineFitsTheTerminal(t *testing.T) {
	l := line{label: "CSV(東京の注文の一覧表.csv)", done: 0.999, details: []string{"1,000 rows", "5s left"}}
	for width, want := range map[int]string{
		80: "CSV(東京の注文の一覧… ████████████░  99%  1,000 rows  5s left",
		30: "CSV(東京… ████░  99%  1,000 r…",
	} {
		if got := l.draw(width); got != want {
			t.Errorf("%d: got %q", width, got)
		}
	}
}

func TestBarsKeepTheLastNews(t *testing.T) {
	var out bytes.Buffer
	b := &bars{container: mpb.New(mpb.WithOutput(&out), mpb.WithAutoRefresh())}
	b.update([]string{"a: completed"}, nil)
	if b.close(); !strings.Contains(out.String(), "a: completed\n") {
		t.Errorf("got %q", &out)
	}
}
