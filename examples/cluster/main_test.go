package main

import (
	"os"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/expect"
	"github.com/rowmill/rowmill/internal/testservice"
)

func TestMain(m *testing.M) {
	if os.Getenv(workerVariable) != "" {
		main()
		return
	}
	m.Run()
}

func TestRun(t *testing.T) {
	testservice.Temporal(t)
	testservice.Postgres(t)
	var out strings.Builder
	expect.Is(t, run(t.Context(), &out), nil)
	expect.Equal(t, out.String(), "the workers read 300000 rows in 12 partitions\n"+
		"country,revenue,orders\nJP,1200000,100000\nPE,1100000,100000\nNO,1000000,100000\n")
}
