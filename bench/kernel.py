"""The rows that probe the kernel or a shared library. They run in a guest."""
import subprocess

from measure import COMPARISON, PROBE, WORK, compare, cost_of_call, fetch, heading

BPFTRACE = fetch("bpftrace")
LIBC = "/lib/x86_64-linux-gnu/libc.so.6"


def hits() -> None:
    """bpftrace is given the test of the process that probe makes unasked."""
    function, command = "__task_pid_nr_ns", f"{WORK} kernel 50000"
    for work, option, script in (
            ("A counted hit (`fentry`)", "--count", f"fentry:{function} /pid == cpid/ {{ @ = count(); }}"),
            ("A timed call (`fexit`)", "--latency",
             f"fentry:{function} /pid == cpid/ {{ @start[tid] = nsecs; }} "
             f"fexit:{function} /@start[tid]/ {{ @ = hist(nsecs - @start[tid]); $_ = delete(@start, tid); }}")):
        compare(work, f"{PROBE} --no-inlines -a {function} {option} -- {command}",
                f"{BPFTRACE} -e '{script}' -c '{command}'", 1, cost_of_call)


def main() -> None:
    heading("The kernel, against bpftrace, in a guest", *COMPARISON)
    hits()
    compare("Count 1 function, to exit", f"{PROBE} -a vfs_read --count -- /bin/true",
            f"{BPFTRACE} -e 'kprobe:vfs_read {{ @ = count(); }}' -c /bin/true", 5)
    with subprocess.Popen(["sleep", "inf"]) as process:
        compare("Count libc's `_IO_*`, `-p`", f"{PROBE} -x {LIBC} -a '_IO_*' -c -p {process.pid} --duration 0.1",
                f"{BPFTRACE} -p {process.pid} "
                f"-e 'uprobe:{LIBC}:_IO_* {{ @[func] = count(); }} interval:ms:100 {{ exit(); }}'", 1)
        process.kill()
    subprocess.run(["mount", "-t", "tmpfs", "none", "/usr/lib/debug"], check=True)
    compare("Count `tcp_*`, BTF alone", f"{PROBE} -a 'tcp_*' --count -- /bin/true",
            f"{BPFTRACE} -e 'kprobe:tcp_* {{ @[func] = count(); }}' -c /bin/true", 4)
    compare("`bpf_*` `--graph` (`--latency`)", f"{PROBE} -a 'bpf_*' --graph -- /bin/true",
            f"{PROBE} -a 'bpf_*' --latency -- /bin/true", 0.7)


if __name__ == "__main__":
    main()
