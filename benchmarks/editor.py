"""How soon the language server answers in a large project, in units of Gleam's check of its twin, unchanged."""

import json
import queue
import statistics
import subprocess
import threading
import time
from pathlib import Path
from typing import Any

import builders
import project
from builders import WORK
from timing import Job

STARTED = "\ntyped : Int -> Int\ntyped seed = strLength (show seed) +"
TYPED = " List.length (List.map (\\each -> strLength (show each)) [seed, max seed 2]) + min seed (abs (seed - 1))"
BETWEEN_KEYS_S = 0.03
# Long enough for the server to start on the whole program, so that the next key meets it at work.
BETWEEN_WORDS_S = 0.32

# The most units that each measure should take.
GOALS = {
    "start to first hover": 1.0,
    "key to completion, p95": 0.05,
    "key to hover, p95": 0.05,
    "references to `show`": 2.0,
    "references to `+`": 2.0,
}


class Session:
    """A new server, with one file open and an unfinished function at its end."""

    def __init__(self, root: Path, file: Path) -> None:
        text = file.read_text() + STARTED
        self.document, self.serial = {"uri": file.as_uri()}, 0
        self.line, self.last_line = text.count("\n"), text.rpartition("\n")[2]
        self.messages: queue.Queue[tuple[float, bytes]] = queue.Queue()
        command = [builders.heff(), "lsp"]
        self.since = time.perf_counter()
        self.server = subprocess.Popen(command, bufsize=1 << 16, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        threading.Thread(target=self.read, daemon=True).start()
        self.request("initialize", {"rootUri": root.as_uri(), "capabilities": {}})
        self.send("initialized", {})
        self.send("textDocument/didOpen", {"textDocument": self.document | {"version": 0, "text": text}})

    def read(self) -> None:
        assert self.server.stdout
        while header := self.server.stdout.readline():
            self.server.stdout.readline()
            body = self.server.stdout.read(int(header.split()[1]))
            self.messages.put((time.perf_counter(), body))

    def send(self, method: str, params: object, **more: int) -> None:
        assert self.server.stdin
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
        self.server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.server.stdin.flush()

    def request(self, method: str, params: object) -> tuple[float, Any]:
        """The seconds from `since` to the answer's last byte, and the answer."""
        self.serial += 1
        self.send(method, params, id=self.serial)
        while True:
            arrived, body = self.messages.get(timeout=60)
            if "id" in (message := json.loads(body)):
                return arrived - self.since, message["result"]

    def ask(self, what: str, column: int) -> float:
        params = {"textDocument": self.document, "position": {"line": self.line, "character": column}}
        seconds, answer = self.request(f"textDocument/{what}", params)
        if not answer:
            raise SystemExit(f"no {what} at column {column} of: {self.last_line}")
        return seconds

    def press(self, key: str) -> None:
        end = {"line": self.line, "character": len(self.last_line)}
        self.last_line += key
        self.since = time.perf_counter()
        document = self.document | {"version": len(self.last_line)}
        changes = [{"range": {"start": end, "end": end}, "text": key}]
        self.send("textDocument/didChange", {"textDocument": document, "contentChanges": changes})

    def end(self) -> None:
        assert self.server.stdin
        self.server.stdin.close()
        self.server.wait()


def first_answer(root: Path, file: Path) -> float:
    session = Session(root, file)
    seconds = session.ask("hover", session.last_line.index("show"))
    session.end()
    return seconds


def typing(session: Session, what: str) -> float:
    """Completion is asked for at the cursor, and a hover on `show`."""
    seconds = []
    for key in TYPED:
        session.press(key)
        seconds.append(
            session.ask(what, session.last_line.index("show") if what == "hover" else len(session.last_line))
        )
        time.sleep(BETWEEN_WORDS_S if key == " " else BETWEEN_KEYS_S)
    return statistics.quantiles(seconds, n=20)[-1]


def references(session: Session, name: str) -> float:
    session.press(" ")
    return session.ask("references", session.last_line.index(name))


def measure(root: Path, file: Path, twin: Path, rounds: int) -> str:
    unchanged = Job([str(builders.from_conda("gleam") / "bin/gleam"), "check"], twin)
    for _ in range(1 + 3 * rounds):
        unchanged.run(cpu=False)
    unit = statistics.median(unchanged.seconds[1:])
    seconds = {"start to first hover": statistics.median(first_answer(root, file) for _ in range(3 * rounds))}
    for what, name in [("completion", "show"), ("hover", "+")]:
        session = Session(root, file)
        session.request("heff/settled", None)
        seconds[f"key to {what}, p95"] = typing(session, what)
        seconds[f"references to `{name}`"] = statistics.median(references(session, name) for _ in range(3 * rounds))
        session.end()
    lines = ["### editor", "", f"A unit is {unit * 1000:.0f} ms.", "", "| | ms | units | goal |", "|---|---|---|---|"]
    lines += [
        f"| {row} | {seconds[row] * 1000:.1f} | {seconds[row] / unit:.3f} | {goal} |" for row, goal in GOALS.items()
    ]
    return "\n".join(lines) + "\n"


def table(rounds: int) -> str:
    """The last module imports all the others, at some depth."""
    root = project.heff(WORK / "large-heff", 200, effects=False)
    return measure(root, root / "src/large/m199.hf", project.gleam(WORK / "large-gleam", 200), rounds)
