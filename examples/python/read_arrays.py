"""Run it in a folder that has `weather.zarr`, `weather.nc` and `weather.npz`."""

# [use]
import torch

import billow

field = torch.from_dlpack(billow.read_zarr("weather.zarr/temperature"))  # On the GPU.
# [end]

# [others]
rows = billow.read_hdf5("weather.nc", "temperature", selection=(slice(0, 50, 2), ...))
arrays = billow.read_npz("weather.npz")
# [end]

assert rows.numpy().tolist() == field[0:50:2].tolist()
assert arrays["temperature"].numpy().tolist() == field.tolist()
print(int(field.sum()))
