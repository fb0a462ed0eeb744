#!/usr/bin/env python3
"""Builds heff and its peers, checks every answer, times them side by side, and prints the tables."""

import argparse
from collections.abc import Callable, Iterator
from pathlib import Path

import builders
import chart
import editor
import system
import toolchain
from timing import Job, Race, table

HERE = Path(__file__).resolve().parent

# For each set, its benchmarks with their sizes and, where it is published, the answer.
SIZES: dict[str, dict[str, tuple[int, str | None]]] = {
    "handlers": {
        "countdown": (200_000_000, "0"),
        "fibonacci": (42, "267914296"),
        "product_early": (100_000, "0"),
        "iterator": (40_000_000, "800000020000000"),
        "nqueens": (12, "14200"),
        "generators": (25, "67108837"),
        "tree_explore": (16, "1005"),
        "triples": (300, "460212934"),
        "parsing_dollars": (20_000, "200010000"),
        "resume_nontail": (10_000, "860"),
        "handler_sieve": (60_000, "171848738"),
    },
    "ordinary": {
        "rbtree": (4_200_000, "420000"),
        "rbtree_shared": (4_200_000, "1260000"),
        "deriv": (10, None),
        "binary_trees": (20, None),
        "sort": (2_000_000, None),
        "hash_words": (3_000_000, None),
        "json_text": (300_000, None),
        "patterns": (500_000, None),
        "big_pi": (5_000, None),
    },
    "arrays": {
        "sum": (50_000, None),
        "saxpy": (500_000, None),
        "matmul": (600, None),
        "nbody": (5_000_000, None),
        "edit_distance": (15_000, None),
    },
    "unseen": {
        "automata": (1_000, None),
        "markup": (20_000, None),
        "huffman": (3_000, None),
        "spreadsheet": (200, None),
        "normaliser": (500, None),
    },
    "applied": {
        "evaluator": (100_000, None),
        "combinators": (1_000, None),
        "scheduler": (300_000, None),
        "pipeline": (2_000_000, None),
        "routes": (600, None),
        "machine": (3_000_000, None),
        "inference": (5_000, None),
        "descent": (10_000, None),
        "simulation": (1_000_000, None),
        "ledger": (1_000_000, None),
    },
    "overhead": {"through_handler": (100_000_000, None)},
}

Builder = Callable[[Path], list[str]]

# The name of each column, with the ending of its file and what builds that.
HEFF_C: dict[str, tuple[str, Builder]] = {"heff": (".hf", builders.native)}
HEFF_JS: dict[str, tuple[str, Builder]] = {"heff JS": (".hf", builders.javascript)}
OCAML: dict[str, tuple[str, Builder]] = {"OCaml": (".ml", builders.ocaml)}
NODE: dict[str, tuple[str, Builder]] = {"Node": (".mjs", builders.node)}

# Each table's sets of benchmarks, and its columns.
TABLES: dict[str, tuple[list[str], dict[str, tuple[str, Builder]]]] = {
    "handlers": (
        ["handlers"],
        HEFF_C | OCAML | {"Effekt LLVM": (".effekt", lambda source: builders.effekt_program(source, "llvm"))},
    ),
    "handlers-js": (
        ["handlers"],
        HEFF_JS | {"Effekt JS": (".effekt", lambda source: builders.effekt_program(source, "js"))},
    ),
    "ordinary": (["ordinary"], HEFF_C | OCAML | NODE),
    "arrays": (["arrays"], HEFF_C | {"C": (".c", builders.c)}),
    "applied": (["applied"], HEFF_C | OCAML),
    "unseen": (["unseen"], HEFF_C | OCAML),
    "overhead": (["overhead"], HEFF_C | {"heff, no handler": ("_plain.hf", builders.native)}),
    "overhead-js": (["overhead"], HEFF_JS | {"heff JS, no handler": ("_plain.hf", builders.javascript)}),
    "hand-written-js": (["handlers", "arrays", "ordinary"], HEFF_JS | NODE),
    "fuel": (
        ["handlers", "ordinary", "arrays"],
        {"heff, ticked": (".hf", lambda source: builders.native(source, limited=True))} | HEFF_C,
    ),
}


CHARTED = ["handlers", "handlers-js", "ordinary", "applied", "unseen", "arrays"]
# Tables of unlike races, which have no score.
OTHERS = {"toolchain": toolchain.races, "system": system.races}
# Those that measure something else than a command's time, given the number of rounds.
SPECIAL = {"editor": editor.table, "server": system.serving}


def races(name: str, only: list[str], alone: bool) -> Iterator[Race]:
    sets, columns = TABLES[name]
    for directory in sets:
        for benchmark, (size, answer) in SIZES[directory].items():
            if only and benchmark not in only:
                continue
            if name == "hand-written-js" and not (HERE / directory / f"{benchmark}.mjs").exists():
                continue
            jobs = {
                column: Job([*build(source), str(size)])
                for column, (ending, build) in list(columns.items())[: 1 if alone else None]
                if (source := HERE / directory / (benchmark + ending)).exists()
            }
            yield Race(benchmark, jobs, answer=answer)


def main() -> None:
    names = [*TABLES, *OTHERS, *SPECIAL]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help=f"any of {', '.join(names)} (default: all)")
    parser.add_argument("--only", action="append", default=[], help="a benchmark's name; may be repeated")
    parser.add_argument("--rounds", type=int, default=3, help="how many timings the median is taken of")
    parser.add_argument("--alone", action="store_true", help="leave out the peers")
    parser.add_argument("--cpu", action="store_true", help="give processor time, for a busy machine")
    parser.add_argument("--chart", type=Path, help="an SVG file to draw the ratios of the programs in")
    options = parser.parse_args()
    scored = {}
    for name in options.tables or names:
        if name in SPECIAL:
            print(SPECIAL[name](options.rounds), flush=True)
            continue
        built = list(OTHERS[name]() if name in OTHERS else races(name, options.only, options.alone))
        for race in built:
            race.run(options.rounds, options.cpu)
        print(table(name, built, scored=name in TABLES), flush=True)
        if name in CHARTED:
            scored[name] = built
    if options.chart:
        options.chart.write_text(chart.svg(scored))


if __name__ == "__main__":
    main()
