"""Run it in a folder that has `sales`, which is partitioned by year."""

# [use]
import numpy
import pyarrow

import billow

table = billow.read_parquet("sales", ["price", "note"], filters=[("year", ">=", 2024)])
prices = numpy.from_dlpack(table["price"], device="cpu")  # Or torch.from_dlpack, with no copy.
offsets, text = table["note"].offsets, table["note"].values
on_host = pyarrow.table(table)  # Or polars.DataFrame(table).
# [end]

first_note = numpy.asarray(text)[: numpy.asarray(offsets)[1]].tobytes().decode()
assert first_note == on_host["note"][0].as_py()
print(prices.sum())
