package telemetry

import (
	"context"
	"errors"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/rowmill/rowmill/batch"
)

// Metrics returns an observer that records these, by job, kind and step:
//
//	rowmill.rows      committed rows, by outcome; those that are read again after a start-over count again
//	rowmill.active    jobs, steps and partitions that are running
//	rowmill.duration  the seconds that each took, by status
//
// If the provider refuses an instrument, the error goes to [otel.Handle].
func Metrics(provider metric.MeterProvider) batch.Observer {
	meter := provider.Meter(scope)
	rows, rowsErr := meter.Int64Counter("rowmill.rows", metric.WithUnit("{row}"), metric.WithDescription("Committed rows."))
	active, activeErr := meter.Int64UpDownCounter("rowmill.active",
		metric.WithUnit("{activity}"), metric.WithDescription("Running jobs, steps and partitions."))
	duration, durationErr := meter.Float64Histogram("rowmill.duration",
		metric.WithUnit("s"), metric.WithDescription("How long jobs, steps and partitions took."),
		metric.WithExplicitBucketBoundaries(0.1, 1, 5, 15, 60, 300, 900, 3600, 4*3600, 24*3600))
	if err := errors.Join(rowsErr, activeErr, durationErr); err != nil {
		otel.Handle(err)
		return func(context.Context, *batch.Activity) batch.Observation { return batch.Observation{} }
	}
	return func(ctx context.Context, a *batch.Activity) batch.Observation {
		ctx = context.WithoutCancel(ctx)
		start, who := time.Now(), metric.WithAttributes(identify(a)...)
		active.Add(ctx, 1, who)
		return batch.Observation{
			Commit: func(delta batch.Counts) {
				for outcome, n := range outcomes(delta) {
					if n > 0 {
						rows.Add(ctx, n, who, metric.WithAttributes(attribute.String("rowmill.outcome", outcome)))
					}
				}
			},
			End: func(r batch.Report, _ error) {
				active.Add(ctx, -1, who)
				duration.Record(ctx, time.Since(start).Seconds(), who, metric.WithAttributes(status(r)))
			},
		}
	}
}
