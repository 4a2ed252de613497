"""The live rows that touch nothing but the workload, and so may run on the host as well as in a guest."""
import signal
import statistics
import subprocess

from measure import (BUILD, COMPARISON, FLOOR_COMPARISON, ONLY, PROBE, Outcome, compare, compare_with_floor, heading,
                     must_succeed, run, run_once, run_to_result)
from workload import (GLOBS, PERF, WORK, bpftrace_work, cost_of_call, offsets_file, perf_with_events, probe_work,
                      remove_events, run_and_clean)

HITS = 200_000
HIT_ROUNDS = 21
# Smaller differences than this share of a hit are noise, and count as that much.
RESOLUTION = 0.01


def took(seconds: float) -> Outcome:
    return Outcome(seconds, "", False, False)


def listing() -> None:
    for count in (100, 1000):
        work = f"`-l` with {count:,} probes"
        if ONLY.search(work):
            subprocess.run([PROBE, "-q", "-x", WORK, "-a", GLOBS[count]], check=True)
            try:
                compare(work, f"{PROBE} -l", "perf", f"{PERF} probe -l", 20)
            finally:
                remove_events()


def counts() -> None:
    compare("Count 100 uprobes around a command", probe_work(GLOBS[100], "--count", 1), "perf probe, perf stat",
            perf_with_events(GLOBS[100], f"{PERF} stat -e 'probe_work:*' {WORK} 1"), 25,
            runner=lambda command: run_and_clean(command) if command.startswith(PERF) else run(command, budget=3))
    one = (probe_work("work_0000", "--count", 1), "bpftrace", bpftrace_work("{ @ = count(); }", 1))
    compare("One uprobe, start to its count", *one, 5, runner=run_to_result)
    compare("One uprobe, start to exit", *one, 2)
    compare("One uprobe, start to its first hit", probe_work("work_0000 n", "--trace", "100 paced"), "bpftrace",
            bpftrace_work('{ printf("hit %d\\n", arg0); }', "100 paced"), 5, runner=run_to_result)


def counted_hit() -> None:
    """
    The kernel checks each hit of a probe that is for one process, so each tool is held against an empty probe
    of its own reach. All take turns, and each one's median counts, as the differences are small beside the trap.
    """
    if not ONLY.search("Cost of a counted hit"):
        return
    ours, theirs = probe_work("work_0000", "--count", HITS), bpftrace_work("{ @ = count(); }", HITS)
    empties = {tool: f"{BUILD}/floor stacked {WORK} {offsets_file(1)} {reach} {WORK} {HITS}"
               for tool, reach in ((ours, "command"), (theirs, "0"))}
    commands = [*empties, *empties.values()]
    rounds = [[must_succeed(command, run_once(command)) for command in commands] for _ in range(HIT_ROUNDS)]
    cost = {command: statistics.median(map(cost_of_call, outcomes)) for command, outcomes in zip(commands, zip(*rounds))}
    compare("Cost of a counted hit", ours, "bpftrace", theirs, runner=lambda tool: took(cost[tool]))
    compare("Cost of a counted hit, above an empty probe", ours, "bpftrace", theirs, 2,
            runner=lambda tool: took(max(cost[tool] - cost[empties[tool]], RESOLUTION * cost[tool])))


def streams() -> None:
    hits = BUILD / "hits"
    traced = probe_work("work_0000 n", f"-t -o {hits}", HITS)
    record = f"{PERF} record -m 16M -e probe_work:work_0000 -o {BUILD}/perf.data {WORK} {HITS}"
    compare(f"{HITS:,} hits to a file", traced, "perf record, perf script",
            perf_with_events("work_0000 n", f"{record} && {PERF} script -i {BUILD}/perf.data >{BUILD}/script"), 2,
            runner=run_and_clean)
    compare(f"{HITS:,} hits to a file", traced, "bpftrace",
            bpftrace_work('{ printf("%s %d %d\\n", comm, pid, arg0); }', HITS) + f" -o {BUILD}/printed", 2,
            runner=run_once)
    if hits.exists() and len(hits.read_bytes().splitlines()) != HITS:
        raise SystemExit("probe lost hits")
    compare(f"Record {HITS:,} hits", probe_work("work_0000 n", f"--record {BUILD}/probe.data", HITS),
            "perf probe, perf record", perf_with_events("work_0000 n", record), 2, runner=run_and_clean)


def user_floors(*ways: str) -> None:
    """Both patch a process that stands still, so that no hit is timed."""
    with subprocess.Popen([WORK, str(10**15)]) as process:
        try:
            process.send_signal(signal.SIGSTOP)
            for way in ways:
                for count in (1000, 10000):
                    compare_with_floor(
                        f"{count:,} user sites, `{way}`",
                        f"{PROBE} -x {WORK} -a '{GLOBS[count]}' --attach {way} -c --duration 0.001 -p {process.pid}",
                        f"{BUILD}/floor {way} {WORK} {offsets_file(count)} {process.pid}")
        finally:
            process.kill()


def program_rows() -> None:
    listing()
    counts()
    counted_hit()
    streams()


def main() -> None:
    heading("Live, on the host", *COMPARISON)
    program_rows()
    heading("Attach and detach, on the host", *FLOOR_COMPARISON)
    # A link also watches the kernel's exec tracepoint.
    user_floors("stacked")


if __name__ == "__main__":
    main()
