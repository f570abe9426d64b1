#!/usr/bin/env python3
"""Plots the CSV of compare.py: throughput by case, or against the rank count if there are several. Needs matplotlib."""

import argparse
import csv
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.ticker import LogLocator

Row = dict[str, str]
DIRECTIONS = "write", "read"
COLOURS = {"stock": "#777777", "pnetcdf": "#e69f00", "driver": "#009e73", "linked": "#cc79a7", "variables": "#56b4e9"}
MARKERS = {"stock": "s", "pnetcdf": "^", "driver": "D"}
NAMES = {"stock": "stock HDF5", "pnetcdf": "PnetCDF", "launcher": "spanio"}
UNIT = "MiB/s, from open to close"


def distinct(values: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(values))


def setting(row: Row) -> str:
    return " ".join(filter(None, [row["case"], row["stripes"], "fsync" if row["fsync"] == "on" else ""]))


def rate(row: Row) -> float:
    return float(row["mib"]) / float(row["seconds"])


def style(way: str) -> dict[str, str]:
    name = NAMES.get(way, f"spanio ({way})")
    return {"color": COLOURS.get(way, "#0072b2"), "marker": MARKERS.get(way, "o"), "label": name}


def having(rows: list[Row], **wanted: str) -> list[Row]:
    return [row for row in rows if wanted.items() <= row.items()]


def by_case(rows: list[Row]) -> Any:
    """A dot for each case and way, and the second way's speed-up over the first."""
    cases, ways = distinct(map(setting, rows)), distinct(row["way"] for row in rows)
    figure, panels = plt.subplots(1, 2, sharex=True, sharey=True, figsize=(9, 1.3 + 0.26 * len(cases)))
    for panel, direction in zip(panels, DIRECTIONS, strict=True):
        rates = [{setting(row): rate(row) for row in having(rows, way=way, direction=direction)} for way in ways]
        for way, found in zip(ways, rates, strict=True):
            panel.plot(list(found.values()), list(map(cases.index, found)), linestyle="", **style(way))
        for case in rates[1] if len(ways) > 1 else []:
            if case in rates[0]:
                gain, place = rates[1][case] / rates[0][case], panel.get_yaxis_transform()
                panel.text(1.13, cases.index(case), f"{gain:.1f}x", transform=place, ha="right", va="center")
        panel.set(title=direction, xscale="log", xlabel=UNIT, ylim=(len(cases) - 0.5, -0.5))
        panel.set_yticks(range(len(cases)), cases)
        panel.xaxis.set_major_formatter("{x:,g}")
    return figure


def by_ranks(rows: list[Row]) -> Any:
    cases, counts = distinct(map(setting, rows)), distinct(row["ranks"] for row in rows)
    figure, grid = plt.subplots(len(cases), 2, sharey="row", squeeze=False, figsize=(9, 0.5 + 2.2 * len(cases)))
    for panels, case in zip(grid, cases, strict=True):
        for panel, direction in zip(panels, DIRECTIONS, strict=True):
            for way in distinct(row["way"] for row in rows):
                found = [row for row in having(rows, way=way, direction=direction) if setting(row) == case]
                panel.loglog([int(row["ranks"]) for row in found], list(map(rate, found)), **style(way))
            panel.set(title=f"{case}: {direction}", xlabel="ranks")
            panel.set_xticks(list(map(int, counts)), counts)
            panel.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
            panel.yaxis.set_major_formatter("{x:,g}")
        panels[0].set_ylabel(UNIT)
    return figure


def plot(table: Path, picture: Path) -> None:
    with table.open(newline="") as file:
        rows = list(csv.DictReader(file))
    plt.rcdefaults()
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "spanio", "font.size": 9})
    plt.rcParams.update({"figure.constrained_layout.use": True, "axes.grid": True, "grid.color": "#e5e5e5"})
    figure = (by_ranks if len(distinct(row["ranks"] for row in rows)) > 1 else by_case)(rows)
    for panel in figure.axes:
        panel.minorticks_off()
        panel.tick_params(bottom=False, left=False)
        panel.spines[:].set_visible(False)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=6, frameon=False)
    figure.savefig(picture, dpi=120)
    if picture.suffix == ".svg":
        picture.write_text(shrink(picture.read_text()))


def shrink(svg: str) -> str:
    """Drops the date, and all that changes nothing on a screen."""
    for pattern, replacement in {
        r"<metadata>.*</metadata>|<!DOCTYPE[^>]*>": "",
        r' (id="[a-z0-9.]+_\d+"|clip-path="[^"]*"|transform="rotate\(-0 [^"]*")': "",
        r"'DejaVu Sans',[^;\"]*": "sans-serif",
        r"(\d\.\d)\d{4,}": r"\1",
        r"\s+": " ",
        r"> <": "><",
    }.items():
        svg = re.sub(pattern, replacement, svg, flags=re.DOTALL)
    return svg.strip() + "\n"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path, help="a CSV file")
    parser.add_argument("picture", type=Path, help="its suffix gives the format: .svg, .png or .pdf")
    plot(**vars(parser.parse_args()))
