"""All that needs a kernel. It runs in a guest, named by $GUEST."""
import functools
import os
import re
import subprocess
from pathlib import Path

from measure import (BUILD, COMPARISON, ONLY, PROBE, Outcome, compare, fetch, heading, must_succeed, row, run,
                     run_once, show_seconds)

GUEST = os.environ["GUEST"]
PERF = fetch("perf")
WORK = f"{BUILD}/work"
EVENTS = Path("/sys/kernel/tracing/dynamic_events")
HITS = 200_000
CALLS = 20_000
GLOBS = {1: "work_0000", 100: "work_00??", 1000: "work_0???", 10000: "work_????"}


def probe_work(definition: str, options: str, calls: int) -> str:
    return f"{PROBE} -x {WORK} -a '{definition}' {options} -- {WORK} {calls}"


def bpftrace_work(action: str, calls: int, more: str = "") -> str:
    return f"bpftrace -e 'uprobe:{WORK}:work_0000 {action} {more}' -c '{WORK} {calls}'"


def perf_with_events(definition: str, command: str) -> str:
    return f"{PERF} probe -x {WORK} -a '{definition}' && {command} && {PERF} probe -d 'probe_work:*'"


def run_and_clean(command: str) -> Outcome:
    outcome = run_once(command)
    EVENTS.write_text("")
    return outcome


def cost_of_call(outcome: Outcome) -> float:
    """The workload times its own loop, so that start-up is left out."""
    return float(re.findall(r"([\d.]+) ns a call", outcome.output)[0]) * 1e-9


def kept_probes() -> None:
    for count in (100, 1000):
        work = f"`-l` with {count:,} probes"
        if ONLY.search(work):
            subprocess.run([PROBE, "-q", "-x", WORK, "-a", GLOBS[count]], check=True)
            compare(work, f"{PROBE} -l", "perf", f"{PERF} probe -l", 20)
            EVENTS.write_text("")
    compare("Count 100 uprobes around a command", probe_work(GLOBS[100], "--count", 1), "perf probe, perf stat",
            perf_with_events(GLOBS[100], f"{PERF} stat -e 'probe_work:*' {WORK} 1"), 25,
            runner=lambda command: run_and_clean(command) if command.startswith(PERF) else run(command))


def reports() -> None:
    compare("One probe, start to result", f"{PROBE} -a vfs_read --count -- /bin/true", "bpftrace",
            "bpftrace -e 'kprobe:vfs_read { @ = count(); }' -c /bin/true", 5)
    compare("One probe, start to result, `--no-inlines`", f"{PROBE} --no-inlines -a vfs_read --count -- /bin/true",
            "bpftrace", "bpftrace -e 'kprobe:vfs_read { @ = count(); }' -c /bin/true", 5)
    compare("One uprobe, start to result", probe_work("work_0000", "--count", 1), "bpftrace",
            bpftrace_work("{ @ = count(); }", 1), 5)
    compare("Count a kernel glob", f"{PROBE} --no-inlines -a 'tcp_*' --count -- /bin/true", "bpftrace",
            "bpftrace -e 'kprobe:tcp_* { @[func] = count(); }' -c /bin/true", 4)
    timed = f"uretprobe:{WORK}:work_0000 /@t[tid]/ {{ @ = hist(nsecs - @t[tid]); delete(@t[tid]); }}"
    shown = f'uretprobe:{WORK}:work_0000 {{ printf("%d %d\\n", nsecs - @t[tid], retval); }}'
    for title, options, script in (
            ("`--count --by`", "--count --by cpu", bpftrace_work("{ @[cpu] = count(); }", CALLS)),
            ("`--latency`", "--latency", bpftrace_work("{ @t[tid] = nsecs; }", CALLS, timed)),
            ("`--graph`", "--graph", bpftrace_work("{ @t[tid] = nsecs; }", CALLS, shown)),
            ("`--if`", "-t --if 'n == 7'", bpftrace_work('/arg0 == 7/ { printf("%d\\n", arg0); }', CALLS)),
            ("`--count --by stack`", "--count --by stack", bpftrace_work("{ @[ustack] = count(); }", CALLS))):
        compare(f"{title}, {CALLS:,} calls", probe_work("work_0000 n", options, CALLS), "bpftrace", script, 2,
                runner=run_once)


def streams() -> None:
    traced = probe_work("work_0000 n", "-t -o /tmp/hits", HITS)
    record = f"{PERF} record -m 16M -e probe_work:work_0000 -o /tmp/perf.data {WORK} {HITS}"
    compare(f"{HITS:,} hits to a file", traced, "perf record, perf script",
            perf_with_events("work_0000 n", f"{record} && {PERF} script -i /tmp/perf.data >/tmp/script"), 2,
            runner=run_and_clean)
    compare(f"{HITS:,} hits to a file", traced, "bpftrace",
            bpftrace_work('{ printf("%s %d %d\\n", comm, pid, arg0); }', HITS) + " -o /tmp/printed", 2, runner=run_once)
    if Path("/tmp/hits").exists() and len(Path("/tmp/hits").read_bytes().splitlines()) != HITS:
        raise SystemExit("probe lost hits")
    compare(f"Record {HITS:,} hits", probe_work("work_0000 n", "--record /tmp/probe.data", HITS),
            "perf probe, perf record", perf_with_events("work_0000 n", record), 2, runner=run_and_clean)
    if ONLY.search("Cost of a counted hit"):
        empty = min(cost_of_call(run_once(f"{BUILD}/floor user {WORK} {site_file('user', 1)} {WORK} {CALLS}")) for _ in range(3))
        compare(f"Cost of a counted hit, above an empty probe's {show_seconds(empty)}",
                probe_work("work_0000", "--count", CALLS), "bpftrace", bpftrace_work("{ @ = count(); }", CALLS), 2,
                lambda outcome: max(cost_of_call(outcome) - empty, 1e-9),
                runner=lambda command: min((run_once(command) for _ in range(3)), key=cost_of_call))


@functools.cache
def kernel_functions() -> list[str]:
    """Driver code that the guest never runs, so that only attaching is timed."""
    names = Path("/sys/kernel/tracing/available_filter_functions").read_text().split("\n")
    barred = set(Path("/sys/kernel/debug/kprobes/blacklist").read_text().split())
    idle = re.compile(r"(acpi|xen|pci|tcp|ip6|ipv6|xfrm|netlbl|selinux|tomoyo|aa|crypto|drm|devlink|ethtool|ethnl|nl|"
                      r"dma|iommu|amd|intel|snd|regmap|regulator|i2c|spi|gpio|clk|tpm|nfs|blk|bio|io|udp|inet6?|hv|sock)_\w+")
    seen: dict[str, int] = {}
    for name in filter(idle.fullmatch, names):
        seen[name] = seen.get(name, 0) + 1
    return [name for name, count in seen.items() if count == 1 and name not in barred]


def site_file(kind: str, count: int) -> Path:
    """Lists the sites for the floor program: names of kernel functions, or offsets in the workload."""
    path = Path(f"/tmp/{kind}-{count}")
    if kind == "kernel":
        path.write_text("".join(f"{name}\n" for name in kernel_functions()[:count]))
    else:
        lines = subprocess.check_output([PROBE, "-x", WORK, "-D", GLOBS[count]], text=True).splitlines()
        path.write_text("".join(line.rsplit(":", 1)[1] + "\n" for line in lines))
    return path


def attach_and_detach(kind: str, way: str, count: int) -> None:
    title = f"{way}, {count:,} {kind} sites"
    if not ONLY.search(title):
        return
    sites = site_file(kind, count)
    chosen = f"--no-inlines --from {sites}" if kind == "kernel" else f"-x {WORK} -a '{GLOBS[count]}'"
    command = f"{PROBE} --attach {way} --count {chosen} -- {WORK} {CALLS // 10}"
    outcome = must_succeed(title, run_once(f"{BUILD}/phases {command}"))
    attach, detach = (float(number) for number in re.findall(r"phases: (\S+) (\S+)", outcome.output)[0])
    floor = ""
    if way == "link" and count >= 1000:
        bare = must_succeed(title, run_once(f"{BUILD}/floor {kind} {WORK} {sites}")).seconds
        floor = f"{show_seconds(bare)} ({(attach + detach) / bare:.1f}x)"
    row(way, f"{len(sites.read_text().split()):,} {kind}", show_seconds(attach), show_seconds(detach),
        show_seconds(cost_of_call(outcome)) if kind == "user" else "", floor)


def ways() -> None:
    sizes = {
        "6.12": [("user", "link", 10000), ("user", "stacked", 10000), ("user", "single", 100),
                 ("kernel", "link", 10000), ("kernel", "stacked", 100), ("kernel", "single", 1)],
        "6.1": [("kernel", "auto", 1000)],
        "multi": [("user", "multi", 10000), ("kernel", "multi", 1000)],
    }
    heading(f"Ways of attaching, in the {GUEST} guest", "Way", "Sites", "Start to attached", "End to exit", "A hit",
            "Bare system calls (probe's multiple)")
    for kind, way, most in sizes[GUEST]:
        for count in GLOBS:
            if count <= most:
                attach_and_detach(kind, way, count)


def main() -> None:
    # perf record reads every module's file, which takes minutes through the guest's link to the host.
    subprocess.run(["mount", "-t", "tmpfs", "none", "/lib/modules"], check=True)
    # The first read of a file goes to the host.
    subprocess.run([PROBE, "-q", "-a", "vfs_read", "-x", WORK, "-a", "main", "-c", "--", "/bin/true"],
                   stdout=subprocess.DEVNULL, check=True)
    if GUEST == "6.12":
        heading("Live, in the 6.12 guest", *COMPARISON)
        kept_probes()
        reports()
        streams()
    ways()


if __name__ == "__main__":
    main()
