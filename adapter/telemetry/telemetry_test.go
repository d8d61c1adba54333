package telemetry_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
	"strings"
	"testing"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"

	"github.com/rowmill/rowmill/adapter/telemetry"
	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/loader"
)

// runTwoPartitions runs a job whose second partition fails after a commit.
func runTwoPartitions(ctx context.Context, t *testing.T, observer batch.Observer) {
	t.Helper()
	step := batch.PartitionStep("import", batch.SimplePartitioner(1, 2), func(p batch.Partition) batch.Step {
		return batch.NewStep(p.Name, func(ctx context.Context, e *batch.StepExecution) error {
			trace.SpanFromContext(ctx).AddEvent("work")
			if err := e.Commit(ctx, batch.Counts{Read: 10, Written: 7}); err != nil || p.Index == 0 {
				return err
			}
			return errors.New("broken")
		})
	}).GridSize(2).Executor(batch.Sequential())
	if _, err := batch.NewJob("nightly", step).Observe(observer).Run(ctx, batch.InMemory(), batch.Params{"token": "hunter2"}); err == nil {
		t.Fatal("it did not fail")
	}
}

func valueOf(set attribute.Set, key attribute.Key) any {
	value, _ := set.Value("rowmill." + key)
	return value.AsInterface()
}

func TestSpans(t *testing.T) {
	exporter := tracetest.NewInMemoryExporter()
	provider := sdktrace.NewTracerProvider(sdktrace.WithSyncer(exporter))
	ctx, caller := provider.Tracer("test").Start(t.Context(), "caller")
	runTwoPartitions(ctx, t, telemetry.Traces(provider))
	spans, names := exporter.GetSpans(), map[trace.SpanID]string{caller.SpanContext().SpanID(): "caller"}
	for _, s := range spans {
		names[s.SpanContext.SpanID()] = s.Name
	}
	var got []string
	for _, s := range spans {
		set := attribute.NewSet(s.Attributes...)
		got = append(got, fmt.Sprintf("%s in %s: %v %v, %v read, %d events",
			s.Name, names[s.Parent.SpanID()], s.Status.Code, valueOf(set, "status"), valueOf(set, "rows.read"), len(s.Events)))
		if strings.Contains(set.Encoded(attribute.DefaultEncoder())+s.Status.Description, "hunter2") {
			t.Errorf("%s has a parameter", s.Name)
		}
	}
	want := []string{
		"partition import in step import: Unset COMPLETED, 10 read, 1 events",
		"partition import in step import: Error FAILED, 10 read, 1 events",
		"step import in job nightly: Error FAILED, 20 read, 0 events",
		"job nightly in caller: Error FAILED, 20 read, 0 events",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
}

func TestMetrics(t *testing.T) {
	reader := metric.NewManualReader()
	runTwoPartitions(t.Context(), t, telemetry.Metrics(metric.NewMeterProvider(metric.WithReader(reader))))
	var collected metricdata.ResourceMetrics
	if err := reader.Collect(t.Context(), &collected); err != nil {
		t.Fatal(err)
	}
	var got []string
	add := func(name string, set attribute.Set, n any) {
		got = append(got, strings.ReplaceAll(fmt.Sprint(name, " ", set.Encoded(attribute.DefaultEncoder()), " ", n), "rowmill.", ""))
	}
	for _, m := range collected.ScopeMetrics[0].Metrics {
		switch data := m.Data.(type) {
		case metricdata.Sum[int64]:
			for _, p := range data.DataPoints {
				add(m.Name, p.Attributes, p.Value)
			}
		case metricdata.Histogram[float64]:
			for _, p := range data.DataPoints {
				add(m.Name, p.Attributes, p.Count)
			}
		}
	}
	want := []string{
		"active job=nightly,kind=job 0",
		"active job=nightly,kind=partition,step=import 0",
		"active job=nightly,kind=step,step=import 0",
		"duration job=nightly,kind=job,status=FAILED 1",
		"duration job=nightly,kind=partition,status=COMPLETED,step=import 1",
		"duration job=nightly,kind=partition,status=FAILED,step=import 1",
		"duration job=nightly,kind=step,status=FAILED,step=import 1",
		"rows job=nightly,kind=partition,outcome=read,step=import 20",
		"rows job=nightly,kind=partition,outcome=written,step=import 14",
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
}

func Example() {
	exporter, reader := tracetest.NewInMemoryExporter(), metric.NewManualReader()
	tracers := sdktrace.NewTracerProvider(sdktrace.WithSyncer(exporter))
	meters := metric.NewMeterProvider(metric.WithReader(reader))

	f := flow.Extract(extractor.CSVFrom(strings.NewReader("id\n1\n2\n"))).Load(&loader.Memory{})
	if _, err := f.Run(context.Background(), flow.Observe(telemetry.Traces(tracers), telemetry.Metrics(meters))); err != nil {
		log.Fatal(err)
	}
	for _, span := range exporter.GetSpans() {
		fmt.Println(span.Name)
	}
	// Output:
	// step flow/step1
	// step flow
	// job flow
}
