package parquet

import "github.com/rowmill/rowmill/entry"

// layOut returns the node of a field as it is written, with its leaves numbered from 0.
func layOut(f entry.Field) (*node, error) {
	fields := []entry.Field{f}
	metadata, err := arrowMetadata(fields)
	if err != nil {
		return nil, err
	}
	parsed, err := parseFooter(&fileMeta{Schema: schemaElements(fields), KeyValueMetadata: metadata})
	if err != nil {
		return nil, err
	}
	return parsed.columns[0], parsed.columns[0].refusal
}
