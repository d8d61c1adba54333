package flow_test

import (
	"testing"

	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/flow/flowtest"
	"github.com/rowmill/rowmill/internal/testservice"
)

// The figures were worked out independently, with exact decimal sums.
func TestVegaFigures(t *testing.T) {
	csv := func(name string) flow.Flow { return flow.Extract(extractor.CSV(testservice.Corpus(t, "vega/"+name))) }
	airports, flights, weather := csv("airports.csv"), csv("flights-airport.csv"), csv("seattle-weather.csv")
	penguins := flow.Extract(extractor.JSON(testservice.Corpus(t, "vega/penguins.json")))
	departures := flights.Join(airports.Rename("iata", "origin"), flow.On("origin"))
	n, sum := expr.Count().As("n"), func(column, name string) expr.Aggregate { return expr.Col(column).Sum().As(name) }
	for want, f := range map[string]flow.Flow{
		"n | a | b \n 3376 | 135077.84146143 | -331490.87876155": airports.Aggregate(n, sum("latitude", "a"), sum("longitude", "b")),
		"n \n 12":                              airports.Filter(expr.Col("state").Eq("NA")).Aggregate(n),
		"n \n 2":                               airports.Filter(expr.Col("iata").Eq("0E0").Or(expr.Col("iata").Eq("0E8"))).Aggregate(n),
		"n | a | b \n 5366 | 7009728 | 303":    flights.Aggregate(n, sum("count", "a"), expr.Col("origin").CountDistinct().As("b")),
		"n \n 5366":                            departures.Aggregate(n),
		"a \n 824597":                          departures.Filter(expr.Col("state").Eq("CA")).Aggregate(sum("count", "a")),
		"n | a | b \n 1461 | 4426.0 | 24017.5": weather.Aggregate(n, sum("precipitation", "a"), sum("temp_max", "b")),
		"n | a | b \n 344 | 1437000 | 15021.3": penguins.Aggregate(n, sum("Body Mass (g)", "a"), sum("Beak Length (mm)", "b")),
		"a | b \n 342 | 342":                   penguins.Aggregate(expr.Col("Body Mass (g)").Count().As("a"), expr.Col("Beak Length (mm)").Count().As("b")),
		"Sex | n \n MALE | 168 \n FEMALE | 165 \n null | 10 \n . | 1":                      penguins.GroupBy("Sex").Aggregate(n),
		"weather | n \n drizzle | 53 \n rain | 641 \n sun | 640 \n snow | 26 \n fog | 101": weather.GroupBy("weather").Aggregate(n),
	} {
		flowtest.Equal(t, f, want, flowtest.Approx(1e-9))
	}
}
