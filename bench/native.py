"""The live rows that probe only programs which the benchmark has built, and so may run on the host."""
import os
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

from count_programs import PROGRAMS, shell
from measure import BUILD, COMPARISON, ONLY, PROBE, ROOT, WORK, Outcome, chance, compare, cost_of_call, fetch, heading

PERF, BPFTRACE = fetch("perf"), fetch("bpftrace")
# Outlasts the grace periods of the run before.
PAUSE = 0.2
# For some real programs: a glob of most functions, without _start, which a return probe crashes; and
# a shell command that prints the arguments of a long run.
WORKLOADS = {
    "lua": ("l*", "echo \"for i = 1, 20 do dofile('$I/work.lua') end\" >long.lua; echo long.lua"),
    "mujs": ("js*", "for i in {1..20}; do cat $I/work.js; done >long.js; echo long.js"),
    "libyaml": ("yaml_*", "for i in {1..60}; do echo $S/examples/*.yaml; done"),
}


def counting(file: Path, glob: str) -> str:
    return f"uprobe:{file}:{glob} {{ @[func] = count(); }}"


def timing(file: Path, glob: str) -> str:
    return (f"uprobe:{file}:{glob} {{ @start[tid, reg(\"sp\")] = nsecs; }} uretprobe:{file}:{glob} "
            "{ $key = (tid, reg(\"sp\") - 8); @[func] = hist(nsecs - @start[$key]); $_ = delete(@start, $key); }")


def run_time(outcome: Outcome) -> float:
    start, end = re.findall(r"ran from ([\d.]+) to ([\d.]+)", outcome.output)[0]
    return float(end) - float(start)


def real_program(name: str) -> None:
    program = next(program for program in PROGRAMS if program.name == name)
    most, workload = WORKLOADS[name]
    for work, flag, options, goal in (("`--count`", "none", "--count", 5),
                                      ("`--count`, with `endbr64`", "full", "--count", 5),
                                      ("`--latency`, with `endbr64`", "full", "--latency", 1),
                                      ("`--return-probes` too", "full", "--latency --return-probes", 3)):
        if not ONLY.search(f"{name}: {work}"):
            continue
        app = BUILD / f"{name}-cf-{flag}"
        if not app.exists():
            shell(program, f"gcc -O2 -g -w -fcf-protection={flag} {program.sources} -o {app}", BUILD)
        command = f"{ROOT}/bench/timed {app} {' '.join(shell(program, workload, BUILD).split())}"
        glob, script = ("*", counting) if options == "--count" else (most, timing)
        compare(f"{name}: {work}", f"env -C {BUILD} {PROBE} -x {app} -a '{glob}' {options} -o /dev/null -- {command}",
                f"env -C {BUILD} BPFTRACE_MAX_PROBES=5000 {BPFTRACE} -o /dev/null -e '{script(app, glob)}' "
                f"-c '/bin/bash {command}'", goal, run_time)


def hits() -> None:
    for work, kind, options in (("A timed call, whose callers are known", "direct", "--latency"),
                                ("A timed call, through a pointer", "libc", "--latency"),
                                ("With `--return-probes`", "libc", "--latency --return-probes")):
        command, function = f"{WORK} {kind} 20000", f"{WORK}:work_{kind}"
        compare(work, f"{PROBE} -x {WORK} -a work_{kind} {options} -- {command}",
                f"{BPFTRACE} -e 'uprobe:{function} {{ @start[tid] = nsecs; }} "
                f"uretprobe:{function} {{ @ = hist(nsecs - @start[tid]); }}' -c '{command}'", 1, cost_of_call)
    # So few that bpftrace's ring holds them all, since a hit that is lost costs less.
    command = f"{WORK} leaf 20000"
    compare("A printed hit", f"{PROBE} -x {WORK} -a 'work_leaf n' --trace -o /dev/null -- {command}",
            f"env BPFTRACE_PERF_RB_PAGES=2048 {BPFTRACE} -o /dev/null -e 'uprobe:{WORK}:work_leaf "
            f"{{ printf(\"%s %d %d %llu %d\\n\", comm, tid, cpu, nsecs, arg0); }}' -c '{command}'", 1, cost_of_call)


def against_perf_record() -> None:
    data = BUILD / "perf.data"
    command = f"{WORK} leaf 1500"
    if ONLY.search("A hit with `-g` (perf record)"):
        subprocess.run([PROBE, "-q", "-x", WORK, "-a", "bench:leaf=work_leaf"], check=True)
        try:
            compare("A hit with `-g` (perf record)", f"{PROBE} -x {WORK} -a work_leaf -t -g -o /dev/null -- {command}",
                    f"{PERF} record -NB -m 16M --call-graph dwarf -e bench:leaf -o {data} {command}", 2, cost_of_call)
        finally:
            subprocess.run([PROBE, "-q", "-d", "bench:leaf"], check=True)
    if ONLY.search("Replay (perf script)"):
        subprocess.run([PROBE, "-q", "-x", WORK, "-a", "work_leaf n", "--record", data, "--", WORK, "leaf", "200000"],
                       stdout=subprocess.DEVNULL, check=True)
        compare("Replay (perf script)", f"{PROBE} --replay {data}", f"{PERF} script -f -i {data}", 5)
    data.unlink(missing_ok=True)


def draw_glob(names: list[str], size: int) -> str:
    """One of the five prefixes or suffixes that match nearest to so many names."""
    sizes = Counter(glob for name in names for cut in range(1, len(name))
                    for glob in (name[:cut] + "*", "*" + name[cut:]))
    return chance("glob").choice(sorted(sizes, key=lambda glob: (abs(sizes[glob] - size), glob))[:5])


def start_to_exit() -> None:
    path = Path(shutil.copy(PERF, BUILD))
    symbols = map(str.split, subprocess.check_output(["nm", path], text=True).splitlines())
    names = [words[-1] for words in symbols if words[-2] in "tT" and words[-1].isidentifier()]
    command = f"{path} version"
    for work, glob in (("Count 1 function, to exit", "cmd_version"), ("Count about 100", draw_glob(names, 100)),
                       ("Count about 1,000", draw_glob(names, 1000))):
        compare(work, f"{PROBE} -x {path} -a '{glob}' --count -- {command}",
                f"env BPFTRACE_MAX_PROBES=5000 {BPFTRACE} -e '{counting(path, glob)}' -c '{command}'", 5, pause=PAUSE)
    compare("Count 100 (perf probe, perf stat)", f"{PROBE} -x {BUILD}/many -a 's000??' --count -- {BUILD}/many",
            f"{PERF} probe -q -x {BUILD}/many -a 's000??' && {PERF} stat -e 'probe_many:*' {BUILD}/many && "
            f"{PERF} probe -q -d 'probe_many:*'", 25, pause=PAUSE)
    compare("Print 200,000 hits", f"{PROBE} -x {WORK} -a 'work_leaf n' --trace -- {WORK} leaf 200000",
            f"env BPFTRACE_PERF_RB_PAGES=4096 {BPFTRACE} -e 'uprobe:{WORK}:work_leaf "
            f"{{ printf(\"%s %d %llu %d\\n\", comm, tid, nsecs, arg0); }}' -c '{WORK} leaf 200000'", 2, pause=PAUSE)
    compare("Trace a string, to exit", f"{PROBE} -x {WORK} -a 'work_leaf name:string' --trace -- {WORK} leaf 1",
            f"{BPFTRACE} -e 'uprobe:{WORK}:work_leaf {{ print(str(arg1)); }}' -c '{WORK} leaf 1'", 2, pause=PAUSE)
    many = f"{PROBE} -x {BUILD}/many --count -a '{{}}' -- {BUILD}/many"
    compare("50,000 sites (10 x 5,000)", many.format("s?????"), many.format("s0[0-4]???"), 1, pause=PAUSE, scale=10)


def main() -> None:
    heading(f"Programs, against bpftrace{', in a guest' if 'GUEST' in os.environ else ''}", *COMPARISON)
    for name in chance("programs").sample(sorted(WORKLOADS), 2):
        real_program(name)
    hits()
    against_perf_record()
    start_to_exit()


if __name__ == "__main__":
    main()
