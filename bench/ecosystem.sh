#!/usr/bin/env bash
# Times h5py and netCDF4-python on stock HDF5 and under spanio, below the current directory. mpiexec, spanio and a
# python with parallel builds of both come from PATH.
#
#     [RANKS=2] ecosystem.sh [--mib 8] [--repeats 3]
set -euo pipefail

scratch=$(mktemp -d spanio-bench.XXXXXX)
trap 'rm -rf "$scratch"' EXIT
unset HDF5_VOL_CONNECTOR HDF5_DRIVER
program=(python -W ignore::DeprecationWarning "$(dirname "$0")/ecosystem.py" "$scratch" "$@")

mpiexec -n "${RANKS:-2}" "${program[@]}" >"$scratch/stock"
mpiexec -n "${RANKS:-2}" spanio run "${program[@]}" >"$scratch/spanio"
echo "                  write: stock   spanio speed-up    read: stock   spanio speed-up"
paste "$scratch/stock" "$scratch/spanio" | LC_ALL=C awk '{
    printf "%-8s %-8s %10.3f s %6.3f s %6.1f x %12.3f s %6.3f s %6.1f x\n", $1, $2, $3, $7, $3 / $7, $4, $8, $4 / $8 }'
