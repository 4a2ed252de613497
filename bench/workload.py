"""Command lines that probe the workload, bench/work.c."""
import re
import subprocess
from pathlib import Path

from measure import BUILD, PROBE, Outcome, fetch, run_once

PERF = fetch("perf")
WORK = f"{BUILD}/work"
GLOBS = {1: "work_0000", 100: "work_00??", 1000: "work_0???", 10000: "work_????"}


def probe_work(definition: str, options: str, calls: int | str) -> str:
    return f"{PROBE} -x {WORK} -a '{definition}' {options} -- {WORK} {calls}"


def bpftrace_work(action: str, calls: int | str, more: str = "") -> str:
    return f"bpftrace -e 'uprobe:{WORK}:work_0000 {action} {more}' -c '{WORK} {calls}'"


def perf_with_events(definition: str, command: str) -> str:
    return f"{PERF} probe -x {WORK} -a '{definition}' && {command} && {PERF} probe -d 'probe_work:*'"


def remove_events() -> None:
    subprocess.run([PROBE, "-q", "-d", "probe_work:*"], check=False)


def run_and_clean(command: str) -> Outcome:
    outcome = run_once(command)
    remove_events()
    return outcome


def cost_of_call(outcome: Outcome) -> float:
    """The workload times its own loop, so that start-up is left out."""
    return float(re.findall(r"([\d.]+) ns a call", outcome.output)[0]) * 1e-9


def offsets_file(count: int) -> Path:
    """Lists sites of the workload for the floor program."""
    path = BUILD / f"offsets-{count}"
    lines = subprocess.check_output([PROBE, "-x", WORK, "-D", GLOBS[count]], text=True).splitlines()
    path.write_text("".join(line.rsplit(":", 1)[1] + "\n" for line in lines))
    return path
