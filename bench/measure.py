"""Timing commands, and the rows of the tables."""
import os
import random
import re
import shlex
import signal
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Optional

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build/bench"
WORK = BUILD / "work"
PROBE = os.environ.get("PROBE", str(ROOT / "probe"))
# Another build of probe, which then takes the place of every peer.
BASELINE = os.environ.get("BASELINE")
ONLY = re.compile(os.environ.get("ONLY", ""))
# A peer that takes longer is stopped, and its ratio is then a lower bound.
PATIENCE = float(os.environ.get("PATIENCE", "60"))
# The two sides of a row take turns this often, or until they have taken so many seconds.
ROUNDS, BUDGET = 9, 4
COMPARISON = ("Work", "probe", "Peer", "Ratio", "Goal")


@dataclass(frozen=True)
class Outcome:
    seconds: float
    output: str
    failed: bool
    stopped: bool


def fetch(name: str) -> str:
    return subprocess.check_output([ROOT / "tests/setup/fetch", name], text=True).strip()


def chance(purpose: str) -> random.Random:
    """Each purpose has its own, so that ONLY does not change what a row draws."""
    return random.Random(f"{os.environ.get('SEED', '1')} {purpose}")


def run_once(command: str) -> Outcome:
    """A command line with && needs a shell, whose start then counts too."""
    with tempfile.TemporaryFile() as output:
        arguments = ["sh", "-c", command] if "&&" in command else shlex.split(command)
        redirections = [(os.POSIX_SPAWN_DUP2, output.fileno(), fd) for fd in (1, 2)]
        timer = threading.Timer(PATIENCE, lambda: os.killpg(child, signal.SIGKILL))
        timer.start()
        start = time.perf_counter()
        child: int = os.posix_spawnp(arguments[0], arguments, os.environ, file_actions=redirections, setpgroup=0)
        _, status = os.waitpid(child, 0)
        seconds = time.perf_counter() - start
        timer.cancel()
        output.seek(0)
        stopped = seconds >= PATIENCE
        return Outcome(seconds, output.read(1 << 20).decode(errors="replace"),
                       status != 0 and not stopped, stopped)


def cost_of_call(outcome: Outcome) -> float:
    """bench/work.c times its own calls, so that attaching is left out."""
    return float(re.findall(r"([\d.]+) ns a call", outcome.output)[0]) * 1e-9


def show_seconds(seconds: float) -> str:
    for unit, size in (("s", 1.0), ("ms", 1e-3)):
        if abs(seconds) >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e6:.3g} us"


def heading(title: str, *columns: str) -> None:
    print(f"\n### {title}\n\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}", flush=True)


def row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def take_turns(commands: tuple[str, str], pause: float, budget: Optional[float]) -> list[tuple[Outcome, Outcome]]:
    """The first round fills the page cache, and counts only if it is the last."""
    rounds: list[tuple[Outcome, Outcome]] = []
    deadline = time.monotonic() + (budget or BUDGET * (3 if "GUEST" in os.environ else 1))

    def turn(command: str) -> Outcome:
        time.sleep(pause)
        return run_once(command)

    while len(rounds) <= ROUNDS and time.monotonic() < deadline:
        rounds.append((turn(commands[0]), turn(commands[1])))
    return rounds[1:] or rounds


def compare(work: str, ours: str, theirs: str, goal: Optional[float] = None,
            figure: Callable[[Outcome], float] = lambda outcome: outcome.seconds,
            show: Callable[[float], str] = show_seconds, pause: float = 0, scale: float = 1,
            budget: Optional[float] = None) -> None:
    """Prints a row of COMPARISON. The ratio is the peer's figure, times the scale, over probe's."""
    if not ONLY.search(work):
        return
    if BASELINE:
        theirs, goal, scale = ours.replace(f"{PROBE} ", f"{BASELINE} "), None, 1
    our_runs, their_runs = zip(*take_turns((ours, theirs), pause, budget))
    for outcome in our_runs:
        if outcome.failed or outcome.stopped:
            sys.exit(f"{work}: probe failed, or took over {PATIENCE} s:\n{outcome.output[-2000:]}")
    our_figure = statistics.median(map(figure, our_runs))
    if any(outcome.failed for outcome in their_runs):
        row(work, show(our_figure), "fails", "", "")
        return
    bound = ">" if any(outcome.stopped for outcome in their_runs) else ""
    their_figure = PATIENCE if bound else statistics.median(map(figure, their_runs)) * scale
    ratio = round(their_figure / our_figure, 1)
    row(work, show(our_figure), bound + show(their_figure), f"{bound}{ratio:g}x",
        "" if goal is None else f"{goal:g}x" if ratio >= goal else f"**{goal:g}x**")
