"""The live rows that touch nothing but the workload, and so may run on the host as well as in a guest."""
import signal
import subprocess

from measure import BUILD, COMPARISON, FLOOR_COMPARISON, ONLY, PROBE, compare, compare_with_floor, heading, run_once
from workload import (GLOBS, PERF, WORK, bpftrace_work, offsets_file, perf_with_events, probe_work, remove_events,
                      run_and_clean)

HITS = 200_000


def listing() -> None:
    for count in (100, 1000):
        work = f"`-l` with {count:,} probes"
        if ONLY.search(work):
            subprocess.run([PROBE, "-q", "-x", WORK, "-a", GLOBS[count]], check=True)
            try:
                compare(work, f"{PROBE} -l", "perf", f"{PERF} probe -l", 20)
            finally:
                remove_events()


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


def main() -> None:
    heading("Live, on the host", *COMPARISON)
    listing()
    streams()
    heading("Attach and detach, on the host", *FLOOR_COMPARISON)
    # A link also watches the kernel's exec tracepoint.
    user_floors("stacked")


if __name__ == "__main__":
    main()
