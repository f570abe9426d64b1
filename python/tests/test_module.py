"""Runs on every rank of mpiexec, with and without `spanio run`. Files are checked by HDF5's serial driver."""

import os
from collections.abc import Iterator
from pathlib import Path

import h5py
import numpy as np
import pytest
import spanio
from mpi4py import MPI

WORLD = MPI.COMM_WORLD
SHAPE = (12, 25)
SIZE = 300
IS_LAST = WORLD.rank == WORLD.size - 1
UNDER_SPANIO = os.environ.get("HDF5_VOL_CONNECTOR") == "spanio"


@pytest.fixture
def file(tmp_path: Path) -> Iterator[h5py.File]:
    with h5py.File(WORLD.bcast(tmp_path / "test.h5"), "w", driver="mpio", comm=WORLD) as opened:
        yield opened
    WORLD.Barrier()


def stored(file: h5py.File, name: str) -> np.ndarray:
    path = file.filename
    file.close()
    WORLD.Barrier()
    with h5py.File(path, "r", locking=False) as serial:
        return serial[name][...]


def my_indices() -> np.ndarray:
    return np.random.default_rng(1).permutation(SIZE)[WORLD.rank :: WORLD.size]


@pytest.mark.parametrize("layout", [{}, {"chunks": (5, 7)}, {"chunks": (5, 7), "compression": "gzip"}])
def test_indices_keep_their_order(file, layout):
    dataset = file.create_dataset("x", SHAPE, "i4", **layout)
    indices = my_indices()
    spanio.write(dataset, indices, (indices * 3).astype("i4"))
    assert spanio.read(dataset, [7, 299, 7, 0]).tolist() == [21, 897, 21, 0]
    assert np.array_equal(stored(file, "x").ravel(), np.arange(SIZE) * 3)


def test_a_mask_leaves_the_rest_alone(file):
    dataset = file.create_dataset("x", SHAPE, "f4", fillvalue=-1)
    owner = np.random.default_rng(2).integers(-1, WORLD.size, SHAPE)
    field = np.arange(SIZE, dtype="f8").reshape(SHAPE)
    before = spanio.transfer_count()
    spanio.write(dataset, owner == WORLD.rank, field[owner == WORLD.rank])
    assert (spanio.transfer_count() > before) == UNDER_SPANIO
    values = spanio.read(dataset, owner >= 0, dtype="i8")
    assert values.dtype == "i8"
    assert np.array_equal(values, field[owner >= 0])
    assert np.array_equal(stored(file, "x"), np.where(owner >= 0, field, -1))


@pytest.mark.parametrize("nothing", [[], np.zeros(SHAPE, bool), np.arange(0)])
def test_ranks_with_nothing_do_not_hang(file, nothing):
    dataset = file.create_dataset("x", SHAPE, "i4", chunks=(4, 4))
    spanio.write(dataset, nothing, [])
    spanio.write(dataset, [5, 2] if IS_LAST else nothing, [50, 20] if IS_LAST else [])
    assert spanio.read(dataset, [2, 5] if IS_LAST else nothing).tolist() == ([20, 50] if IS_LAST else [])
    assert stored(file, "x").sum() == 70


def test_one_decomposition_serves_records_and_other_types(file):
    indices = my_indices()
    mine = spanio.Decomposition(SHAPE, indices, WORLD)
    assert len(mine) == indices.size

    series = file.create_dataset("series", (0, *SHAPE), "f8", maxshape=(None, *SHAPE))
    for step in range(3):
        series.resize(step + 1, axis=0)
        mine.write(series, indices + step * SIZE, record=step)
    assert np.array_equal(mine.read(series, record=1), indices + SIZE)

    pairs = np.array([(index, index / 2) for index in indices], [("id", "i2"), ("mass", "f8")])
    vectors = np.stack([indices, -indices]).T
    for name, values, dtype in [("pairs", pairs, pairs.dtype), ("vectors", vectors, np.dtype(("i4", 2)))]:
        dataset = file.create_dataset(name, SHAPE, dtype)
        mine.write(dataset, values)
        assert np.array_equal(mine.read(dataset), values)
    assert np.array_equal(stored(file, "series").ravel(), np.arange(3 * SIZE))


@pytest.mark.parametrize(
    ("where", "values", "cause"),
    [
        ([SIZE], [1], "index 300, at place 0 of the list, is out of range"),
        ([-1], [1], "index -1 is negative"),
        ([0.5], [1], "flat list of integers"),
        (np.ones(3, bool), [1, 2, 3], r"the mask has the shape \(3,\)"),
        ([1, 2], [1], "1 values were given for 2 elements"),
        ([26, 26], [1, 2], r"element \[1, 1\] is listed twice"),
        ([1], np.array([None]), "variable-length"),
    ],
)
def test_bad_input_on_one_rank_fails_on_all(file, where, values, cause):
    dataset = file.create_dataset("x", SHAPE, "i4", fillvalue=0)
    with pytest.raises(spanio.Error, match=cause):
        spanio.write(dataset, where if IS_LAST else [], values if IS_LAST else [])
    spanio.write(dataset, [WORLD.rank], [1])
    assert stored(file, "x").sum() == WORLD.size


def test_a_dataset_of_another_shape_is_refused(file):
    mine = spanio.Decomposition(SHAPE, my_indices(), WORLD)
    with pytest.raises(spanio.Error, match=r"the dataset has the shape \[300\]"):
        mine.read(file.create_dataset("flat", (SIZE,), "i4"))
    with pytest.raises(spanio.Error, match="record 2 is out of range"):
        mine.read(file.create_dataset("series", (2, *SHAPE), "i4"), record=2)


def test_a_serial_file_works_too(tmp_path):
    with h5py.File(tmp_path / f"{WORLD.rank}.h5", "w") as serial:
        dataset = serial.create_dataset("x", (4,), "i4")
        spanio.write(dataset, [3, 0], [30, 10])
        assert dataset[...].tolist() == [10, 0, 0, 30]
