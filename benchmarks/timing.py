"""Running commands side by side, and the table of what they took."""

import math
import os
import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

# So that a loop which one side folds away decides nothing.
LARGEST_RATIO = 10.0
FOLDED_AWAY_S = 0.004


@dataclass
class Job:
    command: list[str]
    directory: Path | None = None
    stdin: Path | None = None
    # Runs before each timing, and is not part of it.
    prepare: Callable[[], object] | None = None
    seconds: list[float] = field(default_factory=list)
    megabytes: float = 0.0

    def run(self, cpu: bool) -> str:
        if self.prepare:
            self.prepare()
        with open(self.stdin or os.devnull, "rb") as stdin:
            started = time.perf_counter()
            child = subprocess.Popen(
                self.command, cwd=self.directory, stdin=stdin, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
            )
            assert child.stdout
            said = child.stdout.read().decode()
            _, status, usage = os.wait4(child.pid, 0)
        self.seconds.append(usage.ru_utime + usage.ru_stime if cpu else time.perf_counter() - started)
        self.megabytes = max(self.megabytes, usage.ru_maxrss / 1024)
        if status != 0:
            raise SystemExit(f"{' '.join(self.command)} failed:\n{said[-2000:]}")
        return said.strip()

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)


@dataclass
class Race:
    name: str
    # The first is heff's.
    jobs: dict[str, Job]
    # Whether all must print the same, and if so perhaps what.
    compares: bool = True
    answer: str | None = None

    def run(self, rounds: int, cpu: bool) -> None:
        for _ in range(rounds):
            said = {name: job.run(cpu) for name, job in self.jobs.items()}
            if self.compares and len({*said.values(), *filter(None, [self.answer])}) > 1:
                raise SystemExit(f"{self.name}: the answers differ: {said}, expected {self.answer}")

    def ratio(self) -> float | None:
        own, *peers = self.jobs.values()
        times = [peer.median for peer in peers if peer.median > FOLDED_AWAY_S]
        return min(times) / own.median if times else None


def table(title: str, races: list[Race], scored: bool) -> str:
    """Markdown. A ratio is the fastest peer's time over heff's, so more is better."""
    columns = list(dict.fromkeys(name for race in races for name in race.jobs))
    lines = [f"### {title}", "", f"| | {' | '.join(columns)} | ratio |", "|---" * (len(columns) + 2) + "|"]
    for race in races:
        jobs = [race.jobs.get(name) for name in columns]
        cells = [f"{job.median:.3f} s, {job.megabytes:.0f} MB" if job else "" for job in jobs]
        ratio = race.ratio()
        lines.append(f"| {race.name} | {' | '.join(cells)} | {f'{ratio:.2f}' if ratio else ''} |")
    ratios = [min(ratio, LARGEST_RATIO) for race in races if (ratio := race.ratio())]
    if scored and len(ratios) > 1:
        score = math.exp(statistics.mean(map(math.log, ratios)))
        lines.append(f"| **geometric mean** |{' |' * len(columns)} **{score:.2f}** |")
    return "\n".join(lines) + "\n"
