package chart

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"image/png"
	"io"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/plot/plotter"
	"pgregory.net/rapid"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/flow/flowtest"
	_ "github.com/rowmill/rowmill/internal/testseed"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

func csvFlow(t *testing.T, text string) flow.Flow {
	t.Helper()
	return flow.Extract(extractor.CSV(writeFile(t, "in.csv", text)))
}

func writeFile(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func drawn(t *testing.T, f flow.Flow, c Loader, options ...flow.Option) []byte {
	t.Helper()
	if _, err := f.Load(c).Run(t.Context(), options...); err != nil {
		t.Fatal(err)
	}
	content, err := os.ReadFile(c.files.Path)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func wantTexts(t *testing.T, svg []byte, want ...string) {
	t.Helper()
	var texts []string
	for decoder := xml.NewDecoder(bytes.NewReader(svg)); ; {
		token, err := decoder.Token()
		if err == io.EOF { //nolint:errorlint // as io.Reader has it
			break
		} else if err != nil {
			t.Fatal(err)
		}
		if text, ok := token.(xml.CharData); ok && len(bytes.TrimSpace(text)) > 0 {
			texts = append(texts, string(text))
		}
	}
	for _, text := range want {
		if !slices.Contains(texts, text) {
			t.Errorf("%q is not among %q", text, texts)
		}
	}
}

func svgPath(t *testing.T) string { return filepath.Join(t.TempDir(), "out.svg") }

func TestBarsSumAndKeepTextAsText(t *testing.T) {
	f := csvFlow(t, "name,n\n<b>&amp;,1200\nnull,-2.5\n,7\n<b>&amp;,34\n\"a\x1b\",\n")
	wantTexts(t, drawn(t, f, Bar(svgPath(t), "name", "n").Title("</text>$x$\x00!")),
		"</text>$x$ !", "<b>&amp;", "1,234", `"null"`, "-2.5", "null", `"a\x1b"`,
		"Not drawn: 1 point with null, NaN or infinity. Rows that share a bar are summed.")
}

func TestManyBarsKeepTheLargest(t *testing.T) {
	text := "name,n\n"
	for i := range 60 {
		text += fmt.Sprintf("name %d,%d\n", i, 1000+i)
	}
	svg := drawn(t, csvFlow(t, text), Bar(svgPath(t), "name", "n"))
	wantTexts(t, svg, "name 10", "1,059", "Only the 50 largest of 60 groups are drawn.")
	if bytes.Contains(svg, []byte(">name 9<")) {
		t.Error("a small bar is drawn")
	}
}

func TestStackedBarsGrowFromZeroBothWays(t *testing.T) {
	g := &group{sums: [8]float64{2, -1, 3, -4}, has: [8]bool{true, true, true, true}}
	bars, values := layOut([]*group{g}, 4, true)
	var got [][2]float64
	for _, b := range bars {
		got = append(got, [2]float64{b.base, b.tip})
	}
	if want := [][2]float64{{0, 2}, {0, -1}, {2, 5}, {-1, -5}}; !slices.Equal(got, want) || values.low != -5 || values.high != 5 {
		t.Errorf("got %v over %v, want %v", got, values, want)
	}
}

func TestTimeAxisIsInTheColumnsZone(t *testing.T) {
	zone := time.FixedZone("", 2*3600)
	var list []rows.Row
	for hour := range 5 {
		list = append(list, rows.NewRow(entry.Timestamp("at", time.Date(2026, 12, 31, 22+hour, 0, 0, 0, zone)), entry.Int("a", hour), entry.Int("b", 1)))
	}
	chunk, err := rows.Of(list...)
	if err != nil {
		t.Fatal(err)
	}
	wantTexts(t, drawn(t, flow.Extract(extractor.Chunks(chunk)), Line(svgPath(t), "at", "a", "b")), "22:00", "Dec 31 2026", "02:00", "Jan 1 2027", "a", "b")
}

func surveyed(t *testing.T, points ...point) *data {
	t.Helper()
	d := &data{zone: time.UTC, scan: func(visit func(*point) error) error {
		for _, p := range points {
			if err := visit(&p); err != nil {
				return err
			}
		}
		return nil
	}}
	if err := d.survey(); err != nil {
		t.Fatal(err)
	}
	return d
}

func TestLinesAreSortedBrokenAndThinned(t *testing.T) {
	d := surveyed(t, point{x: 30, y: 1}, point{x: 15, y: math.NaN()},
		point{x: 4, y: 5}, point{x: 0, y: 5}, point{x: 1, y: 9}, point{x: 2, y: 4}, point{x: 3, y: -9})
	got, err := traceLines(d, 3)
	want := [][]plotter.XYs{{{{X: 0, Y: 5}, {X: 1, Y: 9}, {X: 3, Y: -9}, {X: 4, Y: 5}}, {{X: 30, Y: 1}}}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v, want %v", got, err, want)
	}
}

func TestBinsIncludeTheirLowerEdge(t *testing.T) {
	for _, c := range []struct{ values, want []float64 }{
		{[]float64{0.1, 0.3, 0.3, 0.39, 0.5}, []float64{1, 0, 3, 1}},
		{[]float64{1, 2, 2, 3}, []float64{1, 2, 1}},
		{[]float64{7.5}, []float64{1}},
	} {
		var points []point
		for _, v := range c.values {
			points = append(points, point{x: v})
		}
		_, counts, err := countBins(surveyed(t, points...), 4)
		var got []float64
		for _, bin := range counts {
			got = append(got, bin[0])
		}
		if err != nil || !slices.Equal(got[:len(c.want)], c.want) {
			t.Errorf("%v: got %v, %v, want %v", c.values, got, err, c.want)
		}
	}
}

func TestScatterKeepsEveryPointsWeight(t *testing.T) {
	points := make([]point, 100_000)
	for i := range points {
		points[i] = point{x: float64(i % 317), y: float64(i % 331)}
	}
	marks, err := gatherMarks(surveyed(t, points...))
	total := 0.0
	for _, m := range marks {
		total += m.n
	}
	if err != nil || total != 100_000 || len(marks) > cellsAcross*cellsUp {
		t.Errorf("%d marks hold %v points: %v", len(marks), total, err)
	}
}

func TestScalesCoverTheirSpan(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d, n := data{isTime: rapid.Bool().Draw(t, "time"), zone: time.UTC}, rapid.IntRange(1, 50).Draw(t, "n")
		limit := farthest
		if d.isTime {
			limit = 1e13
		}
		for range 2 {
			d.x.add(rapid.Float64Range(-limit, limit).Draw(t, "x"))
		}
		s := d.xScale(d.x, n)
		if s.low() > d.x.low || s.high() < d.x.high || s.low() >= s.high() || len(s) > n+4 {
			t.Fatalf("%v in %d steps: %v", d.x, n, s)
		}
	})
}

func TestScaleCoversATinyNegativeBesideAHugeValue(t *testing.T) {
	if s := numberScale(span{low: -1e-184, high: 2e139}, 1); s.low() > -1e-184 {
		t.Errorf("got %v", s)
	}
}

func TestEveryKindDrawsOddRows(t *testing.T) {
	for _, text := range []string{"", "0,0\n", ",\n", "1e280,-1e280\n-1e280,1e-300\n1,NaN\n", "9007199254740992,1\n9007199254740994,1\n"} {
		floats := rows.NewSchema(entry.Field{Name: "x", Type: entry.Float64Type}, entry.Field{Name: "y", Type: entry.Float64Type})
		f, path := flow.Extract(extractor.CSV(writeFile(t, "in.csv", "x,y\n"+text)).Schema(floats)), filepath.Join(t.TempDir(), "out.PNG")
		for _, c := range []Loader{Bar(path, "x", "y"), Line(path, "x", "y"), Scatter(path, "x", "y"), Histogram(path, "x")} {
			config, err := png.DecodeConfig(bytes.NewReader(drawn(t, f, c.Size(300, 250))))
			if err != nil || config.Width != 600 || config.Height != 500 {
				t.Errorf("%s of %q: got %v, %v", c, text, config, err)
			}
		}
	}
}

func TestPictureIsTheSameAfterPartitionsAndRestarts(t *testing.T) {
	text := "x,y,s\n"
	for i := range 500 {
		text += fmt.Sprintf("%d,%d,%c\n", i, i*i%97, 'a'+i%3)
	}
	f, c := csvFlow(t, text), Scatter(svgPath(t), "x", "y").By("s")
	want := drawn(t, f, c)
	if !bytes.Equal(drawn(t, f, c, flow.Partitions(3), flow.ChunkSize(7)), want) {
		t.Error("partitions change the picture")
	}
	seen := 0
	f = f.Map(func(r rows.Row) (rows.Row, error) {
		if seen++; seen == 300 {
			return r, io.ErrClosedPipe
		}
		return r, nil
	})
	job := []flow.Option{flow.Job(batch.InMemory(), "draw", nil), flow.ChunkSize(50)}
	c.files.Path = svgPath(t)
	_, err := f.Load(c).Run(t.Context(), job...)
	if _, absent := os.Stat(c.files.Path); err == nil || absent == nil {
		t.Fatalf("a failed run gave %v, and %v for its file", err, absent)
	}
	if !bytes.Equal(drawn(t, f, c, job...), want) || seen >= 800 {
		t.Errorf("a restart changes the picture, or read all again: %d rows", seen)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	path := svgPath(t)
	closed := csvFlow(t, "n,word\n1,a\n2,a\n3,a\n4,a\n5,a\n6,a\n7,a\n8,a\n9,a\n")
	open := flow.Extract(extractor.JSON(writeFile(t, "in.ndjson", `{"n":1,"v":1}`+"\n"+`{"n":2,"v":"x"}`)))
	mixed := flow.Extract(flowtest.Extractor(t, "x\n1\n2026-01-01"))
	for want, f := range map[string]flow.Flow{
		"must end in .svg or .png":        closed.Load(Histogram(path+".jpg", "n")),
		`the nearest is "word"`:           closed.Load(Bar(path, "wort", "n")),
		"needs numbers, not string":       closed.Load(Line(path, "n", "word")),
		"more than 8 series":              closed.Load(Histogram(path, "n").By("n")),
		"only bars can be stacked":        closed.Load(Line(path, "n", "n").Stacked()),
		"each must be from 200":           closed.Load(Line(path, "n", "n").Size(0, 0)),
		`no row has a column "m"`:         open.Load(Line(path, "n", "m")),
		`in.ndjson:2: column "v": "x": `:  open.Load(Line(path, "n", "v")),
		"axis has both numbers and times": mixed.Load(Histogram(path, "x")),
	} {
		if _, err := f.Run(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if left, _ := os.ReadDir(filepath.Dir(path)); len(left) > 0 {
		t.Errorf("failed runs left %v", left)
	}
	report, err := open.Load(Line(path, "n", "v")).Run(t.Context(), flow.Skip(1, new(loader.Memory)))
	if err != nil || report.Counts.Skipped != 1 || report.Counts.Written != 1 {
		t.Errorf("got %v, %v", report.Counts, err)
	}
}
