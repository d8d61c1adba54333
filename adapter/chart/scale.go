package chart

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"gonum.org/v1/plot"
)

// A scale is two or more round values, in order, from one at or below a span to one at or above it.
type scale []plot.Tick

func (s scale) low() float64  { return s[0].Value }
func (s scale) high() float64 { return s[len(s)-1].Value }

// widened gives room to a span that is too narrow to divide.
func (s span) widened(least float64) span {
	if room := max(math.Abs(s.low)*1e-12, 1e-290); s.high-s.low < room {
		s.high = s.low + max(least, 10*room)
	}
	return s
}

// numberScale takes steps of 1, 2 or 5 times a power of ten, of which at most n fill the span.
func numberScale(s span, n int) scale {
	s = s.widened(1)
	rough := (s.high - s.low) / float64(n)
	if !s.fractions {
		rough = max(rough, 1)
	}
	exponent, digit := int(math.Floor(math.Log10(rough))), 10.0
	for _, d := range []float64{5, 2, 1} {
		if d*math.Pow10(exponent) >= rough*(1-1e-9) {
			digit = d
		}
	}
	if digit == 10 {
		exponent, digit = exponent+1, 1
	}
	at := func(i float64) float64 { // dividing gives the float that is nearest to 0.3, which multiplying does not
		if exponent < 0 {
			return i*digit/math.Pow10(-exponent) + 0
		}
		return i*digit*math.Pow10(exponent) + 0
	}
	first := math.Floor(s.low / at(1))
	if at(first+1) <= s.low {
		first++
	} else if at(first) > s.low { // the quotient was rounded up
		first--
	}
	var ticks scale
	for i := first; len(ticks) < 2 || ticks.high() < s.high; i++ {
		ticks = append(ticks, plot.Tick{Value: at(i), Label: tickLabel(at(i), exponent, max(-s.low, s.high))})
	}
	return ticks
}

// tickLabel writes a multiple of a power of ten alike for all up to largest. Years stay bare.
func tickLabel(v float64, exponent int, largest float64) string {
	switch {
	case v == 0:
		return "0"
	case largest >= 1e15 || exponent < -8:
		return strconv.FormatFloat(v, 'g', 13, 64)
	case largest >= 1e6 && exponent >= 5:
		group := min(int(math.Log10(largest))/3, (exponent+1)/3)
		return humanize.Ftoa(v/math.Pow10(3*group)) + "  MBT"[group:group+1]
	case largest >= 1e4 && exponent >= 0:
		return humanize.Comma(int64(v))
	}
	return strconv.FormatFloat(v, 'f', max(-exponent, 0), 64)
}

// valueLabel writes the value of a bar briefly.
func valueLabel(v float64) string {
	if size := math.Abs(v); size >= 1000 && size < 1e15 {
		return humanize.Comma(int64(math.Round(v)))
	}
	return strconv.FormatFloat(v, 'g', 4, 64)
}

// A timeStep is some seconds, days or months.
type timeStep struct{ seconds, days, months int }

func (s timeStep) length() float64 {
	return float64(s.seconds) + day*(float64(s.days)+30.44*float64(s.months))
}

// chooseTimeStep returns the shortest round step that is at least rough.
func chooseTimeStep(rough float64) timeStep {
	var steps []timeStep
	for _, seconds := range []int{1, 2, 5, 15, 30, 60, 120, 300, 900, 1800, 3600, 2 * 3600, 3 * 3600, 6 * 3600, 12 * 3600} {
		steps = append(steps, timeStep{seconds: seconds})
	}
	steps = append(steps, timeStep{days: 1}, timeStep{days: 2}, timeStep{days: 7}, timeStep{days: 14},
		timeStep{months: 1}, timeStep{months: 2}, timeStep{months: 3}, timeStep{months: 6})
	for _, step := range steps {
		if step.length() >= rough {
			return step
		}
	}
	years := numberScale(span{high: math.Ceil(rough / timeStep{months: 12}.length())}, 1)
	return timeStep{months: 12 * int(years[1].Value)}
}

// timeScale takes steps of the calendar. A label gives the year or the day where that changes.
func timeScale(s span, n int, zone *time.Location) (ticks scale) {
	s = s.widened(1)
	rough := (s.high - s.low) / float64(n)
	if !s.clock {
		rough = max(rough, day)
	}
	step, start := chooseTimeStep(rough), time.Unix(int64(math.Floor(s.low)), 0).In(zone)
	year, month, date := start.Date()
	var at func(i int) time.Time
	fine, coarse := "Jan 2", "2006"
	switch {
	case step.months > 0:
		months := int(math.Floor(float64(12*year+int(month)-1)/float64(step.months))) * step.months
		at = func(i int) time.Time { return time.Date(0, time.Month(months+i*step.months+1), 1, 0, 0, 0, 0, zone) }
		if fine = "Jan"; step.months >= 12 {
			fine, coarse = "2006", ""
		}
	case step.days > 0:
		if step.days >= 7 {
			date -= (int(start.Weekday()) + 6) % 7 // to a Monday
		}
		at = func(i int) time.Time { return time.Date(year, month, date+i*step.days, 0, 0, 0, 0, zone) }
	default:
		hour, minute, second := start.Clock()
		start = start.Add(-time.Duration((hour*3600+minute*60+second)%step.seconds) * time.Second)
		at = func(i int) time.Time { return start.Add(time.Duration(i*step.seconds) * time.Second) }
		if fine, coarse = "15:04", "Jan 2 2006"; step.seconds < 60 {
			fine = time.TimeOnly
		}
	}
	for i := 0; i < 2 || ticks.high() < s.high; i++ {
		ticks = append(ticks, plot.Tick{Value: float64(at(i).Unix()), Label: strings.TrimSpace(at(i).Format(fine + "\n" + coarse))})
	}
	return ticks
}

// within returns the ticks from low to high. A label's second line is left out where it repeats the one before.
func (s scale) within(low, high float64) (ticks plot.ConstantTicks) {
	last := ""
	for _, tick := range s {
		if tick.Value < low || tick.Value > high {
			continue
		}
		fine, coarse, _ := strings.Cut(tick.Label, "\n")
		if coarse == last {
			tick.Label = fine
		}
		ticks, last = append(ticks, tick), coarse
	}
	return ticks
}
