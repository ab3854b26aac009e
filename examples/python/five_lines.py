"""Run it in a folder that has `table.csv.gz`."""

# ruff: noqa: SIM115

# [use]
import billow

text = billow.open("table.csv.gz", "rt").read()  # In place of gzip.open.
chunk = open("table.csv.gz", "rb").read()
batch = billow.decompress_batch([chunk] * 1000, "gzip").check()  # It stays on the GPU.
array = batch.data.numpy()  # Or torch.from_dlpack(batch.data), with no copy.
# [end]

assert array.tobytes() == 1000 * billow.decompress(chunk) == 1000 * text.encode()
