"""Usage: rewrite.py FROM TO OPTIONS. Copies a Parquet file, with PyArrow's options in JSON."""

import json
import sys

import pyarrow.parquet as pq

pq.write_table(pq.read_table(sys.argv[1]), sys.argv[2], **json.loads(sys.argv[3]))
