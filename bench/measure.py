"""Timing commands, and the rows of the table."""
import os
import re
import shlex
import signal
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Callable, Optional

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build/bench"
PROBE = os.environ.get("PROBE", str(ROOT / "probe"))
# Another build of probe, which then takes the place of every peer.
BASELINE = os.environ.get("BASELINE")
ONLY = re.compile(os.environ.get("ONLY", ""))
# A peer that takes longer is stopped, and its ratio is then a lower bound.
PATIENCE = float(os.environ.get("PATIENCE", "30"))


@dataclass(frozen=True)
class Outcome:
    seconds: float
    output: str
    failed: bool
    stopped: bool


def fetch(name: str) -> str:
    return subprocess.check_output([ROOT / "tests/setup/fetch", name], text=True).strip()


def words(command: str) -> list[str]:
    """A command line with && needs a shell, whose start then counts too."""
    return ["sh", "-c", command] if "&&" in command else shlex.split(command)


def run_once(command: str) -> Outcome:
    with tempfile.TemporaryFile() as output:
        arguments = words(command)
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


def median(runs: list[Outcome]) -> Outcome:
    """Or else the first that failed."""
    failures = [outcome for outcome in runs if outcome.failed]
    return failures[0] if failures else sorted(runs, key=lambda outcome: outcome.seconds)[len(runs) // 2]


def run(command: str, budget: float = 0.7) -> Outcome:
    """The median of the runs that fit the budget. A first one fills the page cache, and counts only if it is slow."""
    first = run_once(command)
    if first.failed or first.seconds > 4:
        return first
    runs = [run_once(command) for _ in range(min(25, max(1, int(budget / first.seconds))))]
    return median(runs)


def run_and_clock(command: str, *patterns: str) -> tuple[Outcome, list[float]]:
    """Also gives the seconds at which the output first matched each pattern."""
    times: dict[str, float] = {}
    output = b""
    start = time.perf_counter()
    with subprocess.Popen(words(command), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, process_group=0) as child:
        timer = threading.Timer(PATIENCE, lambda: os.killpg(child.pid, signal.SIGKILL))
        timer.start()
        assert child.stdout
        while piece := os.read(child.stdout.fileno(), 1 << 16):
            now = time.perf_counter() - start
            output += piece
            times = {pattern: now for pattern in patterns if re.search(pattern.encode(), output)} | times
    seconds = time.perf_counter() - start
    timer.cancel()
    failed = child.returncode != 0 or len(times) < len(patterns)
    outcome = Outcome(seconds, output.decode(errors="replace"), failed, False)
    return outcome, [times.get(pattern, seconds) for pattern in patterns]


def run_to_result(command: str) -> Outcome:
    """The median time to the first hit or count. The kernel keeps perf warm for a second, which the pause outlasts."""
    runs = []
    for _ in range(7):
        time.sleep(1.2)
        outcome, (seconds,) = run_and_clock(command, r"probe\w*:\w|@\S*: \d|hit \d")
        runs.append(replace(outcome, seconds=seconds))
    return median(runs)


def show_seconds(seconds: float) -> str:
    for unit, size in (("s", 1.0), ("ms", 1e-3)):
        if abs(seconds) >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e6:.3g} us"


def heading(title: str, *columns: str) -> None:
    print(f"\n### {title}\n\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}", flush=True)


def row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def must_succeed(work: str, outcome: Outcome) -> Outcome:
    if outcome.failed or outcome.stopped:
        sys.exit(f"{work}: probe failed, or took over {PATIENCE} s:\n{outcome.output[-2000:]}")
    return outcome


def compare(work: str, ours: str, peer: str, theirs: str, goal: Optional[float] = None,
            figure: Callable[[Outcome], float] = lambda outcome: outcome.seconds,
            show: Callable[[float], str] = show_seconds, runner: Callable[[str], Outcome] = run) -> None:
    """Prints a row of COMPARISON. The ratio is the peer's figure over probe's."""
    if not ONLY.search(work):
        return
    if BASELINE:
        peer, theirs, goal = "baseline", ours.replace(f"{PROBE} ", f"{BASELINE} "), None
    our_figure = figure(must_succeed(work, runner(ours)))
    outcome = runner(theirs)
    if outcome.failed:
        row(work, show(our_figure), peer, "fails", "", "")
        return
    their_figure = outcome.seconds if outcome.stopped else figure(outcome)
    comparison_row(work, show(our_figure), peer, (">" if outcome.stopped else "") + show(their_figure),
                   their_figure / our_figure, goal, outcome.stopped)


def comparison_row(work: str, ours: str, peer: str, theirs: str, ratio: float, goal: Optional[float],
                   is_bound: bool = False) -> None:
    verdict = "" if goal is None else f"{goal:g}x" + ("" if ratio >= goal else ", **missed**")
    row(work, ours, peer, theirs, f"{'>' if is_bound else ''}{ratio:.1f}x", verdict)


def compare_with_floor(work: str, ours: str, bare: str) -> None:
    """Prints a row of FLOOR_COMPARISON. Grace periods vary widely, so these get more runs."""
    if ONLY.search(work):
        our_time, floor = (must_succeed(work, run(command, budget=3)).seconds for command in (ours, bare))
        row(work, show_seconds(our_time), show_seconds(floor), f"{our_time / floor:.1f}x",
            "2x" if our_time <= 2 * floor else "2x, **missed**")


COMPARISON = ("Work", "probe", "Peer", "Peer's", "Ratio", "Goal")
FLOOR_COMPARISON = ("Work", "probe", "Bare system calls", "Multiple", "Goal")
