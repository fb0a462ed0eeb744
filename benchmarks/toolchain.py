"""Races of heff's own commands against those of other toolchains, and of a whole program against a script."""

import itertools
import shutil
from collections.abc import Iterator
from pathlib import Path

import builders
import project
from builders import ROOT, WORK, call
from timing import Job, Race


def checking() -> Iterator[Race]:
    heff, gleam = builders.heff(), str(builders.from_conda("gleam") / "bin/gleam")
    twin = project.gleam(WORK / "large-gleam", 200)
    call(gleam, "format", directory=twin)

    def gleam_check() -> Job:
        return Job([gleam, "check"], twin, prepare=lambda: shutil.rmtree(twin / "build", ignore_errors=True))

    plain = project.heff(WORK / "large-heff", 200, effects=False)
    call(heff, "fmt", "src", directory=plain)
    yield Race("check, 200 modules", {"heff": Job([heff, "check"], plain), "peer": gleam_check()}, compares=False)
    effectful = project.heff(WORK / "large-effects", 200, effects=True)
    yield Race("check, with effects", {"heff": Job([heff, "check"], effectful), "peer": gleam_check()}, compares=False)
    yield Race("check, 2,000 modules", {"heff": Job([heff, "check"], project.heff(WORK / "huge", 2000, False))})
    formatters = {"heff": Job([heff, "fmt", "--check", "src"], plain), "peer": Job([gleam, "format", "--check"], twin)}
    yield Race("fmt --check, 200 modules", formatters, compares=False)


def building() -> Iterator[Race]:
    heff = builders.heff()
    own, twin = project.heff(WORK / "medium-heff", 20, effects=True), project.ocaml(WORK / "medium-ocaml", 20)
    cold = Job([heff, "build"], own, prepare=lambda: shutil.rmtree(own / ".heff", ignore_errors=True))
    ocamlopt = Job([builders.ocamlopt(), *(f"m{n}.ml" for n in range(20)), "main.ml", "-o", "main"], twin)
    yield Race("cold build, 20 modules", {"heff": cold, "peer": ocamlopt}, compares=False)

    run = [heff, "run", "app/large/main.hf"]
    (own / "hello.c").write_text('#include <stdio.h>\nint main(void) { return puts("hello") < 0; }\n')
    hello = ["cc", "hello.c", "-o", "hello"]
    unchanged = Job(run, own, prepare=lambda: call(*run, directory=own))
    yield Race("run, nothing changed", {"heff": unchanged, "peer": Job(hello, own)}, compares=False)

    edited, numbers = own / "src/large/m10.hf", itertools.count(98)
    text = edited.read_text()
    edit = Job(run, own, prepare=lambda: edited.write_text(text.replace("% 97", f"% {next(numbers)}", 1)))
    yield Race("run, one function edited", {"heff": edit, "peer": Job(hello, own)}, compares=False)
    small = Path(builders.effekt_program(ROOT / "benchmarks/handlers/countdown.effekt", "llvm")[0]).parent.parent
    effekt = Job([builders.effekt(), "--backend", "llvm", "--build", "main.effekt"], small)
    again = Job(run, own, prepare=edit.prepare)
    yield Race("the same, beside Effekt", {"heff": again, "peer": effekt}, compares=False)


def word_count() -> Iterator[Race]:
    """The text is the sources of the crates that heff is built from, which every machine that builds it has."""
    text, registry = WORK / "words.txt", Path.home() / ".cargo/registry/src"
    sources = (path.read_bytes() for path in itertools.cycle(sorted(registry.rglob("*.rs"))))
    with text.open("wb") as file:
        while file.tell() < 50_000_000:
            file.write(next(sources))
    run = [builders.heff(), "run", "examples/word_count.hf"]
    own = Job(run, ROOT, text, prepare=lambda: Job(run, ROOT).run(cpu=False))
    yield Race("word count, 50 MB", {"heff": own, "peer": Job(["node", "benchmarks/word_count.mjs"], ROOT, text)})


def races() -> Iterator[Race]:
    WORK.mkdir(parents=True, exist_ok=True)
    return itertools.chain(checking(), building(), word_count())
