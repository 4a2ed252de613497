"""Lookups, on the host. The functions are drawn by $SEED, so that none has been tuned to."""
import json
import subprocess
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from measure import BUILD, COMPARISON, PROBE, chance, compare, fetch, heading, run_once

RANDOM = chance("lookups")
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


def versus_perf(work: str, arguments: str, goal: float) -> None:
    compare(work, f"{PROBE} {arguments}", f"{PERF} {arguments}", goal)


def common_line(target: str, function: Function) -> int:
    """The first line from the middle on that perf can probe too."""
    lines = [entry["line"] for entry in ask(f"{target} -L {function.name}") if entry["probeable"]]
    middle = len(lines) // 2
    return next((line for line in lines[middle:] + lines[:middle]
                 if not run_once(f"{PERF} {target} -D {Path(function.file).name}:{line}").failed), lines[middle])


def draw_glob(names: list[str]) -> str:
    prefixes = Counter(name.split("_")[0] for name in names)
    return RANDOM.choice(sorted(prefix for prefix, count in prefixes.items() if 200 <= count <= 400)) + "_*"


def definitions(functions: list[Function]) -> str:
    return " ".join(f"-D '{function.name} {function.parameter}'" for function in functions)


def in_vmlinux() -> None:
    kernel = f"-k {fetch('6.12')}/vmlinux -s {fetch('linux-source')}"
    names = list_functions(kernel)
    first, *others = draw(kernel, names, 21)
    one = f"{kernel} {definitions([first])}"
    versus_perf("vmlinux: a function", one, 20)
    compare("Its peak memory", f"time -f %M {PROBE} {one}", f"time -f %M {PERF} {one}", 2,
            lambda outcome: int(outcome.output.split()[-1]), lambda kibibytes: f"{kibibytes / 1024:.0f} MiB")
    versus_perf("vmlinux: `FILE:LINE`", f"{kernel} -D {Path(first.file).name}:{common_line(kernel, first)}", 10)
    versus_perf("vmlinux: `-L`", f"{kernel} -L {first.name}", 10)
    versus_perf("vmlinux: 20 functions", f"{kernel} {definitions(others)}", 100)
    versus_perf("vmlinux: a glob", f"{kernel} --max-probes 50000 -D '{draw_glob(names)}'", 10)
    versus_perf("vmlinux: `kfree`", f"{kernel} -D 'kfree $params'", 20)


def main() -> None:
    heading("Lookups, against perf", *COMPARISON)
    in_vmlinux()
    jvm = f"-x {next(Path('/usr/lib/jvm').glob('java-17-openjdk-*/lib/server/libjvm.so'))}"
    entry_point = RANDOM.choice([name for name in list_functions(jvm) if name.startswith("JVM_Get")])
    versus_perf("JVM: a function", f"{jvm} -D {entry_point}", 3)
    versus_perf("JVM: `%return`", f"{jvm} -D {entry_point}%return", 1)
    versus_perf("python: `Py*`", "-x /usr/bin/python3.11 --max-probes 50000 -D 'Py*'", 1)
    small = f"-x {BUILD}/small"
    versus_perf("A small binary", f"{small} {definitions(draw(small, ['add_up'], 1))}", 1)


if __name__ == "__main__":
    main()
