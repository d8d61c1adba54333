package parquet_test

import (
	"testing"

	"github.com/rowmill/rowmill/adapter/parquet"
	"github.com/rowmill/rowmill/internal/testformat"
)

func TestConformance(t *testing.T) {
	testformat.New("data.parquet", parquet.Read, parquet.Write).Run(t)
}
