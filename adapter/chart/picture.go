package chart

import (
	"bytes"
	"image/color"
	"io"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/rowmill/rowmill/internal/human"
	"github.com/rowmill/rowmill/internal/table"
)

// palette is Okabe and Ito's, which people with any common colour blindness can tell apart.
var palette = [...]color.NRGBA{
	{0x00, 0x72, 0xb2, 0xff}, {0xe6, 0x9f, 0x00, 0xff}, {0x00, 0x9e, 0x73, 0xff}, {0xcc, 0x79, 0xa7, 0xff},
	{0x56, 0xb4, 0xe9, 0xff}, {0xd5, 0x5e, 0x00, 0xff}, {0x00, 0x00, 0x00, 0xff}, {0xf0, 0xe4, 0x42, 0xff},
}

var ink, faint, rule = color.Gray{0x22}, color.Gray{0x66}, color.Gray{0xe2}

const (
	pixel        = vg.Inch / 96
	margin       = 16 * pixel
	lineHeight   = 18 * pixel
	longestLabel = 40 // characters
)

func style(pixels vg.Length, c color.Color) text.Style {
	return text.Style{Color: c, Font: font.Font{Typeface: "Liberation", Variant: "Sans", Size: pixels * pixel}, Handler: plot.DefaultTextHandler}
}

var titleStyle, labelStyle, noteStyle = style(18, ink), style(12, ink), style(11, faint)

// A picture is a plot with the text around it.
type picture struct {
	*plot.Plot
	png           bool
	width, height vg.Length
	title         string
	series        []string
	notes         []string
}

func (c Loader) compose(d *data) (*picture, error) {
	p := &picture{
		Plot: plot.New(), png: c.extension() == ".png", title: plain(c.title),
		width: vg.Length(c.width) * pixel, height: vg.Length(c.height) * pixel,
	}
	if c.by != "" || len(c.values) > 1 {
		p.series = d.series
	}
	p.X.Label.Text, p.Y.Label.Text = plain(c.xLabel), plain(c.yLabel)
	for _, a := range []*plot.Axis{&p.X, &p.Y} {
		a.Label.TextStyle.Font, a.Label.TextStyle.Color, a.Label.Padding = labelStyle.Font, faint, 8*pixel
		a.Tick.Label.Font, a.Tick.Label.Color = labelStyle.Font, ink
		a.Color, a.Tick.Color, a.Padding = faint, faint, 0
	}
	if d.undrawn > 0 {
		p.note("Not drawn: " + human.Things(d.undrawn, "point") + " with null, NaN or infinity.")
	}
	if d.drawn == 0 {
		p.HideAxes()
		p.note("There is nothing to draw.")
		return p, nil
	}
	switch c.kind {
	case barKind:
		return p, p.addBars(d, c.stacked)
	case lineKind:
		return p, p.addLines(d)
	case scatterKind:
		return p, p.addScatter(d)
	}
	return p, p.addHistogram(d, c.bins)
}

// plain replaces what neither a font nor XML has.
func plain(s string) string {
	return strings.Map(func(r rune) rune {
		if strconv.IsGraphic(r) {
			return r
		}
		return ' '
	}, s)
}

func (p *picture) note(sentence string) { p.notes = append(p.notes, sentence) }

// steps returns how many labelled steps suit the width and the height.
func (p *picture) steps() (across, up int) {
	return max(int(p.width/(80*pixel)), 3), max(int(p.height/(60*pixel)), 3)
}

func setAxis(a *plot.Axis, s scale, low, high float64) {
	a.Min, a.Max, a.Tick.Marker = low, high, s.within(low, high)
}

// setPlane gives the axes the range of the points. That of time ends with them, unless it would have no labels.
func (p *picture) setPlane(d *data) {
	across, up := p.steps()
	x, y := d.xScale(d.x, across), numberScale(d.y, up)
	setAxis(&p.X, x, x.low(), x.high())
	if pad := (d.x.high - d.x.low) / 50; d.isTime && len(x.within(d.x.low, d.x.high)) >= 2 {
		setAxis(&p.X, x, d.x.low-pad, d.x.high+pad)
	}
	setAxis(&p.Y, y, y.low(), y.high())
}

// A layer draws with the plot's transforms. It leaves the axes as they are set.
type layer func(c *draw.Canvas, at func(x, y float64) vg.Point)

func (l layer) Plot(c draw.Canvas, p *plot.Plot) {
	x, y := p.Transforms(&c)
	l(&c, func(a, b float64) vg.Point { return vg.Point{X: x(a), Y: y(b)} })
}

func (p *picture) addGrid(vertical, horizontal bool) {
	grid := &plotter.Grid{}
	if vertical {
		grid.Vertical = draw.LineStyle{Color: rule, Width: pixel}
	}
	if horizontal {
		grid.Horizontal = draw.LineStyle{Color: rule, Width: pixel}
	}
	p.Add(grid)
}

func fillBox(c *draw.Canvas, fill color.Color, a, b vg.Point) {
	c.FillPolygon(fill, []vg.Point{a, {X: b.X, Y: a.Y}, b, {X: a.X, Y: b.Y}})
}

func (p *picture) write(w io.Writer) error {
	if p.png {
		canvas := vgimg.NewWith(vgimg.UseWH(p.width, p.height), vgimg.UseDPI(2*96))
		p.draw(draw.New(canvas))
		_, err := vgimg.PngCanvas{Canvas: canvas}.WriteTo(w)
		return err
	}
	canvas := vgsvg.New(p.width, p.height)
	p.draw(draw.New(canvas))
	var svg bytes.Buffer
	if _, err := canvas.WriteTo(&svg); err != nil {
		return err
	}
	// Arial has the same measures, for viewers that lack the font. Text cannot match, since its quotes are escaped.
	const family = `style="font-family:Liberation Sans`
	_, err := w.Write(bytes.ReplaceAll(svg.Bytes(), []byte(family), []byte(family+",Arial,Helvetica,sans-serif")))
	return err
}

func (p *picture) draw(c draw.Canvas) {
	fillBox(&c, color.White, c.Min, c.Max)
	c = draw.Crop(c, margin, -1.5*margin, margin/2, -margin/2)
	for _, line := range wrap(titleStyle, p.title, c.Size().X) {
		c.Max.Y -= 1.4 * lineHeight
		c.FillText(titleStyle, vg.Point{X: c.Min.X, Y: c.Max.Y}, line)
	}
	c.Max.Y = p.drawLegend(c) - margin
	notes := wrap(noteStyle, strings.Join(p.notes, " "), c.Size().X)
	for i := range notes {
		c.FillText(noteStyle, c.Min, notes[len(notes)-1-i])
		c.Min.Y += lineHeight
	}
	p.Draw(c)
}

// drawLegend lists the series above the plot, where they hide nothing, and returns where they end.
func (p *picture) drawLegend(c draw.Canvas) vg.Length {
	const swatch = 10 * pixel
	at := vg.Point{X: c.Max.X, Y: c.Max.Y}
	for i, name := range p.series {
		name = human.Shorten(name, longestLabel)
		width := 1.5*swatch + labelStyle.Width(name)
		if at.X+width > c.Max.X {
			at = vg.Point{X: c.Min.X, Y: at.Y - 1.2*lineHeight}
		}
		fillBox(&c, palette[i], at.Add(vg.Point{Y: 2 * pixel}), at.Add(vg.Point{X: swatch, Y: swatch + 2*pixel}))
		c.FillText(labelStyle, at.Add(vg.Point{X: 1.5 * swatch}), name)
		at.X += width + margin
	}
	return at.Y
}

func wrap(s text.Style, words string, width vg.Length) []string {
	if words == "" {
		return nil
	}
	if s.Width(words) > width {
		words = table.Wrap(words, int(0.95*float64(width/s.Width(words))*float64(len([]rune(words)))))
	}
	return strings.Split(words, "\n")
}
