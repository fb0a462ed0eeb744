"""Installs each peer when it is first needed, and makes a command of a benchmark in each language.

A benchmark defines `measure`, from a size to an answer. The `main` around it is written here.
"""

import functools
import importlib.util
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PEERS = ROOT / "target/peers"
WORK = ROOT / "target/benchmarks"


def call(*command: str | Path, directory: Path = ROOT) -> None:
    done = subprocess.run(list(map(str, command)), cwd=directory, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise SystemExit(f"{' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")


@functools.cache
def heff() -> str:
    if "HEFF" not in os.environ:
        call("cargo", "build", "--release", "--package", "heff")
    return os.environ.get("HEFF", str(ROOT / "target/release/heff"))


@functools.cache
def from_conda(package: str) -> Path:
    prefix = PEERS / package
    if not prefix.exists():
        call("micromamba", "create", "--yes", "--prefix", prefix, "--channel", "conda-forge", package)
    return prefix


@functools.cache
def ocamlopt() -> str:
    prefix = from_conda("ocaml")
    os.environ["PATH"] += f"{os.pathsep}{prefix / 'bin'}"
    os.environ["OCAMLLIB"] = str(prefix / "lib/ocaml")
    return str(prefix / "bin/ocamlopt")


@functools.cache
def effekt() -> str:
    program = PEERS / "effekt/node_modules/.bin/effekt"
    if not program.exists():
        call("npm", "install", "--prefix", PEERS / "effekt", "@effekt-lang/effekt")
    return str(program)


@functools.cache
def zig() -> list[str]:
    if not importlib.util.find_spec("ziglang"):
        call(sys.executable, "-m", "pip", "install", "ziglang")
    return [sys.executable, "-m", "ziglang", "cc"]


def scratch(source: Path, kind: str) -> Path:
    """A new directory with the benchmark and the others of its set and language."""
    directory = WORK / f"{source.stem}-{kind}"
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir(parents=True)
    for neighbour in source.parent.glob(f"*{source.suffix}"):
        shutil.copy(neighbour, directory)
    return directory


def native(source: Path, limited: bool = False) -> list[str]:
    """With `limited`, it runs under a limit that it never reaches, and so is ticked."""
    directory = scratch(source, "ticked" if limited else "native")
    app = directory / "app/measure"
    app.mkdir(parents=True)
    (directory / "package.hf").write_text(
        'import manifest\n\npackage : Package\npackage = { module = "example.org/measured", heff = "0.1.0" }\n'
    )
    work = f"{source.stem.upper()}.measure (fromMaybe 0 (parseInt (unwords given)))"
    (app / "main.hf").write_text(
        f"module app.measure.main\n\nimport co\nimport std.fuel\nimport std.io\nimport std.process\n"
        f"import {source.stem} as {source.stem.upper()}\n\n"
        f"main : Co (process <+> stdio <+> fuel) Unit\nmain = do\n  given <- args\n"
        + (
            f'  print (fromMaybe "" (<- limited 1_000_000_000_000 (later (\\_ -> {work}))))\n'
            if limited
            else f"  print ({work})\n"
        )
    )
    os.environ["HEFF_HOME"] = str(directory)
    call(heff(), "install", directory=directory)
    return [str(directory / "bin/measure")]


def node(module: Path) -> list[str]:
    script = f"import {{ measure }} from '{module.as_uri()}'; console.log(`${{measure(Number(process.argv[1]))}}`)"
    return ["node", "--stack-size=7000", "--input-type=module", "--eval", script]


def javascript(source: Path) -> list[str]:
    directory = scratch(source, "js")
    (directory / "entry.hf").write_text(
        f"module entry\n\nimport {source.stem} as Measured\n\nmeasure : Int -> String\nmeasure n = Measured.measure n\n"
    )
    call(heff(), "compile", "entry.hf", "entry.mjs", "--backend=esm", directory=directory)
    return node(directory / "entry.mjs")


def ocaml(source: Path) -> list[str]:
    directory = scratch(source, "ocaml")
    (directory / "main.ml").write_text(
        f"let () = print_int ({source.stem.capitalize()}.measure (int_of_string Sys.argv.(1)))\n"
    )
    used = [f"{name.lower()}.ml" for name in set(re.findall(r"\b([A-Z]\w+)\.", source.read_text()))]
    files = [name for name in used if (directory / name).exists()]
    call(ocamlopt(), "-O3", "-inline", "200", *files, source.name, "main.ml", "-o", "main", directory=directory)
    return [str(directory / "main")]


def effekt_program(source: Path, backend: str) -> list[str]:
    directory = WORK / f"{source.stem}-effekt-{backend}"
    main = (
        "\ndef main() = commandLineArgs() match {\n  case Cons(size, _) => "
        "try { println(measure(size.toInt)) } with fail { () }\n  case Nil() => ()\n}\n"
    )
    text = "import args\n\n" + source.read_text() + main
    file, program = directory / "main.effekt", directory / "out/main"
    # It is slow to start, so what it has built is kept.
    if not (program.exists() and file.read_text() == text):
        shutil.rmtree(directory, ignore_errors=True)
        directory.mkdir(parents=True)
        file.write_text(text)
        call(effekt(), "--backend", backend, "--build", file.name, directory=directory)
    return [str(program)]


def c(source: Path) -> list[str]:
    directory = scratch(source, "c")
    (directory / "main.c").write_text(
        "#include <stdio.h>\n#include <stdlib.h>\nlong measure(long);\n"
        'int main(int count, char **words) { printf("%ld\\n", measure(atol(words[count - 1]))); }\n'
    )
    call(*zig(), "-O2", "-ffp-contract=off", source.name, "main.c", "-lm", "-o", "main", directory=directory)
    return [str(directory / "main")]
