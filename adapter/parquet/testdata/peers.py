"""Reads Parquet files with another library, and hands the rows over as Arrow streams.

Usage: peers.py pyarrow|polars FOLDER FILE...
The stream of the file at position N is FOLDER/N.
"""

import sys

import pyarrow as pa
import pyarrow.parquet as pq


def with_pyarrow(path):
    return pq.ParquetFile(
        path, coerce_int96_timestamp_unit="us", page_checksum_verification=True, arrow_extensions_enabled=True
    ).read()


def with_polars(path):
    import polars

    return polars.read_parquet(path).to_arrow(compat_level=polars.CompatLevel.oldest())


reader, folder, *paths = sys.argv[1:]
for position, path in enumerate(paths):
    table = {"pyarrow": with_pyarrow, "polars": with_polars}[reader](path)
    with pa.ipc.new_stream(f"{folder}/{position}", table.schema) as stream:
        stream.write_table(table)
