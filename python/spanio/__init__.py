"""Collective writes and reads of h5py datasets by index list or mask.

Every rank makes every call, also one that has no elements. A call succeeds on all ranks or raises on all.
"""

import operator
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import h5py
import numpy as np
from mpi4py import MPI
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _library
from ._library import Error

__all__ = ["Decomposition", "Error", "read", "transfer_count", "write"]

_T = TypeVar("_T")


class Decomposition:
    """One rank's elements of an array of `shape`, for any number of datasets. Making one is collective over `comm`.

    `where` is a list of row-major indices in the order of the values, or a boolean mask of `shape`.
    """

    def __init__(self, shape: Sequence[int], where: ArrayLike, comm: MPI.Comm) -> None:
        dims, indices = _on_all_ranks(comm, lambda: (np.array(shape, np.uint64), _indices_of(where, tuple(shape))))
        self._comm = comm
        self._size = indices.size
        self._handle = _library.decompose_indices(comm.handle, dims.size, dims, indices.size, indices)
        weakref.finalize(self, _library.free, self._handle)

    def __len__(self) -> int:
        return self._size

    def __reduce__(self) -> str:
        raise TypeError("a Decomposition cannot be copied or pickled")

    def write(self, dataset: h5py.Dataset, values: ArrayLike, *, record: int | None = None) -> None:
        """Writes one value for each element, to the dataset or to one `record` along its first axis."""
        call = _library.write if record is None else _library.write_record
        self._transfer(call, dataset, record, lambda: self._packed(values, dataset.dtype))

    def read(self, dataset: h5py.Dataset, *, record: int | None = None, dtype: DTypeLike | None = None) -> NDArray[Any]:
        """Reads one value for each element, as `dtype` or in the dataset's own type."""
        call = _library.read if record is None else _library.read_record
        return self._transfer(
            call, dataset, record, lambda: np.zeros(len(self), dataset.dtype if dtype is None else dtype)
        )

    def _packed(self, values: ArrayLike, stored: np.dtype[Any]) -> NDArray[Any]:
        # An empty rank takes the dataset's type: whatever type its empty array has, there may be no conversion for it.
        has_type = isinstance(values, np.ndarray) and values.size > 0
        packed = np.ascontiguousarray(values, None if has_type else stored.base)
        if packed.size != len(self) * np.prod(stored.shape, dtype=int):
            raise ValueError(f"{packed.size} values were given for {len(self)} elements of type {stored}")
        return packed

    def _transfer(
        self,
        call: Callable[..., int],
        dataset: h5py.Dataset,
        record: int | None,
        make_buffer: Callable[[], NDArray[Any]],
    ) -> NDArray[Any]:
        def prepare() -> tuple[NDArray[Any], h5py.h5t.TypeID, list[int]]:
            buffer = make_buffer()
            if buffer.dtype.hasobject or dataset.dtype.hasobject:
                raise TypeError("variable-length data and references are not supported")
            if record is not None and not 0 <= operator.index(record) < len(dataset):
                raise IndexError(f"record {record} is out of range for a dataset of shape {dataset.shape}")
            element = np.dtype((buffer.dtype, dataset.dtype.shape)) if dataset.dtype.shape else buffer.dtype
            if buffer.nbytes != len(self) * element.itemsize:
                raise TypeError(f"the dataset's elements are arrays of shape {dataset.dtype.shape}")
            return buffer, h5py.h5t.py_create(element), [] if record is None else [int(record)]

        buffer, memory_type, records = _on_all_ranks(self._comm, prepare)
        transfer = h5py.h5p.create(h5py.h5p.DATASET_XFER)
        if dataset.file.driver == "mpio":
            transfer.set_dxpl_mpio(h5py.h5fd.MPIO_COLLECTIVE)
        _on_all_ranks(
            self._comm,
            lambda: call(dataset.id.id, memory_type.id, self._handle, *records, transfer.id, buffer.ctypes.data),
        )
        return buffer


def write(dataset: h5py.Dataset, where: ArrayLike, values: ArrayLike) -> None:
    """`Decomposition.write` for a single use, collective over the ranks of the dataset's file."""
    with _ranks_of(dataset) as comm:
        Decomposition(dataset.shape, where, comm).write(dataset, values)


def read(dataset: h5py.Dataset, where: ArrayLike, *, dtype: DTypeLike | None = None) -> NDArray[Any]:
    """`Decomposition.read` for a single use, collective over the ranks of the dataset's file."""
    with _ranks_of(dataset) as comm:
        return Decomposition(dataset.shape, where, comm).read(dataset, dtype=dtype)


def transfer_count() -> int:
    """The number of raw-data transfers that spanio has made in this process."""
    return int(_library.transfer_count())


@contextmanager
def _ranks_of(dataset: h5py.Dataset) -> Iterator[MPI.Comm]:
    if dataset.file.driver != "mpio":
        yield MPI.COMM_SELF
        return
    comm, info = dataset.file.id.get_access_plist().get_fapl_mpio()
    try:
        yield comm
    finally:
        info.free()
        comm.free()


def _indices_of(where: ArrayLike, shape: tuple[int, ...]) -> NDArray[np.uint64]:
    given = np.asarray(where)
    if given.size == 0:
        return np.empty(0, np.uint64)
    if given.dtype == np.bool_:
        if given.shape != shape:
            raise ValueError(f"the mask has the shape {given.shape}, but the array has {shape}")
        given = np.flatnonzero(given)
    elif given.dtype.kind not in "iu" or given.ndim != 1:
        raise TypeError("elements are named by a boolean mask or by a flat list of integers")
    elif given.min() < 0:
        raise IndexError(f"index {given.min()} is negative")
    return np.ascontiguousarray(given, np.uint64)


def _on_all_ranks(comm: MPI.Comm, step: Callable[[], _T]) -> _T:
    """Runs `step`. If it raises on any rank, all raise, so that none is left waiting in the next call."""
    failure = None
    try:
        result = step()
    except Exception as error:
        failure = error
    first = np.array(comm.size if failure is None else comm.rank)
    comm.Allreduce(MPI.IN_PLACE, first, MPI.MIN)
    if first == comm.size:
        return result
    cause = comm.bcast(str(failure), root=int(first))
    raise Error(cause if cause.startswith("rank ") else f"rank {first}: {cause}") from failure
