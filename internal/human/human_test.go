package human_test

import (
	"testing"
	"time"

	"github.com/rowmill/rowmill/internal/human"
)

func TestText(t *testing.T) {
	for _, c := range [][2]string{
		{human.Count(999), "999"}, {human.Count(-100_000), "-100,000"}, {human.Count(1_234_567), "1,234,567"},
		{human.Duration(1234567), "1.23ms"}, {human.Duration(59940 * time.Millisecond), "59.9s"}, {human.Duration(61400 * time.Millisecond), "1m1s"},
		{human.Line("a\x1b[0m\n"), `a\x1b[0m\n`}, {human.Pad("東京都", 4), "東… "},
		{human.Table(1, [][]string{{"a", "unused", "n"}, {"東京", "", "10"}}), "a      n\n東京  10\n"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
