"""The live rows that touch nothing but the workload, and so may run on the host as well as in a guest."""
import itertools
import math
import signal
import statistics
import subprocess

from measure import (BUILD, COMPARISON, FLOOR_COMPARISON, ONLY, PROBE, compare, compare_with_floor, comparison_row,
                     heading, must_succeed, run, run_once, run_to_result, show_seconds)
from workload import (GLOBS, PERF, WORK, bpftrace_work, cost_of_call, offsets_file, perf_with_events, probe_work,
                      remove_events, run_and_clean)

HITS = 200_000
ROUND_HITS = 50_000
CONFIDENCE = 0.97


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


def confident_rank(count: int) -> int:
    """Which of so many sorted figures, counted from either end, bounds their median."""
    chances = itertools.accumulate(math.comb(count, below) / 2**count for below in range(count))
    return sum(chance <= 1 - CONFIDENCE for chance in chances)


def counted_hit(round_count: int) -> None:
    """
    The kernel checks each hit of a probe that is for one process, so each tool is held against an empty probe
    of its own reach. All take turns, as the differences are small beside the trap.
    """
    if not ONLY.search("Cost of a counted hit"):
        return
    ours = probe_work("work_0000", "--count", ROUND_HITS)
    theirs = bpftrace_work("{ @ = count(); }", ROUND_HITS)
    empties = {tool: f"{BUILD}/floor stacked {WORK} {offsets_file(1)} {reach} {WORK} {ROUND_HITS}"
               for tool, reach in ((ours, "command"), (theirs, "0"))}
    commands = [*empties, *empties.values()]
    rounds = [[must_succeed(command, run_once(command)) for command in commands] for _ in range(round_count)]
    costs = {command: list(map(cost_of_call, outcomes)) for command, outcomes in zip(commands, zip(*rounds))}
    whole = [statistics.median(costs[tool]) for tool in empties]
    comparison_row("Cost of a counted hit", show_seconds(whole[0]), "bpftrace", show_seconds(whole[1]),
                   whole[1] / whole[0], None)
    shares = [sorted(cost - empty for cost, empty in zip(costs[tool], costs[empties[tool]])) for tool in empties]
    rank = confident_rank(round_count)
    # At most this for probe, and at least that for bpftrace.
    most, least = shares[0][-rank], shares[1][rank - 1]
    comparison_row("Cost of a counted hit, above an empty probe of the same reach", f"<{show_seconds(most)}",
                   "bpftrace", f">{show_seconds(least)}", least / most if most > 0 else math.inf, 2, is_bound=True)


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


def program_rows(hit_rounds: int) -> None:
    listing()
    counts()
    counted_hit(hit_rounds)
    streams()


def main() -> None:
    heading("Live, on the host", *COMPARISON)
    # The differences are a few nanoseconds here, so they take more rounds than in a guest.
    program_rows(hit_rounds=201)
    heading("Attach and detach, on the host", *FLOOR_COMPARISON)
    # A link also watches the kernel's exec tracepoint.
    user_floors("stacked")


if __name__ == "__main__":
    main()
