// Package telemetry reports jobs, steps and partitions to OpenTelemetry, through providers that
// the caller owns. It exports nothing itself, and never records parameters or execution contexts.
//
//	report, err := f.Run(ctx, flow.Observe(telemetry.Traces(tracers), telemetry.Metrics(meters)))
package telemetry

import (
	"context"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/rowmill/rowmill/batch"
)

const scope = "github.com/rowmill/rowmill"

// Traces returns an observer that makes a span of each job, step and partition. A job's span is
// a child of the one in its context, and the work's own calls get the context of their span.
func Traces(provider trace.TracerProvider) batch.Observer {
	tracer := provider.Tracer(scope)
	return func(ctx context.Context, a *batch.Activity) batch.Observation {
		name := a.Job
		if a.Kind != batch.JobKind {
			name = stepOf(a)
		}
		attributes := append(identify(a), attribute.String("rowmill.instance", a.Instance), attribute.Int("rowmill.attempt", a.Attempt))
		if a.Kind == batch.PartitionKind {
			attributes = append(attributes, attribute.String("rowmill.partition", a.Path[len(a.Path)-1]))
		}
		if a.About != "" {
			attributes = append(attributes, attribute.String("rowmill.about", a.About))
		}
		ctx, span := tracer.Start(ctx, string(a.Kind)+" "+name, trace.WithAttributes(attributes...))
		return batch.Observation{Context: ctx, End: func(r batch.Report, err error) {
			span.SetAttributes(status(r))
			for outcome, n := range outcomes(r.Counts) {
				span.SetAttributes(attribute.Int64("rowmill.rows."+outcome, n))
			}
			if err != nil && r.Status != batch.Stopped {
				span.SetStatus(codes.Error, err.Error())
			}
			span.End()
		}}
	}
}

// stepOf gives a partition the name of its step, so that names stay few.
func stepOf(a *batch.Activity) string {
	if a.Kind == batch.PartitionKind {
		return strings.Join(a.Path[:len(a.Path)-1], "/")
	}
	return strings.Join(a.Path, "/")
}

func identify(a *batch.Activity) []attribute.KeyValue {
	job, kind := attribute.String("rowmill.job", a.Job), attribute.String("rowmill.kind", string(a.Kind))
	if a.Kind == batch.JobKind {
		return []attribute.KeyValue{job, kind}
	}
	return []attribute.KeyValue{job, kind, attribute.String("rowmill.step", stepOf(a))}
}

func status(r batch.Report) attribute.KeyValue {
	return attribute.String("rowmill.status", string(r.Status))
}

func outcomes(c batch.Counts) map[string]int64 {
	return map[string]int64{"read": c.Read, "written": c.Written, "filtered": c.Filtered, "skipped": c.Skipped}
}
