// Package manual declares what the manual's Go blocks may use without declaring it.
// They may also use Rowmill's public packages, and those that are imported here.
package manual

import (
	"context"
	"database/sql"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/jackc/pgx/v5/pgxpool"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"
	"go.temporal.io/sdk/client"
	cloud "gocloud.dev/blob"

	"github.com/rowmill/rowmill/examples/adapter"
)

var (
	ctx context.Context
	err error
	t   *testing.T

	key, token                  string
	logger                      *slog.Logger
	day, cutoff, first, newYear time.Time
	embedded                    embed.FS
)

// Flows.
var (
	f, orders, customers, sales, revenue, totals, nightly, expensive flow.Flow

	source extractor.Extractor
	target loader.Loader
	cursor flow.Cursor
	report flow.Report
	store  storage.Store
)

// Jobs.
var (
	repo               batch.Repository
	job                batch.Job
	params             batch.Params
	fetch, load, alert batch.Step
	purge              batch.Tasklet
	partitioner        batch.Partitioner
	worker             func(batch.Partition) batch.Step

	reader    func(low, high int64) batch.Reader[Order]
	processor batch.Processor[Order, Order]
	writer    batch.Writer[Order]
	sink      batch.Writer[batch.Reject[Order]]
	items     []Order
)

// Other systems.
var (
	pool, shop, warehouse *pgxpool.Pool
	db                    *sql.DB
	es, from, to          *elastic.Client
	c                     client.Client
	bucket                *cloud.Bucket
	in                    array.RecordReader
	tracerProvider        trace.TracerProvider
	meterProvider         metric.MeterProvider
)

// The reader's own code.
type Order struct {
	ID    int64
	Price float64
}

var (
	vat        map[string]float64
	repair     func(string) string
	use        func(any)
	send       func(context.Context, []Order) error
	newClient  func() adapter.Client
	nightlyJob func() batch.Job
)
