"""Writes Arrow data in the layouts of PyArrow and Polars, and rewrites Rowmill's."""

import datetime
import decimal
import sys

import polars as pl
import pyarrow as pa

WORDS = ["a", None, "longer than twelve bytes: żółć", "", "a"]
LISTS = [[1, None], None, [], [2], [3]]


def save(path, schema, batches, **options):
    new = pa.ipc.new_stream if path.endswith("s") else pa.ipc.new_file
    with new(path, schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        for batch in batches:
            writer.write(batch)


def layouts(folder):
    table = pa.table({
        "large": pa.array(WORDS, pa.large_string()),
        "view": pa.array(WORDS, pa.string_view()),
        "coded": pa.array(WORDS).dictionary_encode(),
        "runs": pa.RunEndEncodedArray.from_arrays([2, 5], ["x", None]),
        "large_list": pa.array(LISTS, pa.large_list(pa.int64())),
        "list_view": pa.array(LISTS, pa.list_view(pa.int64())),
        "fixed": pa.array([[1, 2], None, [3, 4], [5, 6], [7, 8]], pa.list_(pa.int8(), 2)),
        "inner": pa.StructArray.from_arrays([pa.array(WORDS[::-1]).dictionary_encode()], ["w"]),
        "mixed": pa.UnionArray.from_sparse(pa.array([0, 1, 0, 1, 0], pa.int8()), [pa.array(range(5)), pa.array(list("abcde"))]),
        "price": pa.array([decimal.Decimal("1.50")] * 5, pa.decimal256(40, 2)),
        "span": pa.array([datetime.timedelta(seconds=1)] * 5, pa.duration("ms")),
        "months": pa.array([None] * 5, pa.month_day_nano_interval()),
    })
    for codec in (None, "lz4", "zstd"):
        for extension in ("arrow", "arrows"):
            save(f"{folder}/pyarrow-{codec}.{extension}", table.schema, table.to_batches(2), compression=codec)
        frame = pl.DataFrame({"view": WORDS, "coded": pl.Series(WORDS, dtype=pl.Categorical), "large_list": LISTS})
        frame.write_ipc(f"{folder}/polars-{codec}.arrow", compression=codec or "uncompressed")
        frame.write_ipc_stream(f"{folder}/polars-{codec}.arrows", compression=codec or "uncompressed")
    batches = [pa.record_batch({"w": pa.array(words).dictionary_encode()}) for words in (["a"], ["a", "b"], ["c"])]
    save(f"{folder}/changing.arrows", batches[0].schema, batches, emit_dictionary_deltas=True)


def large(folder):
    n = 20_000
    words = [None if i % 7 == 0 else f"{i}-" + "x" * (i % 400) for i in range(n)]
    shuffled = [i * 7919 % n for i in range(n)]
    view = pa.array([words[i] for i in sorted(range(n), key=shuffled.__getitem__)], pa.string_view())
    views = view.buffers()[1].to_pybytes()
    scattered = pa.py_buffer(b"".join(views[16 * i : 16 * i + 16] for i in shuffled))
    plain = pa.array(words)
    table = pa.table({
        "n": range(n), "odd": [i % 2 == 1 for i in range(n)], "plain": plain, "large": pa.array(words, pa.large_string()),
        "view": pa.array(words, pa.string_view()), "coded": pa.array([str(i % 3) for i in range(n)]).dictionary_encode(),
        "scattered": pa.Array.from_buffers(pa.string_view(), n, [plain.buffers()[0], scattered, *view.buffers()[2:]]),
    })
    save(f"{folder}/large.arrow", table.schema, table.to_batches())


def rewrite(*paths):
    for path in paths:
        with open(path, "rb") as file:
            table = (pa.ipc.open_stream if path.endswith("s") else pa.ipc.open_file)(file).read_all()
        table.validate(full=True)
        save(path, table.schema, table.to_batches())


def describe(path):
    print(pl.read_ipc(path).write_json())


globals()[sys.argv[1]](*sys.argv[2:])
