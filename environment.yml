# What `make` builds and tests against when no DEPS is given.
name: spanio
channels: [conda-forge, nodefaults]
dependencies:
  - hdf5=2.2.0=mpi_mpich*
  - mpich
  - libdeflate
  - gtest
  - rapidcheck
  - benchmark
