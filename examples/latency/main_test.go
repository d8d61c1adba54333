package main

import (
	"testing"

	"github.com/rowmill/rowmill/examples/internal/story"
)

func TestStory(t *testing.T) {
	story.Check(t, run, map[string]string{
		"latency.svg": ">v2</text>", "timeline.svg": ">10:30</text>", "search.png": "\x89PNG", "slowest.html": `<td class="number">473</td>`,
	})
}
