package excel_test

import (
	"testing"

	"github.com/rowmill/rowmill/adapter/excel"
	"github.com/rowmill/rowmill/internal/testformat"
)

func TestConformance(t *testing.T) { testformat.New("data.xlsx", excel.Read, excel.Write).Run(t) }
