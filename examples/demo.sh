#!/bin/sh
# Runs the demo program on stock HDF5 and then under `spanio run`, in a temporary directory below the current one.
#
#     [MPIEXEC=srun] demo.sh [RANKS]
set -eu

here=$(dirname "$(readlink -f "$0")")
ranks=${1:-2}
scratch=$(mktemp -d spanio-demo.XXXXXX)
trap 'rm -rf "$scratch"' EXIT
unset HDF5_VOL_CONNECTOR HDF5_DRIVER

echo "One unmodified HDF5 program, $ranks ranks, scattered columns of chunked datasets:"
stock=$("${MPIEXEC:-mpiexec}" -n "$ranks" "$here/demo" "$scratch/stock.h5")
echo "  stock HDF5   $stock"
spanio=$("${MPIEXEC:-mpiexec}" -n "$ranks" "$here/../../bin/spanio" run "$here/demo" "$scratch/spanio.h5")
echo "  with spanio  $spanio"
printf '%s\n' "$stock" "$spanio" | LC_ALL=C awk '
    $1 == "write" && runs++ { printf "  speed-up     write %5.1f x    read %5.1f x\n", write / $2, read / $5 }
    $1 == "write" { write = $2; read = $5 }'
