"""The live rows that touch nothing but the workload, and so may run on the host as well as in a guest."""
import signal
import subprocess

from measure import (BUILD, COMPARISON, FLOOR_COMPARISON, ONLY, PROBE, compare, compare_with_floor, heading,
                     must_succeed, run, run_once, show_seconds)
from workload import (GLOBS, PERF, WORK, bpftrace_work, cost_of_call, offsets_file, perf_with_events, probe_work,
                      remove_events, run_and_clean)

HITS = 200_000
HIT_ROUNDS = 9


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
    compare("One uprobe, start to result", probe_work("work_0000", "--count", 1), "bpftrace",
            bpftrace_work("{ @ = count(); }", 1), 5)


def counted_hit() -> None:
    """The three take turns, and each one's best round counts, since the differences are small beside the trap."""
    if not ONLY.search("Cost of a counted hit"):
        return
    commands = (f"{BUILD}/floor stacked {WORK} {offsets_file(1)} 0 {WORK} {HITS}",
                probe_work("work_0000", "--count", HITS), bpftrace_work("{ @ = count(); }", HITS))
    rounds = [[must_succeed(command, run_once(command)) for command in commands] for _ in range(HIT_ROUNDS)]
    best = {command: min(outcomes, key=cost_of_call) for command, outcomes in zip(commands, zip(*rounds))}
    empty = cost_of_call(best[commands[0]])
    compare(f"Cost of a counted hit, above an empty probe's {show_seconds(empty)}", commands[1], "bpftrace",
            commands[2], 2, lambda outcome: max(cost_of_call(outcome) - empty, 1e-9), runner=best.__getitem__)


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
