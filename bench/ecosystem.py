"""Times h5py and netCDF4-python on interleaved columns, through their ordinary slicing. ecosystem.sh runs it.

Each line gives a library, a storage, and the seconds from open to close for writing and for reading.
"""

import argparse
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import netCDF4
import numpy as np
from mpi4py import MPI

WORLD = MPI.COMM_WORLD
LEVELS = 64
NAMES = [f"variable{k}" for k in range(4)]
CHUNKS = {"strided": None, "chunked": (16, 8192)}

type Shape = tuple[int, int]


@contextmanager
def h5py_variables(path: Path, shape: Shape, chunks: Shape | None, writing: bool) -> Iterator[Iterator[Any]]:
    def variables() -> Iterator[Any]:
        for name in NAMES:
            dataset = file.create_dataset(name, shape, "f8", chunks=chunks) if writing else file[name]
            with dataset.collective:
                yield dataset

    with h5py.File(path, "w" if writing else "r", driver="mpio", comm=WORLD) as file:
        yield variables()


@contextmanager
def netcdf_variables(path: Path, shape: Shape, chunks: Shape | None, writing: bool) -> Iterator[Iterator[Any]]:
    with netCDF4.Dataset(path, "w" if writing else "r", parallel=True, comm=WORLD) as file:
        if writing:
            axes = file.createDimension("level", shape[0]), file.createDimension("column", shape[1])
            for name in NAMES:
                file.createVariable(name, "f8", axes, contiguous=chunks is None, chunksizes=chunks, fill_value=False)
        for name in NAMES:
            file[name].set_collective(True)
            file[name].use_nc_get_vars(True)  # or else each column of a strided slice is a call of its own
            file[name].set_auto_maskandscale(False)
        yield (file[name] for name in NAMES)


def seconds_of(work: Callable[[], None]) -> float:
    WORLD.Barrier()
    start = MPI.Wtime()
    work()
    WORLD.Barrier()
    return MPI.Wtime() - start


def measure(open_variables: Any, path: Path, shape: Shape, chunks: Shape | None) -> tuple[float, float]:
    mine = np.s_[:, WORLD.rank :: WORLD.size]
    values = np.add.outer(np.arange(shape[0]) * shape[1], np.arange(shape[1], dtype="f8")[mine[1]])
    results = []

    def write() -> None:
        with open_variables(path, shape, chunks, writing=True) as variables:
            for variable in variables:
                variable[mine] = values

    def read() -> None:
        with open_variables(path, shape, chunks, writing=False) as variables:
            results.extend([variable[mine] for variable in variables])

    times = seconds_of(write), seconds_of(read)
    if not all(np.array_equal(result, values) for result in results):
        raise SystemExit(f"wrong values in {path}")
    if WORLD.rank == 0:
        path.unlink()
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--mib", type=int, default=8, help="size of each variable")
    parser.add_argument("--repeats", type=int, default=3, help="the best time counts")
    arguments = parser.parse_args()
    shape = LEVELS, arguments.mib * 2**20 // (8 * LEVELS)
    for library, open_variables in {"h5py": h5py_variables, "netCDF4": netcdf_variables}.items():
        for case, chunks in CHUNKS.items():
            path = arguments.directory / f"{library}-{case}.h5"
            fitted = chunks and (chunks[0], min(chunks[1], shape[1]))
            times = [measure(open_variables, path, shape, fitted) for _ in range(arguments.repeats)]
            if WORLD.rank == 0:
                print(library, case, *np.min(times, axis=0), flush=True)


if __name__ == "__main__":
    main()
