"""The C calls of spanio.h, with their failures as exceptions."""

import ctypes
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from mpi4py import MPI

if not h5py.get_config().mpi:
    raise ImportError("spanio needs an h5py that was built with MPI")

_PATH = Path(__file__).resolve().parents[2] / "libspanio.so"
library = ctypes.CDLL(str(_PATH))


def _hdf5_of(linked: ctypes.CDLL) -> int | None:
    return ctypes.cast(linked.H5open, ctypes.c_void_p).value


if _hdf5_of(library) != _hdf5_of(ctypes.CDLL(h5py.defs.__file__)):
    raise ImportError(f"{_PATH} was built for another HDF5 than h5py's, which is {h5py.version.hdf5_version}")


class Error(RuntimeError):
    """A call failed. The message names the cause."""


_Id = ctypes.c_int64
_Handle = ctypes.c_void_p
_Comm = ctypes.c_int if MPI._sizeof(MPI.Comm) == ctypes.sizeof(ctypes.c_int) else ctypes.c_void_p
_Sizes = np.ctypeslib.ndpointer(np.uint64, flags="C_CONTIGUOUS")


class _StackEntry(ctypes.Structure):
    """H5E_error2_t"""

    _fields_ = (
        ("ids", _Id * 3),
        ("line", ctypes.c_uint),
        ("function", ctypes.c_char_p),
        ("file", ctypes.c_char_p),
        ("description", ctypes.c_char_p),
    )


_Visitor = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_uint, ctypes.POINTER(_StackEntry), ctypes.c_void_p)


def _error_from_stack() -> Error:
    causes: list[str] = []

    def visit(_depth: int, entry: Any, _data: int) -> int:
        causes.append(entry.contents.description.decode(errors="replace"))
        return 0

    default_stack, deepest_first = 0, 0
    library.H5Ewalk2(_Id(default_stack), deepest_first, _Visitor(visit), None)
    return Error(causes[0] if causes else "unknown cause")


def _check(result: Any, _function: Any, _arguments: Any) -> Any:
    if result is None or result < 0:
        raise _error_from_stack()
    return result


def _bind(name: str, result: Any, *arguments: Any) -> Any:
    function = getattr(library, name)
    function.restype, function.argtypes = result, arguments
    if result is not None:
        function.errcheck = _check
    return function


decompose_indices = _bind("spanio_decompose_indices", _Handle, _Comm, ctypes.c_int, _Sizes, ctypes.c_size_t, _Sizes)
free = _bind("spanio_decomposition_free", None, _Handle)
write = _bind("spanio_write", ctypes.c_int, _Id, _Id, _Handle, _Id, ctypes.c_void_p)
read = _bind("spanio_read", ctypes.c_int, _Id, _Id, _Handle, _Id, ctypes.c_void_p)
write_record = _bind("spanio_write_record", ctypes.c_int, _Id, _Id, _Handle, ctypes.c_uint64, _Id, ctypes.c_void_p)
read_record = _bind("spanio_read_record", ctypes.c_int, _Id, _Id, _Handle, ctypes.c_uint64, _Id, ctypes.c_void_p)
transfer_count = _bind("spanio_transfer_count", ctypes.c_ulonglong)
