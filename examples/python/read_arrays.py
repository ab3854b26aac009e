"""Run it in a folder that has `weather.zarr`, `weather.nc` and `weather.npz`."""

# [use]
import billow

field = billow.read_zarr("weather.zarr/temperature")  # Or read_hdf5, read_npz, read_npy.
values = field.numpy()  # Or torch.from_dlpack(field), with no copy.
# [end]

# [others]
rows = billow.read_hdf5("weather.nc", "temperature", selection=(slice(0, 50, 2), ...))
arrays = billow.read_npz("weather.npz")
# [end]

assert (rows.numpy() == values[0:50:2]).all()
assert (arrays["temperature"].numpy() == values).all()
print(values.sum())
