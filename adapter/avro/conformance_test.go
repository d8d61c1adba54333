package avro_test

import (
	"testing"

	"github.com/rowmill/rowmill/adapter/avro"
	"github.com/rowmill/rowmill/internal/testformat"
)

func TestConformance(t *testing.T) { testformat.New("data.avro", avro.Read, avro.Write).Run(t) }
