package filescan

import (
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/internal/jsonread"
	"github.com/rowmill/rowmill/rows"
)

// Documents decodes a piece whose record i is the JSON object documents[i].
func Documents(documents [][]byte, want rows.ColumnSet, origin rows.Origin, memory extractor.Memory) extractor.Decoded {
	result := jsonread.Documents(documents, want, origin, memory.Chunks, memory.Scratch)
	decoded := extractor.Decoded{Chunks: result.Chunks, Omitted: result.Omitted}
	for _, failure := range result.Failures {
		decoded.Failures = append(decoded.Failures, extractor.Failure(failure))
	}
	return decoded
}
