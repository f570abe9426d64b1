#!/usr/bin/env python3
"""Times stock HDF5, spanio and PnetCDF on the same decompositions, in any directory and on any number of ranks.

A time runs from creating or opening the file to closing it, and is the best of interleaved runs. Writing and reading
are separate jobs, so neither inherits a plan. Every value is checked, in the file and after reading.

A case is a pattern or workload with any modifiers, such as mask+chunked+float or runs+variables=20.
"""

from __future__ import annotations

import argparse
import csv
import json
import os
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from importlib.util import find_spec
from itertools import product
from pathlib import Path

Settings = dict[str, object]
KIB, MIB = 2**10, 2**20
DIRECTIONS = "write", "read"

# `bytes` are those of one rank in one transfer. See workload.hpp.
DEFAULTS: Settings = {"variables": 4, "records": 1, "element": 8, "storage": "contiguous", "chunk": 512 * KIB}
DEFAULTS |= dict.fromkeys(["convert", "independent", "multi", "fresh", "append"], "off")
SIZES = ["bytes", "variables", "records", "chunk"]
IRREGULAR = ["runs", "mask", "columns", "patches"]
REGULAR = ["cyclic", "halo", "slab"]
WORKLOADS: dict[str, Settings] = {
    **{pattern: {"pattern": pattern} for pattern in IRREGULAR + REGULAR},
    "points": {"pattern": "points", "bytes": 128 * KIB},  # stock HDF5 takes quadratic time
    "variables": {"pattern": "columns", "bytes": 32 * KIB, "variables": 400},
    "tiny": {"pattern": "slab", "bytes": 128, "variables": 1, "records": 5000},
    "datasets": {"pattern": "cyclic", "bytes": 512, "variables": 10_000},
    # On two ranks, 100,000 chunks.
    "sparse": {
        "pattern": "probes",
        "bytes": 50 * KIB,
        "variables": 1,
        "records": 125,
        "storage": "chunked",
        "chunk": 128,
    },
    "append": {"pattern": "columns", "bytes": 16 * KIB, "records": 200, "storage": "chunked", "append": "on"},
}
MODIFIERS: dict[str, Settings] = {
    **{storage: {"storage": storage} for storage in ["chunked", "deflate"]},
    **{stored_as: {"convert": stored_as} for stored_as in ["float", "big-endian"]},
    **{switch: {switch: "on"} for switch in ["independent", "multi", "fresh"]},
    **{f"{size}B": {"element": size} for size in [1, 2, 4, 8, 24]},
}
GROUPS = {
    "short": ["runs", "mask+chunked", "columns", "patches+deflate", "cyclic+float", "slab", "points"],
    "contiguous": IRREGULAR,
    "regular": REGULAR + [f"{pattern}+chunked" for pattern in REGULAR],
    **{name: [f"{p}+{name}" for p in IRREGULAR] for name in ["chunked", "deflate", "float", "independent", "fresh"]},
    "elements": [f"columns+{size}B" for size in [1, 2, 4, 24]],
    "small": ["variables+multi", "variables", "tiny", "tiny+independent", "datasets", "sparse", "append"],
    "scattered": ["points", "points+chunked"],
}
GROUPS["all"] = [case for name, group in GROUPS.items() if name != "short" for case in group]

SPANIO_WAYS = ["launcher", "variables", "linked", "driver"]
# PnetCDF gets the best of these in each direction.
PNETCDF_TRIALS: list[Settings] = [
    {},
    {"hint.nc_num_aggrs_per_node": 1},
    {"hint.nc_num_aggrs_per_node": 1, "hint.nc_driver": "mpiio"},
    {"hint.cb_nodes": "{ranks}", "hint.cb_buffer_size": MIB},
    {"hint.cb_nodes": "{ranks}", "hint.cb_buffer_size": 256 * KIB},
    {"hint.cb_write": "disable", "hint.cb_read": "disable"},
]


@dataclass(frozen=True)
class Job:
    """What the ways are compared on."""

    case: str
    ranks: int
    stripes: str
    fsync: str


@dataclass(frozen=True, order=True)
class Result:
    seconds: float
    mib: float
    extra_mib: float  # the most that a rank's resident memory grew
    trial: str


Results = dict[tuple[str, str], Result]  # by way and direction


@dataclass
class Way:
    """One way to start a program."""

    name: str
    command: list[str | Path]
    trial: Settings = field(default_factory=dict)
    access: str = "mpio"
    environment: dict[str, str] = field(default_factory=dict)


def find_ways(build: Path, names: list[str]) -> list[Way]:
    program, peer = build / "bench/with_hdf5", build / "bench/with_pnetcdf"
    if not (needed := peer if "pnetcdf" in names else program).exists():
        sys.exit(f"{needed} is missing: run `make bench` with the libraries that it needs, or give --build")
    plugins = {"HDF5_PLUGIN_PATH": str(build / "lib/hdf5/plugin")}
    ways = [
        Way("stock", [program]),
        Way("launcher", [build / "bin/spanio", "run", program]),
        Way("variables", [program], environment=plugins | {"HDF5_VOL_CONNECTOR": "spanio"}),
        Way("linked", [program], access="spanio"),
        Way("driver", [program], access="by-name", environment=plugins),
        *(Way("pnetcdf", [peer], trial) for trial in PNETCDF_TRIALS),
    ]
    return [way for name in names for way in ways if way.name == name]


def settings_of(case: str) -> Settings:
    workload, *modifiers = case.split("+")
    settings = DEFAULTS | WORKLOADS[workload]
    for modifier in modifiers:
        name, _, value = modifier.partition("=")
        settings |= {name: int(value)} if value.isdigit() and name in SIZES else MODIFIERS[modifier]
    return settings


def words(settings: Mapping[str, object]) -> list[str]:
    return [f"{name}={value}" for name, value in settings.items()]


def run(way: Way, job: Job, direction: str, file: Path, options: argparse.Namespace) -> Result:
    trial: Settings = {name: str(value).format(ranks=job.ranks) for name, value in way.trial.items()}
    settings = {"bytes": round(options.mib * MIB), "seed": options.seed, "fsync": job.fsync} | settings_of(job.case)
    settings |= {"file": file, "direction": direction, "access": way.access} | trial
    settings |= {name: min(int(str(settings[name])), options.at_most) for name in ["variables", "records"]}
    if job.stripes:
        count, unit = job.stripes.split("x")
        settings |= {"hint.striping_factor": count, "hint.striping_unit": round(float(unit) * MIB)}
    command = [*shlex.split(options.mpiexec), str(job.ranks), *way.command, *words(settings)]
    command += [f"hint.{hint}" for hint in options.hint]
    inherited = {name: value for name, value in os.environ.items() if name not in ["HDF5_VOL_CONNECTOR", "HDF5_DRIVER"]}
    if options.verbose:
        print(shlex.join([*words(way.environment), *map(str, command)]), file=sys.stderr)
    done = subprocess.run(
        ["timeout", "--foreground", str(options.timeout), *command],
        env={**inherited, **way.environment},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    if options.verbose:
        print(done.stdout + done.stderr, end="", file=sys.stderr)
    lines = [line for line in done.stdout.splitlines() if line.startswith('{"seconds"')]
    if done.returncode != 0 or not lines:
        causes = [line for line in done.stderr.splitlines() if line.startswith("error: ")]
        raise RuntimeError("timed out" if done.returncode == 124 else causes[0] if causes else done.stderr[-500:])
    figures = json.loads(lines[0])
    if figures.pop("used_spanio") != (way.name in SPANIO_WAYS):
        raise RuntimeError("the wrong driver made the transfers")
    return Result(**figures, trial=" ".join(words(trial)))


def compare(job: Job, ways: list[Way], options: argparse.Namespace) -> Results:
    """A way that fails once has no results."""
    best: Results = {}
    failed = set()
    for _, way in product(range(options.repeats), ways):
        if way.name in failed:
            continue
        with tempfile.TemporaryDirectory(prefix="spanio-bench.", dir=options.directory.resolve()) as scratch:
            try:
                for direction in DIRECTIONS:
                    result = run(way, job, direction, Path(scratch, "data"), options)
                    best[way.name, direction] = min(result, best.get((way.name, direction), result))
            except RuntimeError as error:
                print(f"{job.case}, {way.name}, {direction}: {error}", file=sys.stderr)
                failed.add(way.name)
    return {key: result for key, result in best.items() if key[0] not in failed}


def speed_up(results: Results, way: str, base: str, direction: str) -> float | None:
    mine, theirs = results.get((way, direction)), results.get((base, direction))
    return theirs.seconds / mine.seconds if mine and theirs else None


def table_rows(label: str, results: Results, ways: list[str]) -> Iterator[str]:
    for way in ways:
        row = f"{label if way == ways[0] else '':44}{way:10}"
        for direction in DIRECTIONS:
            result, ratio = results.get((way, direction)), speed_up(results, way, ways[0], direction)
            gain = f"{ratio:.2f}x" if ratio and way != ways[0] else ""
            row += (
                f"{result.seconds * 1000:11.1f}{gain:>9}{result.extra_mib:7.0f}" if result else f"{'failed':>11}{'':16}"
            )
        yield row


def write_csv(path: Path, everything: dict[Job, Results]) -> None:
    rows = [
        asdict(job) | {"way": way, "direction": direction} | asdict(result)
        for job, results in everything.items()
        for (way, direction), result in results.items()
    ]
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]) if rows else [])
        writer.writeheader()
        writer.writerows(rows)


def parse_options() -> argparse.Namespace:
    names = {
        "patterns and workloads": [*WORKLOADS],
        "modifiers": [*MODIFIERS, *(f"{size}=N" for size in SIZES)],
        "groups": [*GROUPS],
    }
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="\n".join(f"{title}: {' '.join(keys)}" for title, keys in names.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("cases", nargs="*", default=["short"], help="cases and groups of them (short)")
    add("--build", type=Path, default=Path(__file__).parent.parent / "build", help="the build directory")
    add("--directory", type=Path, default=Path(), help="where the files go (here)")
    add("--mpiexec", default="mpiexec -n", help="what comes before the rank count, such as 'srun -n' (%(default)s)")
    add("--ranks", type=int, nargs="+", default=[2], help="rank counts (2)")
    all_ways = ["stock", *SPANIO_WAYS, "pnetcdf"]
    add("--ways", nargs="+", choices=all_ways, default=all_ways[:2], help="the first is the base (stock launcher)")
    add("--mib", type=float, default=4, help="for each rank and variable, unless the workload sets a size (4)")
    add("--at-most", type=int, default=sys.maxsize, metavar="N", help="cut workloads to N variables and N records")
    add("--fsync", nargs="+", choices=["off", "on"], default=["off"], help="flush before closing (off)")
    add("--stripes", nargs="+", default=[""], metavar="COUNTxMIB", help="striping of the files, such as 8x1 32x4")
    add("--hint", action="append", default=[], metavar="KEY=VALUE", help="an MPI info hint for all ways")
    add("--repeats", type=int, default=3, help="the best time counts (3)")
    add("--seed", type=int, default=1, help="of the decompositions (1)")
    add("--timeout", type=int, default=600, help="seconds for one job (600)")
    add("--csv", type=Path, help="also write the figures here")
    add("--plot", type=Path, help="draw the CSV here, as plot.py does; needs matplotlib")
    add("--verbose", action="store_true", help="show each command and its output")
    options = parser.parse_args()
    options.cases = [case for name in options.cases for case in GROUPS.get(name, [name])]
    for case in options.cases:
        try:
            settings_of(case)
        except KeyError as name:
            parser.error(f"unknown name {name} in the case {case}; see --help")
    if not all(stripes == "" or re.fullmatch(r"\d+x\d*\.?\d+", stripes) for stripes in options.stripes):
        parser.error("--stripes takes a count and a size in MiB, such as 8x1")
    if not options.directory.is_dir():
        parser.error(f"{options.directory} is not a directory")
    if options.plot and not (options.csv and find_spec("matplotlib")):
        parser.error("--plot needs --csv and matplotlib; plot.py can also draw the CSV later")
    if min(*options.ranks, options.repeats, options.at_most, options.mib) <= 0:
        parser.error("counts and sizes must be positive")
    return options


def main() -> None:
    options = parse_options()
    ways = find_ways(options.build.resolve(), options.ways)
    everything: dict[Job, Results] = {}
    print(f"{'case':44}{'way':10}" + "".join(f"{d + ' ms':>11}{'speed-up':>9}{'+MiB':>7}" for d in DIRECTIONS))
    for job in (Job(*choice) for choice in product(options.cases, options.ranks, options.stripes, options.fsync)):
        everything[job] = compare(job, ways, options)
        label = [job.case, f"n={job.ranks}", job.stripes, "fsync" if job.fsync == "on" else ""]
        print(*table_rows(" ".join(filter(None, label)), everything[job], options.ways), sep="\n", flush=True)
        if options.csv:
            write_csv(options.csv, everything)

    for way in options.ways[1:]:
        row = f"{'geometric mean':44}{way:10}"
        for direction in DIRECTIONS:
            ratios = [r for results in everything.values() if (r := speed_up(results, way, options.ways[0], direction))]
            row += f"{statistics.geometric_mean(ratios):19.2f}x{'':7}" if ratios else ""
        print(row.rstrip())
    if options.plot and any(everything.values()):
        from plot import plot

        plot(options.csv, options.plot)
    if any((way, "read") not in results for results in everything.values() for way in options.ways):
        sys.exit("some runs failed")


if __name__ == "__main__":
    main()
