package cast

import (
	"time"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/kernel"
	"github.com/rowmill/rowmill/rows"
)

// moment keeps the instant between timestamps, and otherwise what the clock reads.
func moment(j *job) rows.Column {
	from, to, read := j.from.Type, j.to, kernel.Times(j.from)
	switch {
	case from.Kind == to.Kind && from.Scale == to.Scale:
		return retype(j)
	case to.Kind == entry.KindDate:
		return eachTime(j, read, func(t time.Time) (int32, bool) {
			days, ok := kernel.Days(t)
			return days, ok && kernel.Wall(t).Equal(time.Unix(int64(days)*kernel.SecondsPerDay, 0))
		})
	}
	location := kernel.Location(to)
	return eachTime(j, read, func(t time.Time) (int64, bool) {
		if from.Kind != to.Kind {
			t = kernel.AtWall(t, location)
		}
		return kernel.Ticks(t, to.Scale)
	})
}

func eachTime[T any](j *job, read func(int) time.Time, convert func(time.Time) (T, bool)) rows.Column {
	out := rows.Alloc[T](j.arena, j.from.Len)
	for i := range out {
		var ok bool
		if out[i], ok = convert(read(i)); !ok {
			j.unfit(i)
		}
	}
	return rows.FixedColumn(j.to, out, nil)
}

func timeOfDay(j *job) rows.Column {
	return each(j, j.from, j.to, func(d time.Duration) (time.Duration, bool) { return d, 0 <= d && d <= 24*time.Hour })
}
