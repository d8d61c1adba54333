package chart

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/rowmill/rowmill/internal/human"
)

const drawnCategories, mostCategories = 50, 100_000

// A group is the bars of one category.
type group struct {
	name  string
	place int
	sums  [len(palette)]float64
	has   [len(palette)]bool
}

func (g *group) size() (size float64) {
	for _, sum := range g.sums {
		size += math.Abs(sum)
	}
	return size
}

// groups sums the points by category, and notes what the picture cannot show.
func (p *picture) groups(d *data) (groups []*group, _ error) {
	byName, summed := map[string]*group{}, false
	err := d.scan(func(pt *point) error {
		g := byName[string(pt.category)]
		if g == nil {
			if len(groups) == mostCategories {
				return fmt.Errorf("there are more than %d categories; use Limit, or draw a Line or a Histogram", mostCategories)
			}
			g = &group{name: string(pt.category), place: len(groups)}
			byName[g.name], groups = g, append(groups, g)
		}
		if k := d.seriesOf(pt); pt.drawable() {
			summed = summed || g.has[k]
			g.sums[k], g.has[k] = g.sums[k]+pt.y, true
		}
		return nil
	})
	if summed {
		p.note("Rows that share a bar are summed.")
	}
	if len(groups) > drawnCategories {
		p.note(fmt.Sprintf("Only the %d largest of %s are drawn.", drawnCategories, human.Things(int64(len(groups)), "group")))
		slices.SortStableFunc(groups, func(a, b *group) int { return cmp.Compare(b.size(), a.size()) })
		groups = groups[:drawnCategories]
		slices.SortFunc(groups, func(a, b *group) int { return a.place - b.place })
	}
	return groups, err
}

// A bar reaches from near to far along the categories, where group i is at i, and from base to tip along the values.
type bar struct {
	series               int
	near, far, base, tip float64
}

func layOut(groups []*group, series int, stacked bool) (bars []bar, values span) {
	const room = 0.76
	values.add(0)
	for i, g := range groups {
		var above, below float64
		for k, sum := range g.sums[:series] {
			b := bar{series: k, near: float64(i) - room/2, far: float64(i) + room/2}
			switch width := room / float64(series); {
			case !g.has[k]:
				continue
			case !stacked:
				b.near += float64(k) * width
				b.far = b.near + width
			case sum < 0:
				b.base, below = below, below+sum
			default:
				b.base, above = above, above+sum
			}
			b.tip = b.base + sum
			values.add(b.tip)
			bars = append(bars, b)
		}
	}
	return bars, values
}

func (p *picture) addBars(d *data, stacked bool) error {
	groups, err := p.groups(d)
	if err != nil {
		return err
	}
	bars, values := layOut(groups, len(d.series), stacked)
	abreast := len(d.series)
	if stacked {
		abreast = 1
	}
	slot := (p.width - 6*margin) / vg.Length(len(groups))
	flat := slices.ContainsFunc(groups, func(g *group) bool { return labelStyle.Width(g.name) > slot-6*pixel })
	categories, measures := &p.X, &p.Y
	across, steps := p.steps()
	if flat {
		categories, measures, steps = &p.Y, &p.X, across*2/3
		p.X.Label.Text, p.Y.Label.Text = p.Y.Label.Text, p.X.Label.Text
		p.Y.Scale = plot.InvertedScale{Normalizer: plot.LinearScale{}}
		p.height = max(p.height, vg.Length(len(groups))*max(lineHeight, vg.Length(abreast)*8*pixel)+9*margin)
	}
	names := make(plot.ConstantTicks, len(groups))
	for i, g := range groups {
		names[i] = plot.Tick{Value: float64(i), Label: human.Shorten(g.name, min(longestLabel, int(p.width/(16*pixel))))}
	}
	categories.Min, categories.Max, categories.Tick.Marker = -0.6, float64(len(groups))-0.4, names
	categories.Tick.Length = 4 * pixel

	labelled := abreast == len(d.series) && !slices.ContainsFunc(bars, func(b bar) bool {
		return flat && abreast > 1 || !flat && noteStyle.Width(valueLabel(b.tip)) > 0.76*slot/vg.Length(abreast)
	})
	room := (values.high - values.low) / 12 // for the labels beyond the tips
	if labelled && values.low < 0 {
		values.low -= room
	}
	if labelled && values.high > 0 {
		values.high += room
	}
	if s := numberScale(values, steps); labelled && values.low < values.high { // a grid would cross the labels
		setAxis(measures, s, values.low, values.high)
	} else {
		setAxis(measures, s, s.low(), s.high())
		p.addGrid(flat, !flat)
	}
	p.Add(layer(func(c *draw.Canvas, at func(x, y float64) vg.Point) {
		place := at
		if flat {
			place = func(category, value float64) vg.Point { return at(value, category) }
		}
		for _, b := range bars {
			fillBox(c, palette[b.series], place(b.near, b.base), place(b.far, b.tip))
			if labelled {
				labelTip(c, place((b.near+b.far)/2, b.tip), b.tip, flat)
			}
		}
	}))
	return nil
}

func labelTip(c *draw.Canvas, tip vg.Point, value float64, flat bool) {
	s, outward := noteStyle, vg.Length(math.Copysign(1, value))
	s.XAlign, s.YAlign = text.XCenter, text.YCenter
	if label := valueLabel(value); flat {
		c.FillText(s, tip.Add(vg.Point{X: outward * (s.Width(label)/2 + 4*pixel), Y: 1.5 * pixel}), label)
	} else {
		c.FillText(s, tip.Add(vg.Point{Y: outward * lineHeight / 2}), label)
	}
}
