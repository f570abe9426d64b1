"""What netCDF's users do with a parallel file. Takes the file's name."""

import sys

import netCDF4
import numpy as np
from mpi4py import MPI
from numpy.testing import assert_array_equal

world = MPI.COMM_WORLD
steps, levels, cells = 3, 8, 300
field = np.arange(steps * levels * cells, dtype="f8").reshape(steps, levels, cells)
interleaved = slice(world.rank, None, world.size)
block = slice(world.rank * cells // world.size, (world.rank + 1) * cells // world.size)
storage = {
    "contiguous": {"datatype": "f8", "dimensions": ("step", "level", "cell"), "contiguous": True},
    "record": {"datatype": "f8", "dimensions": ("time", "level", "cell"), "chunksizes": (1, 4, 64)},
    "compressed": {"datatype": "f4", "dimensions": ("time", "level", "cell"), "compression": "zlib"},
}

with netCDF4.Dataset(sys.argv[1], "w", parallel=True, comm=world) as file:
    file.title = "a field"
    for name, size in {"time": None, "step": steps, "level": levels, "cell": cells}.items():
        file.createDimension(name, size)
    for name, options in storage.items():
        variable = file.createVariable(name, **options)
        variable.set_collective(True)
        variable.use_nc_get_vars(name != "contiguous")  # one call for a strided slice, or one for each column
        for step in range(steps):
            variable[step, :, interleaved] = field[step, :, interleaved]
    file.createVariable("sparse", "i4", ("cell",), fill_value=-1)[world.rank] = world.rank

with netCDF4.Dataset(sys.argv[1], "r", parallel=True, comm=world) as file:
    for name in storage:
        file[name].set_collective(True)
        assert_array_equal(file[name][:, :, block], field[:, :, block])
    file["record"].set_collective(False)
    assert_array_equal(file["record"][:, :, interleaved], field[:, :, interleaved])
    assert file["sparse"][:].compressed().tolist() == list(range(world.size))

print("values right")
