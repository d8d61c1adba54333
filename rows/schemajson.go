package rows

import (
	"fmt"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/stored"
)

type savedSchema struct {
	Fields []entry.Field `json:"fields"`
	Open   bool          `json:"open,omitempty"`
}

var schemaFormat = stored.Format[savedSchema]{Name: "schema", Version: 1}

// MarshalJSON writes the schema in a versioned form.
func (s Schema) MarshalJSON() ([]byte, error) {
	return schemaFormat.Encode(savedSchema{s.fields, s.open}), nil
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (s *Schema) UnmarshalJSON(data []byte) error {
	saved, err := schemaFormat.Decode(data)
	if err != nil {
		return err
	}
	if err := distinct(fieldNames(saved.Fields)); err != nil {
		return err
	}
	*s = Schema{open: saved.Open}.WithFields(saved.Fields...)
	return nil
}

func distinct(names []string) error {
	var seen nameIndex
	for i, name := range names {
		if err := CheckName(name); err != nil {
			return err
		}
		if int(seen.add(name)) != i {
			return fmt.Errorf("two columns are named %q", name)
		}
	}
	return nil
}
