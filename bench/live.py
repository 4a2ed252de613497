"""All that needs a kernel. It runs in a guest, named by $GUEST."""
import functools
import os
import re
import subprocess
from pathlib import Path

from measure import (BUILD, COMPARISON, FLOOR_COMPARISON, ONLY, PROBE, compare, compare_with_floor, heading,
                     must_succeed, row, run_and_clock, run_once, run_to_result, show_seconds)
from native import program_rows, user_floors
from workload import GLOBS, PERF, WORK, bpftrace_work, cost_of_call, offsets_file, probe_work

GUEST = os.environ["GUEST"]
CALLS = 20_000


def kernel_rows() -> None:
    one = "bpftrace -e 'kprobe:vfs_read { @ = count(); }' -c /bin/true"
    glob = "bpftrace -e 'kprobe:tcp_* { @[func] = count(); }' -c /bin/true"

    def count_entries(case: str, options: str) -> None:
        compare(f"One kernel entry, start to its count, {case}", f"{PROBE} {options} -a vfs_read -c -- /bin/true",
                "bpftrace", one, 5, runner=run_to_result)
        compare(f"Count the entries of a kernel glob, {case}", f"{PROBE} {options} -a 'tcp_*' -c -- /bin/true",
                "bpftrace", glob, 4)

    count_entries("`--no-inlines`", "--no-inlines")
    compare("One kernel function and its inlined copies, start to its count", f"{PROBE} -a vfs_read -c -- /bin/true",
            "bpftrace", one, 5, runner=run_to_result)
    compare("Count a kernel glob and its inlined copies", f"{PROBE} -a 'tcp_*' -c -- /bin/true", "bpftrace", glob)
    subprocess.run(["mount", "-t", "tmpfs", "none", "/usr/lib/debug"], check=True)
    count_entries("no vmlinux", "")
    for arguments in ("-D tcp_sendmsg", "-F"):
        compare(f"`{arguments}`, no vmlinux", f"{PROBE} {arguments}", "perf", f"{PERF} probe {arguments}", 2)
    subprocess.run(["umount", "/usr/lib/debug"], check=True)


def reports() -> None:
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


def names_file(count: int) -> Path:
    """The first is the workload's system call."""
    path = BUILD / f"names-{count}"
    path.write_text("".join(f"{name}\n" for name in ["__x64_sys_getppid", *kernel_functions()][:count]))
    return path


def count_lines(path: Path) -> int:
    return len(path.read_text().splitlines())


def kernel_floors() -> None:
    for names in map(names_file, (1000, 10000)):
        compare_with_floor(f"{count_lines(names):,} kernel sites, `link`",
                           f"{PROBE} --no-inlines --from {names} --attach link -c --duration 0.001",
                           f"{BUILD}/floor kernel {WORK} {names} 0")


def attach_and_detach(kind: str, way: str, count: int) -> None:
    title = f"{way}, {count:,} {kind} sites"
    if not ONLY.search(title):
        return
    sites = names_file(count) if kind == "kernel" else offsets_file(count)
    chosen = f"--no-inlines --from {sites}" if kind == "kernel" else f"-x {WORK} -a '{GLOBS[count]}'"
    command = f"{PROBE} --attach {way} --count {chosen} -- {WORK} {CALLS} {kind}"
    outcome, (attached, finished) = run_and_clock(command, "Attached", "ns a call")
    row(way, f"{count_lines(sites):,} {kind}", show_seconds(attached), show_seconds(outcome.seconds - finished),
        show_seconds(cost_of_call(must_succeed(title, outcome))))


def ways() -> None:
    sizes = {
        "6.12": [("user", "link", 10000), ("user", "stacked", 10000), ("user", "single", 100),
                 ("kernel", "link", 10000), ("kernel", "stacked", 100), ("kernel", "single", 1)],
        "6.1": [("kernel", "auto", 1000)],
        "multi": [("user", "multi", 10000), ("kernel", "multi", 1000)],
    }
    heading(f"Ways of attaching, in the {GUEST} guest", "Way", "Sites", "Start to attached", "End to exit", "A hit")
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
        program_rows(hit_rounds=41)
        kernel_rows()
        reports()
        heading("Attach and detach, in the 6.12 guest", *FLOOR_COMPARISON)
        user_floors("link", "stacked")
        kernel_floors()
    ways()


if __name__ == "__main__":
    main()
