package entry

import (
	"fmt"

	"github.com/rowmill/rowmill/internal/stored"
)

type savedType struct {
	Name      string      `json:"name,omitempty"` // as a field
	Kind      string      `json:"kind"`
	Precision uint8       `json:"precision,omitempty"`
	Scale     uint8       `json:"scale,omitempty"`
	Zone      string      `json:"zone,omitempty"`
	Fields    []savedType `json:"fields,omitempty"`
}

var typeFormat = stored.Format[savedType]{Name: "type", Version: 1}

// MarshalJSON writes the type in a versioned form.
func (t Type) MarshalJSON() ([]byte, error) { return typeFormat.Encode(t.saved("")), nil }

// UnmarshalJSON reads what MarshalJSON wrote.
func (t *Type) UnmarshalJSON(data []byte) error {
	saved, err := typeFormat.Decode(data)
	if err == nil {
		*t, err = saved.restore()
	}
	return err
}

func (t Type) saved(name string) savedType {
	s := savedType{Name: name, Kind: t.Kind.String(), Precision: t.Precision, Scale: t.Scale, Zone: t.Zone}
	for _, f := range t.Fields {
		s.Fields = append(s.Fields, f.Type.saved(f.Name))
	}
	return s
}

func (s savedType) restore() (Type, error) {
	t := Type{Precision: s.Precision, Scale: s.Scale, Zone: s.Zone}
	for t.Kind.String() != s.Kind {
		if t.Kind++; t.Kind > KindAny {
			return Type{}, fmt.Errorf("the saved type is of the unknown kind %q", s.Kind)
		}
	}
	for _, f := range s.Fields {
		inner, err := f.restore()
		if err != nil {
			return Type{}, err
		}
		t.Fields = append(t.Fields, Field{f.Name, inner})
	}
	if !t.wellFormed() {
		return Type{}, fmt.Errorf("the saved type is damaged: %v", t)
	}
	return t, nil
}

func (t Type) wellFormed() bool {
	switch t.Kind {
	case KindDecimal:
		return t.Precision <= MaxPrecision && t.Scale <= MaxPrecision
	case KindTimestamp, KindDateTime:
		return unitNames[t.Scale] != ""
	case KindList:
		return len(t.Fields) == 1
	case KindMap:
		return len(t.Fields) == 2
	}
	return t.Kind == KindStruct || t.Equal(Type{Kind: t.Kind})
}
