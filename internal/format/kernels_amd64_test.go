//go:build !purego

package format

import (
	"testing"

	"golang.org/x/sys/cpu"
)

func TestWithoutAVX2(t *testing.T) {
	defer func(has bool) { cpu.X86.HasAVX2 = has }(cpu.X86.HasAVX2)
	cpu.X86.HasAVX2 = false
	t.Run("columns", TestColumnsAgreeWithValues)
	t.Run("documents", TestDocumentsKeepEachRowsKeys)
	t.Run("records", TestRecordsAgreeWithEncodingCSV)
}
