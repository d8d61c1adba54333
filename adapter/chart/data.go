package chart

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"
)

// data is the staged points, which can be read any number of times, and what a first reading has found.
type data struct {
	scan func(visit func(*point) error) error
	zone *time.Location

	series         []string
	x, y           span // of the points that can be drawn
	isTime         bool
	drawn, undrawn int64
}

// A span is the range of some coordinates. The zero value holds none.
type span struct {
	low, high float64
	filled    bool
	fractions bool // some are not whole numbers
	clock     bool // some are not whole days
}

const day = 24 * 60 * 60

func (s *span) add(v float64) {
	if !s.filled {
		s.low, s.high, s.filled = v, v, true
	}
	s.low, s.high = min(s.low, v), max(s.high, v)
	s.fractions, s.clock = s.fractions || v != math.Trunc(v), s.clock || v/day != math.Trunc(v/day)
}

// cell returns which of n equal parts of the span holds v, or the nearest.
func (s span) cell(v float64, n int) int {
	if s.high == s.low {
		return 0
	}
	return int(min(max((v-s.low)/(s.high-s.low), 0)*float64(n), float64(n-1)))
}

func (p *point) drawable() bool { return !math.IsNaN(p.x) && !math.IsNaN(p.y) }

var errManySeries = fmt.Errorf("there are more than %d series, which colours could not tell apart; filter or group the rows", len(palette))

func (d *data) survey() error {
	return d.scan(func(p *point) error {
		if d.seriesOf(p) < 0 {
			if d.series = append(d.series, string(p.series)); len(d.series) > len(palette) {
				return errManySeries
			}
		}
		if !p.drawable() {
			d.undrawn++
			return nil
		}
		if d.drawn > 0 && p.isTime != d.isTime {
			return errors.New("the x axis has both numbers and times; use Cast")
		}
		d.drawn, d.isTime = d.drawn+1, p.isTime
		d.x.add(p.x)
		d.y.add(p.y)
		return nil
	})
}

func (d *data) seriesOf(p *point) int {
	return slices.IndexFunc(d.series, func(name string) bool { return name == string(p.series) })
}

// each visits the points that can be drawn.
func (d *data) each(visit func(series int, p *point)) error {
	return d.scan(func(p *point) error {
		if p.drawable() {
			visit(d.seriesOf(p), p)
		}
		return nil
	})
}

// xScale divides the x axis into about n steps.
func (d *data) xScale(s span, n int) scale {
	if d.isTime {
		return timeScale(s, n, d.zone)
	}
	return numberScale(s, n)
}
