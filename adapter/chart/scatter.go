package chart

import (
	"image/color"
	"math"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/rowmill/rowmill/internal/human"
)

const mostDots, cellsAcross, cellsUp = 10_000, 160, 90

// A mark is one point, or the middle of those of one series in one cell of a grid.
type mark struct {
	series  int
	x, y, n float64
}

func gatherMarks(d *data) (marks []mark, _ error) {
	inCell := map[[3]int]int{}
	err := d.each(func(series int, p *point) {
		i := len(marks)
		if cell := [3]int{series, d.x.cell(p.x, cellsAcross), d.y.cell(p.y, cellsUp)}; d.drawn > mostDots {
			if earlier, ok := inCell[cell]; ok {
				i = earlier
			} else {
				inCell[cell] = i
			}
		}
		if i == len(marks) {
			marks = append(marks, mark{series: series})
		}
		m := &marks[i]
		m.n++
		m.x, m.y = m.x+(p.x-m.x)/m.n, m.y+(p.y-m.y)/m.n
	})
	return marks, err
}

func (p *picture) addScatter(d *data) error {
	const fewDots = 1000
	marks, err := gatherMarks(d)
	if err != nil {
		return err
	}
	radius, faintest, densest := 3*pixel, 0.75, 2.0
	if d.drawn > fewDots {
		radius, faintest = 2.2*pixel, 0.45
	}
	if d.drawn > mostDots {
		faintest = 0.15
		p.note(human.Things(d.drawn, "point") + "; a darker dot stands for more of them.")
	}
	for _, m := range marks {
		densest = max(densest, m.n)
	}
	p.setPlane(d)
	p.addGrid(true, true)
	p.Add(layer(func(c *draw.Canvas, at func(x, y float64) vg.Point) {
		for _, m := range marks {
			fill := palette[m.series]
			fill.A = uint8(255 * (faintest + (1-faintest)*math.Log(m.n)/math.Log(densest)))
			dot(c, fill, at(m.x, m.y), radius)
		}
	}))
	return nil
}

func dot(c *draw.Canvas, fill color.Color, at vg.Point, radius vg.Length) {
	c.DrawGlyphNoClip(draw.GlyphStyle{Color: fill, Radius: radius, Shape: draw.CircleGlyph{}}, at)
}
