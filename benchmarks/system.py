"""Races of the system library: what fuel costs, what a second core gains, and the HTTP server against Node's."""

import re
import statistics
import subprocess
from collections.abc import Iterator
from pathlib import Path

import builders
from timing import Job, Race

HERE = Path(__file__).resolve().parent
LOAD = ["wrk", "--threads", "1", "--connections", "64", "--duration", "3s"]


def program(name: str, *arguments: str) -> list[str]:
    return [builders.heff(), "run", "--release", str(HERE / f"system/{name}.hf"), *arguments]


def races() -> Iterator[Race]:
    for name, size in [("system/counting", 1_000_000), ("system/gets_and_puts", 1_000_000), ("arrays/sum", 100_000)]:
        ticked, plain = (builders.native(HERE / f"{name}.hf", limited) for limited in [True, False])
        jobs = {"heff": Job([*ticked, str(size)]), "twin": Job([*plain, str(size)])}
        yield Race(f"{Path(name).name}, ticked or not", jobs)
    builders.call(*program("spread", "2"))
    yield Race("parMap, two domains or one", {"heff": Job(program("spread", "2")), "twin": Job(program("spread", "1"))})


def under_load(command: list[str]) -> tuple[float, float, float]:
    """Requests a second, and the server's peak megabytes after a first and after a second spell of them."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            url = f"http://127.0.0.1:{int(server.stdout.readline())}/world"
            peaks = []
            for _ in range(2):
                said = subprocess.check_output([*LOAD, url], text=True)
                if "Non-2xx" in said or "Socket errors" in said:
                    raise SystemExit(f"{' '.join(command)} failed requests:\n{said}")
                status = Path(f"/proc/{server.pid}/status").read_text()
                peaks.append(int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1024)
        finally:
            server.kill()
    return float(re.findall(r"Requests/sec:\s*([\d.]+)", said)[0]), peaks[0], peaks[1]


def serving(rounds: int) -> str:
    """Markdown. The load comes from the same machine, over loopback."""
    servers = {"heff": program("greeter"), "Node": ["node", str(HERE / "system/greeter.mjs")]}
    runs = [{name: under_load(command) for name, command in servers.items()} for _ in range(rounds)]
    lines, rates = ["### server", "", "| | requests a second | after 3 s | after 6 s |", "|---|---|---|---|"], []
    for name in servers:
        rate, early, late = map(statistics.median, zip(*(run[name] for run in runs), strict=True))
        lines.append(f"| {name} | {rate:,.0f} | {early:.0f} MB | {late:.0f} MB |")
        rates.append(rate)
    return "\n".join([*lines, f"| **ratio** | **{rates[0] / rates[1]:.2f}** | | |\n"])
