package main

import (
	"testing"

	"github.com/rowmill/rowmill/examples/internal/story"
)

func TestStory(t *testing.T) {
	story.Check(t, run, map[string]string{"daily.svg": ">Old Town</text>", "weekend.png": "\x89PNG"})
}
