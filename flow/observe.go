package flow

import (
	"log/slog"

	"github.com/rowmill/rowmill/batch"
)

// Observe adds observers of the run, such as progress bars and telemetry. A flow that is a step
// of a job has the job's observers, and takes none of its own.
func Observe(observers ...batch.Observer) Option {
	return func(o *options) error {
		o.observers = append(o.observers, observers...)
		return nil
	}
}

// Log logs the run, its steps and its partitions, as [batch.Log] describes.
func Log(logger *slog.Logger) Option { return Observe(batch.Log(logger)) }
