package flowtest_test

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/rows"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// T stands for a test whose failures are to be looked at.
type T struct {
	testing.TB
	failures strings.Builder
	folder   string
}

func (*T) Helper()                             {}
func (*T) Logf(string, ...any)                 {}
func (*T) Context() context.Context            { return context.Background() }
func (t *T) TempDir() string                   { return t.folder }
func (t *T) Errorf(format string, args ...any) { fmt.Fprintf(&t.failures, format, args...) }
func (t *T) Fatal(args ...any)                 { t.Fatalf("%s", fmt.Sprint(args...)) }

func (t *T) Fatalf(format string, args ...any) {
	t.Errorf(format, args...)
	runtime.Goexit()
}

// failures runs a test and returns what it reported.
func failures(test func(*T)) string {
	folder, err := os.MkdirTemp("", "flowtest")
	if err != nil {
		return err.Error()
	}
	defer os.RemoveAll(folder) //nolint:errcheck // it is temporary
	t, done := &T{folder: folder}, make(chan struct{})
	go func() {
		defer close(done)
		test(t)
	}()
	<-done
	return t.failures.String()
}

func example(test func(*T)) { fmt.Println(cmp.Or(failures(test), "ok")) }

func fails(t *testing.T, want string, test func(*T)) {
	t.Helper()
	if got := failures(test); !strings.Contains(got, want) {
		t.Errorf("want a failure with %q, got %q", want, got)
	}
}

// readBack reads what list holds when the flow runs.
func readBack(list *[]rows.Row) flow.Flow {
	return flow.Extract(extractor.Seq(func(yield func(rows.Row, error) bool) {
		for _, row := range *list {
			if !yield(row, nil) {
				return
			}
		}
	}))
}
