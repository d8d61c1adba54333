package chart

import (
	"sort"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// countBins returns the edges of the bins, and the points of each series in each.
func countBins(d *data, bins int) (edges scale, counts [][len(palette)]float64, _ error) {
	covered := d.x
	if !covered.fractions {
		covered.high += 0.5 // so that the greatest whole number does not share the bin below it
	}
	edges = d.xScale(covered, bins)
	counts = make([][len(palette)]float64, len(edges)-1)
	return edges, counts, d.each(func(series int, p *point) {
		counts[sort.Search(len(counts)-1, func(i int) bool { return p.x < edges[i+1].Value })][series]++
	})
}

func (p *picture) addHistogram(d *data, bins int) error {
	edges, counts, err := countBins(d, bins)
	if err != nil {
		return err
	}
	var bars []bar
	heights := span{filled: true}
	for i, bin := range counts {
		b := bar{near: edges[i].Value, far: edges[i+1].Value}
		for k, n := range bin {
			if b.series, b.base, b.tip = k, b.tip, b.tip+n; n > 0 {
				bars = append(bars, b)
			}
		}
		heights.add(b.tip)
	}
	across, up := p.steps()
	covered := d.x
	covered.low, covered.high = edges.low(), edges.high()
	y := numberScale(heights, up)
	setAxis(&p.X, d.xScale(covered, across), covered.low, covered.high)
	setAxis(&p.Y, y, 0, y.high())
	p.addGrid(false, true)
	p.Add(layer(func(c *draw.Canvas, at func(x, y float64) vg.Point) {
		for _, b := range bars {
			from, to := at(b.near, b.base), at(b.far, b.tip)
			from.X += min(pixel, (to.X-from.X)/5)
			to.Y = max(to.Y, from.Y+pixel) // a bin that holds anything shows
			fillBox(c, palette[b.series], from, to)
		}
	}))
	return nil
}
