# HDF5 2.2.0 with Open MPI, and PnetCDF for the benchmark that compares with it.
channels: [conda-forge, nodefaults]
dependencies:
  - hdf5=2.2.0=mpi_openmpi*
  - openmpi
  - libpnetcdf=1.15=mpi_openmpi*
  - gtest
  - rapidcheck
  - benchmark
