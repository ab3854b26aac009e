"""Run it in a folder that has `weather.zarr`, `weather.nc` and `weather.npz`."""

import numpy as np
import zarr

# isort: split
# [use]
import torch

import billow

field = torch.from_dlpack(billow.read_zarr("weather.zarr/temperature"))  # On the GPU.
# [end]

# [others]
rows = billow.read_hdf5("weather.nc", "temperature", selection=(slice(0, 50, 2), ...))
arrays = billow.read_npz("weather.npz")
# [end]

# [write]
doubled = zarr.create_array("doubled.zarr", shape=tuple(field.shape), chunks=(64, 64), dtype="i4")
billow.write_zarr(doubled, 2 * field)
# [end]

assert np.array_equal(doubled[...], (2 * field).tolist())
assert rows.numpy().tolist() == field[0:50:2].tolist()
assert arrays["temperature"].numpy().tolist() == field.tolist()
print(int(field.sum()))
