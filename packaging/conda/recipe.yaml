# rattler-build build --recipe packaging/conda
package:
  name: spanio
  version: 0.1.0

source:
  path: ../..

build:
  string: mpi_${{ mpi }}_h${{ hash }}_0
  script:
    - cmake -S . -B build-conda -G Ninja $CMAKE_ARGS -DCMAKE_PREFIX_PATH=$PREFIX -DSPANIO_BUILD_TESTS=OFF
    - cmake --build build-conda --parallel $CPU_COUNT
    - cmake --install build-conda --prefix $PREFIX

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ compiler('cxx') }}
    - ${{ stdlib('c') }}
    - cmake
    - ninja
  host:
    - hdf5 ${{ hdf5 }}.* mpi_${{ mpi }}_*
    - ${{ mpi }}
    - libdeflate

tests:
  - script:
      content:
        - spanio doctor $PREFIX/libexec/spanio/demo
        - $PREFIX/libexec/spanio/demo.sh
      env:
        UCX_TLS: self,sm
        OMPI_MCA_btl: self,sm
        OMPI_ALLOW_RUN_AS_ROOT: "1"
        OMPI_ALLOW_RUN_AS_ROOT_CONFIRM: "1"

about:
  summary: Fast irregular selections for stock parallel HDF5
