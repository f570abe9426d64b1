# HDF5 1.14.6 with MPICH, and the Python packages that are built on it. Without the pins the solver takes serial builds.
channels: [conda-forge, nodefaults]
dependencies:
  - hdf5=1.14.6=mpi_mpich*
  - mpich
  - libdeflate
  - gtest
  - rapidcheck
  - benchmark
  - python=3.12
  - h5py=3.16=mpi_mpich*
  - netcdf4=1.7=mpi_mpich*
  - mpi4py
  - pytest
  - mypy=1.20
