package elastic

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/transformer"
)

// HitsToRows turns each page of a [Search] into one row for each hit, made of its _source.
//
// Directly after Search it is fused with it: a Limit then shortens the search, only the needed
// columns are decoded, and a bad document fails alone rather than with its page.
func HitsToRows() transformer.Transformer { return hitsToRows{} }

type hitsToRows struct{}

const hitsColumn = "hits"

func (hitsToRows) String() string { return "elastic.HitsToRows()" }

// Fuse returns a search that gives the documents itself.
func (hitsToRows) Fuse(source extractor.Extractor) (extractor.Extractor, bool) {
	search, ok := source.(Extractor)
	if !ok || search.yields != pages {
		return source, false
	}
	search.yields = documents
	return search, true
}

func (hitsToRows) Bind(in rows.Schema) (transformer.Operator, error) {
	_, err := in.Type(hitsColumn)
	return transformer.Operator{
		Schema:   rows.OpenSchema(),
		Apply:    expandPages,
		Parallel: true,
		Pure:     true,
		Reads:    []string{hitsColumn},
	}, err
}

func expandPages(_ context.Context, in rows.Rows, out transformer.Output) error {
	pages := in.ColumnOrNull(hitsColumn)
	for i := range in.Len() {
		chunks, err := expand(pages.Value(i), in.Arena())
		if err != nil && !out.Fail(i, &rows.ValueError{Column: hitsColumn, Err: err}) {
			break
		}
		for _, chunk := range chunks {
			if err := out.Emit(chunk.MadeFrom(in, slices.Repeat([]int32{int32(i)}, chunk.Len()))); err != nil {
				return err
			}
		}
	}
	return nil
}

// expand returns the documents in the "hits" of a page.
func expand(hits entry.Value, arena *rows.Arena) ([]rows.Rows, error) {
	if hits.Kind() != entry.KindJSON {
		return nil, errors.New("the row is not a page of a search")
	}
	var p page
	if err := p.readHits(newReader([]byte(hits.Text()))); err != nil {
		return nil, fmt.Errorf("the row is not a page of a search: %w", err)
	}
	decoded := p.decode(rows.ColumnSet{}, extractor.Memory{Chunks: arena})
	if len(decoded.Failures) > 0 {
		return nil, decoded.Failures[0].Err
	}
	return decoded.Chunks, nil
}
