package main

import (
	"os"
	"strings"
	"testing"
)

func TestMain(m *testing.M) {
	if os.Getenv(childVariable) != "" {
		main()
		return
	}
	m.Run()
}

func TestResume(t *testing.T) {
	var out strings.Builder
	err := run(t.Context(), &out)
	if want := "the second run had 50000 rows left; 100000 were read in all, and the file has 100000\n"; err != nil || out.String() != want {
		t.Errorf("%q, %v", out.String(), err)
	}
}
