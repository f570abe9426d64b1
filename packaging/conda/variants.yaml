# One package for each stack that CI tests.
hdf5: [2.2.0, 1.14.6, 2.2.0]
mpi: [mpich, mpich, openmpi]
zip_keys: [[hdf5, mpi]]

c_compiler: [gcc]
c_compiler_version: ["14"]
cxx_compiler: [gxx]
cxx_compiler_version: ["14"]
c_stdlib: [sysroot]
c_stdlib_version: ["2.28"]
