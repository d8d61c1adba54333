package excel

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/rowmill/rowmill/internal/expect"
	"github.com/rowmill/rowmill/internal/xmlscan"
)

func TestDroppedConnectionDoesNotEndAList(t *testing.T) {
	start := strings.NewReader("<sst>" + strings.Repeat("<si/>", 10_000))
	l := newList(io.MultiReader(start, iotest.ErrReader(fmt.Errorf("get: %w", io.EOF))))
	_, err := l.enter("sst", "si")
	expect.Is(t, err, nil)
	expect.Is(t, l.each("si", func(*xmlscan.Scanner) error { return nil }), io.ErrUnexpectedEOF)
}
