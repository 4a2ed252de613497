"""Lookups, on the host. The functions are drawn by $SEED, so that none has been tuned to."""
import json
import os
import random
import subprocess
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Optional

from measure import (BUILD, COMPARISON, ONLY, PROBE, compare, fetch, heading, must_succeed, row, run, run_once,
                     show_seconds)

RANDOM = random.Random(int(os.environ.get("SEED", "1")))
PERF = f"{fetch('perf')} probe"


@dataclass(frozen=True)
class Function:
    name: str
    parameter: str
    file: str
    line: int


def ask(arguments: str) -> list[dict]:
    answer = subprocess.run(f"{PROBE} --json {arguments}", shell=True, capture_output=True, text=True)
    return [json.loads(line) for line in answer.stdout.splitlines()]


def list_functions(target: str) -> list[str]:
    return [entry["name"] for entry in ask(f"{target} -F") if entry["name"].isidentifier()]


def draw(target: str, names: list[str], count: int) -> list[Function]:
    """Draws functions that have a parameter and one site, which perf can handle too."""
    drawn: list[Function] = []
    for name in RANDOM.sample(names, len(names)):
        sites = ask(f"{target} -D '{name} $params'")
        if len(sites) == 1 and sites[0]["args"] and "file" in sites[0]:
            drawn.append(Function(name, sites[0]["args"][0], sites[0]["file"], sites[0]["line"]))
        if len(drawn) == count:
            break
    return drawn


def versus_perf(work: str, arguments: str, goal: Optional[float] = None) -> None:
    compare(work, f"{PROBE} {arguments}", "perf", f"{PERF} {arguments}", goal)


def peak_memory(size: str, arguments: str) -> None:
    compare(f"Peak memory of a lookup, {size}", f"time -f %M {PROBE} {arguments}", "perf",
            f"time -f %M {PERF} {arguments}", 2, lambda outcome: int(outcome.output.split()[-1]),
            lambda kibibytes: f"{kibibytes / 1024:.0f} MiB")


def probeable_lines(target: str, what: str) -> list[dict]:
    return [entry for entry in ask(f"{target} -L {what}") if entry["probeable"]]


def common_line(target: str, lines: list[dict], point: str) -> dict:
    """The first line from the middle on that perf can probe too. The point is a template for a line's fields."""
    middle = len(lines) // 2
    return next((line for line in lines[middle:] + lines[:middle]
                 if not run_once(f"{PERF} {target} -D {point.format(**line)}").failed), lines[middle])


def source_level(size: str, target: str, function: Function, goals: tuple[float, float, float]) -> None:
    line = common_line(target, probeable_lines(target, function.name), function.name + ":{relative_line}")
    versus_perf(f"A function with an argument, {size}", f"{target} -D '{function.name} {function.parameter}'", goals[0])
    versus_perf(f"`-V`, {size}", f"{target} -V {function.name}", goals[0])
    versus_perf(f"`$vars`, {size}", f"{target} -D '{function.name} $vars'")
    versus_perf(f"`FILE:LINE`, {size}", f"{target} -D {Path(function.file).name}:{line['line']}", goals[1])
    versus_perf(f"`FUNC:LINE`, {size}", f"{target} -D {function.name}:{line['relative_line']}")
    versus_perf(f"A lazy pattern, {size}", f"{target} -D '{function.name};*{function.parameter}*'")
    versus_perf(f"`-L`, {size}", f"{target} -L {function.name}", goals[1])
    versus_perf(f"`%return`, {size}", f"{target} -D '{function.name}%return $retval'")
    versus_perf(f"`-F`, {size}", f"{target} -F", goals[2])


def across_units(kernel: str) -> None:
    """Code that is spread over many units."""
    header = RANDOM.choice(("linux/fs.h", "linux/mm.h", "linux/netdevice.h", "linux/skbuff.h", "net/sock.h"))
    line = common_line(kernel, probeable_lines(kernel, header), header + ":{line}")["line"]
    versus_perf("`FILE:LINE` in a header, vmlinux", f"{kernel} -D {header}:{line}", 10)
    versus_perf("`-L` of a header, vmlinux", f"{kernel} -L {header}:{line}+20", 10)
    name = RANDOM.choice(("kfree", "mutex_lock", "mutex_unlock", "schedule", "kmem_cache_free"))
    versus_perf("A function that most units declare, vmlinux", f"{kernel} -D '{name} $params'", 20)


def draw_glob(names: list[str]) -> str:
    prefixes = Counter(name.split("_")[0] for name in names)
    return RANDOM.choice(sorted(prefix for prefix, count in prefixes.items() if 200 <= count <= 400)) + "_*"


def definitions(functions: list[Function]) -> str:
    return " ".join(f"-D '{function.name} {function.parameter}'" for function in functions)


def scaling(kernel: str, names: list[str]) -> None:
    heading("Lookups at ten times the size", "Work", "Size", "Time", "Ten times", "Time", "Growth")
    (BUILD / "few").write_text("".join(f"work_{n:04}%return\n" for n in range(1000)))
    (BUILD / "many").write_text("".join(f"work_{n:04}%return\n" for n in range(10000)))
    work = f"-x {BUILD}/work"
    for title, size, small, large in (
            ("Definitions", 1000, f"{work} -D main --from {BUILD}/few", f"{work} -D main --from {BUILD}/many"),
            ("Sites of a glob", 1000, f"{work} -D 'work_0* n'", f"{work} -D 'work_* n'"),
            ("Functions of vmlinux", 20, " -D ".join([kernel, *names[:20]]), " -D ".join([kernel, *names[:200]])),
            ("Debug data, in functions", 1000, f"-x {BUILD}/work-small -D main", f"{work} -D main")):
        if ONLY.search(title):
            times = [must_succeed(title, run(f"{PROBE} {arguments}")).seconds for arguments in (small, large)]
            row(title, f"{size:,}", show_seconds(times[0]), f"{size * 10:,}", show_seconds(times[1]),
                f"{times[1] / times[0]:.1f}x")


def main() -> None:
    root = Path(fetch("6.12"))
    kernel = f"-k {root}/vmlinux -s {fetch('linux-source')}"
    names = list_functions(kernel)
    functions = draw(kernel, names, 21)
    heading("Lookups", *COMPARISON)
    source_level("vmlinux", kernel, functions[0], (20, 10, 3))
    versus_perf("20 functions, vmlinux", f"{kernel} {definitions(functions[1:])}", 100)
    versus_perf("A glob of hundreds, vmlinux", f"{kernel} --max-probes 50000 -D '{draw_glob(names)}'", 10)
    across_units(kernel)
    peak_memory("vmlinux", f"{kernel} {definitions(functions[:1])}")

    module = f"-k {root}/vmlinux -m {next(root.glob('usr/lib/debug/**/i915.ko'))}"
    in_module = f"{module} {definitions(draw(module, list_functions(module), 1))}"
    versus_perf("A function in i915.ko", in_module, 10)
    peak_memory("i915.ko", in_module)
    jvm = f"-x {next(Path('/usr/lib/jvm').glob('java-17-openjdk-*/lib/server/libjvm.so'))}"
    entry_point = RANDOM.choice([name for name in list_functions(jvm) if name.startswith("JVM_Get")])
    versus_perf("A function in the JVM's compressed debug file", f"{jvm} -D {entry_point}", 3)
    versus_perf("`%return`, the JVM", f"{jvm} -D {entry_point}%return")
    versus_perf("`-F`, the JVM", f"{jvm} -F")
    peak_memory("the JVM", f"{jvm} -D {entry_point}")
    versus_perf("A function in libc, by build ID", "-x /lib/x86_64-linux-gnu/libc.so.6 -D 'getenv name:string'")

    small = f"-x {BUILD}/small"
    source_level("a small binary", small, draw(small, ["add_up"], 1)[0], (1, 1, 1))
    peak_memory("a small binary", f"{small} -D add_up")
    versus_perf("An SDT marker, a small binary", f"-x {BUILD}/marked -D %sdt_shop:sale")
    scaling(kernel, [entry["function"] for entry in ask(f"{kernel} -D 'tcp_*%return'") if entry["function"].isidentifier()])


if __name__ == "__main__":
    main()
