"""What h5py's users do with a parallel file. Takes the file's name."""

import sys

import h5py
import numpy as np
from mpi4py import MPI
from numpy.testing import assert_array_equal

world = MPI.COMM_WORLD
field = np.arange(40 * 600, dtype="f8").reshape(40, 600)
interleaved = np.s_[:, world.rank :: world.size]
rows = np.s_[world.rank * 40 // world.size : (world.rank + 1) * 40 // world.size]
listed = np.s_[:, [k * k for k in range(world.rank, 24, world.size)]]
storage = {
    "contiguous": {"dtype": "f8"},
    "chunked": {"dtype": "f8", "chunks": (16, 128)},
    "converted": {"dtype": ">f4"},
    "compressed": {"dtype": "f8", "chunks": (16, 128), "compression": "gzip"},
}

with h5py.File(sys.argv[1], "w", driver="mpio", comm=world) as file:
    assert file.driver == "mpio"
    file.attrs["title"] = np.bytes_("a field")
    for name, options in storage.items():
        dataset = file.create_dataset(name, field.shape, **options)
        with dataset.collective:
            dataset[interleaved] = field[interleaved]

    series = file.create_dataset("series", (0, 600), "f8", maxshape=(None, 600))
    for step in range(3):
        series.resize(step + 1, axis=0)
        series[step, interleaved[1]] = field[step, interleaved[1]]

    file.atomic = True
    assert file.atomic

with h5py.File(sys.argv[1], "r", driver="mpio", comm=world) as file:
    for name in storage:
        dataset = file[name]
        with dataset.collective:
            assert_array_equal(dataset[rows], field[rows])
        assert_array_equal(dataset[listed], field[listed])
        assert_array_equal(dataset[field % 7 == world.rank], field[field % 7 == world.rank])
    assert_array_equal(file["series"], field[:3])

with h5py.File(sys.argv[1], "r") as file:
    assert file.driver == "sec2"
    assert_array_equal(file["chunked"], field)

print("values right")
