package chart

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A strip is the points of one series in a column no wider than a dot. A line through its first,
// lowest, highest and last looks like one through them all.
type strip struct {
	first, lowest, highest, last plotter.XY
	filled, gap                  bool
}

func (s *strip) add(p plotter.XY) {
	if !s.filled {
		s.first, s.lowest, s.highest, s.last, s.filled = p, p, p, p, true
	}
	if p.X < s.first.X {
		s.first = p
	}
	if p.X >= s.last.X {
		s.last = p
	}
	if p.Y < s.lowest.Y {
		s.lowest = p
	}
	if p.Y > s.highest.Y {
		s.highest = p
	}
}

// traceLines returns the unbroken runs of each series. A gap that is narrower than a strip does not break one.
func traceLines(d *data, across int) ([][]plotter.XYs, error) {
	strips := make([][]strip, len(d.series))
	for k := range strips {
		strips[k] = make([]strip, across)
	}
	err := d.scan(func(p *point) error {
		if !math.IsNaN(p.x) {
			if s := &strips[d.seriesOf(p)][d.x.cell(p.x, across)]; p.drawable() {
				s.add(plotter.XY{X: p.x, Y: p.y})
			} else {
				s.gap = true
			}
		}
		return nil
	})
	runs := make([][]plotter.XYs, len(strips))
	for k := range strips {
		broken := true
		for _, s := range strips[k] {
			if !s.filled {
				broken = broken || s.gap
				continue
			}
			if broken {
				runs[k], broken = append(runs[k], nil), false
			}
			points := plotter.XYs{s.first, s.lowest, s.highest, s.last}
			slices.SortStableFunc(points, func(a, b plotter.XY) int { return cmp.Compare(a.X, b.X) })
			run := &runs[k][len(runs[k])-1]
			*run = append(*run, slices.Compact(points)...)
		}
	}
	return runs, err
}

func (p *picture) addLines(d *data) error {
	const fewPoints = 40
	runs, err := traceLines(d, int(2*p.width/pixel))
	if err != nil {
		return err
	}
	few, width := d.drawn <= fewPoints*int64(len(d.series)), 2*pixel
	if !few {
		width = 1.25 * pixel
	}
	p.setPlane(d)
	p.addGrid(false, true)
	p.Add(layer(func(c *draw.Canvas, at func(x, y float64) vg.Point) {
		for k := range runs {
			for _, run := range runs[k] {
				points := make([]vg.Point, len(run))
				for i, xy := range run {
					if points[i] = at(xy.X, xy.Y); few || len(run) == 1 {
						dot(c, palette[k], points[i], 1.5*width)
					}
				}
				c.StrokeLines(draw.LineStyle{Color: palette[k], Width: width}, points)
			}
		}
	}))
	return nil
}
