"""Each rank owns scattered land cells of a grid, and writes them for three time steps."""

import h5py
import numpy as np
import spanio
from mpi4py import MPI

world = MPI.COMM_WORLD
shape = (180, 360)
owner = np.random.default_rng(1).integers(-1, world.size, shape)  # -1 is sea
is_mine = owner == world.rank
heights = np.flatnonzero(is_mine) / 10

with h5py.File("land_mask.h5", "w", driver="mpio", comm=world) as file:
    height = file.create_dataset("height", shape, "f8", fillvalue=np.nan)
    spanio.write(height, is_mine, heights)

    cells = spanio.Decomposition(shape, is_mine, world)
    snow = file.create_dataset("snow", (3, *shape), "f8", chunks=(1, 90, 90))
    for step in range(3):
        cells.write(snow, heights * step, record=step)

    assert np.array_equal(cells.read(snow, record=2), 2 * spanio.read(height, is_mine))
