package arrow_test

import (
	"errors"
	"testing"

	apache "github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rowmill/rowmill/adapter/arrow"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/flow/flowtest/extractortest"
	"github.com/rowmill/rowmill/internal/expect"
	"github.com/rowmill/rowmill/internal/testformat"
	"github.com/rowmill/rowmill/rows"
)

func TestConformance(t *testing.T) {
	t.Run("File", testformat.New("data.arrow", arrow.Read, arrow.Write).Run)
	t.Run("Stream", testformat.New("data.arrows", arrow.Read, func(path string) arrow.Loader { return arrow.Write(path).Stream() }).Run)
	t.Run("Records", extractortest.Suite{Once: true, New: func(t *testing.T) extractortest.Put {
		return func(chunk rows.Rows) extractor.Extractor {
			reader, err := arrow.Records(t.Context(), flow.Extract(extractor.Chunks(chunk)), flow.ChunkSize(7))
			expect.Is(t, err, nil)
			defer reader.Release()
			var records []apache.RecordBatch
			for reader.Next() {
				reader.RecordBatch().Retain()
				records = append(records, reader.RecordBatch())
			}
			held, err := array.NewRecordReader(reader.Schema(), records)
			expect.Is(t, errors.Join(err, reader.Err()), nil)
			return arrow.FromRecords(held)
		}
	}}.Run)
}
