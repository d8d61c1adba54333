"""The Polars side of the benchmark: reads a job as JSON, does it, prints its timing."""

import json
import resource
import sys
import time

import polars as pl

# Times stay unparsed, which is the least work that writes them back.
TYPES = {
    "int": pl.Int64,
    "float": pl.Float64,
    "bool": pl.Boolean,
    "text": pl.String,
    "time": pl.String,
    "text list": pl.List(pl.String),
}


def schema(columns, file_format):
    def type_of(column):
        if column["Kind"] != "object":
            return TYPES[column["Kind"]]
        return pl.String if file_format == "csv" else pl.Struct(schema(column["Fields"], file_format))

    return {column["Name"]: type_of(column) for column in columns}


def scan(job):
    if job["From"] == "avro":
        return pl.read_avro(job["Input"]).lazy()
    if job["From"] == "xlsx":
        return pl.read_excel(job["Input"]).lazy()
    if job["From"] == "arrow":
        return pl.scan_ipc(job["Input"])
    if job["From"] == "parquet":
        return pl.scan_parquet(job["Input"])
    read = {"csv": pl.scan_csv, "ndjson": pl.scan_ndjson}[job["From"]]
    return read(job["Input"], schema=schema(job["Columns"], job["From"]))


def sink(frame, job):
    if job["To"] == "avro":  # as one block: Polars cannot read back what it compresses in several
        frame.collect().rechunk().write_avro(job["Output"], compression="snappy", name="Row")
        return
    if job["To"] == "xlsx":
        frame.collect().write_excel(job["Output"])
        return
    if job["To"] == "arrow":
        frame.sink_ipc(job["Output"], compression="uncompressed")
        return
    if job["To"] == "parquet":
        frame.sink_parquet(job["Output"], compression="snappy")
        return
    if job["To"] == "ndjson":
        frame.sink_ndjson(job["Output"])
        return
    objects = [name for name, dtype in frame.collect_schema().items() if dtype == pl.Struct]
    frame.with_columns(pl.col(name).struct.json_encode() for name in objects).sink_csv(job["Output"])


def convert(job):
    keep = pl.col("price") > 10
    if any(column["Name"] == "status" for column in job["Columns"]):
        keep = (pl.col("status") == "paid") & keep
    return scan(job).filter(keep).with_columns(total=pl.col("price") * pl.col("quantity"))


def join_on(key, other):
    return lambda job: scan(job).join(scan(job["Other"]).drop(other), on=key)


def sort(job):
    tie_breaker = next(column["Name"] for column in job["Columns"] if column["Name"] != "price")
    return scan(job).sort(["price", tie_breaker], descending=[True, False])


def window(job):
    def over(column):
        return column.over("customer_id", order_by="order_id", descending=True)

    return scan(job).with_columns(
        n=over(pl.int_range(1, pl.len() + 1)),
        running=over(pl.col("quantity").cum_sum()),
        previous=over(pl.col("price").shift(1)),
    )


TASKS = {"convert": convert}
TASKS |= {"sort": sort, "sort-with-limit": lambda job: sort(job).head(100), "window": window}
TASKS["join on customer_id"] = join_on("customer_id", "email")
TASKS["join on email"] = join_on("email", "customer_id")


def group_by(*key):
    return lambda job: scan(job).group_by(*key).agg(orders=pl.len(), revenue=pl.col("price").sum().round(2))


def statistics(job):
    price = pl.col("price")
    return scan(job).group_by("country").agg(
        customers=pl.col("customer_id").n_unique(),
        median=price.median().round(4),
        deviation=price.std().round(4),
        highest=price.max(),
    )


def describe(job):
    described = scan(job).describe()
    means = described.row(by_predicate=pl.col("statistic") == "mean", named=True)
    highest = described.row(by_predicate=pl.col("statistic") == "max", named=True)
    names = [column["Name"] for column in job["Columns"] if column["Kind"] in ("int", "float")]
    return pl.LazyFrame({"name": names, "mean": [means[n] for n in names], "highest": [highest[n] for n in names]}).with_columns(
        (pl.col("mean") + 1e-5 / 3).round(4)
    )


TASKS["describe"] = describe
TASKS["group by country"] = group_by("country")
TASKS["group by status, country"] = group_by("status", "country")
TASKS["group by customer_id"] = group_by("customer_id")
TASKS["group by quantity"] = group_by("quantity")
TASKS["group by key"] = group_by("key")
TASKS["copy"] = scan
TASKS["statistics"] = statistics
TASKS["distinct"] = lambda job: scan(job).select("customer_id", "status").unique()
TASKS |= {name: lambda job, family=family: family(scan(job)) for name, family in FAMILIES.items()}


def clocks():
    usage = resource.getrusage(resource.RUSAGE_SELF)
    return time.perf_counter(), usage.ru_utime, usage.ru_stime


def main():
    job = json.load(sys.stdin)
    before = clocks()
    sink(TASKS[job["Task"]](job), job)
    wall, user, system = (end - start for start, end in zip(before, clocks()))
    print(f"real {wall:f} user {user:f} sys {system:f}")


main()
