"""Usage: int96.py FROM TO. Copies a Parquet file, with its timestamps as INT96."""

import sys

import pyarrow.parquet as pq

pq.write_table(pq.read_table(sys.argv[1]), sys.argv[2], use_deprecated_int96_timestamps=True, store_schema=False)
