"""The manual's one-liners from start to exit, each beside a bpftrace script for the same job. They run in a guest."""
import re
import shlex
import subprocess

from measure import COMPARISON, PROBE, ROOT, compare, fetch, heading

JOBS = ROOT / "build/fixtures/jobs"
LIBC = "/lib/x86_64-linux-gnu/libc.so.6"
POSTGRES = "/usr/lib/postgresql/15/bin/postgres"
REDIS = f"{fetch('redis')}/redis-server"
EACH_SECOND = "interval:s:1 { print(@); clear(@); }"
ZEROS = f"{JOBS} read /dev/zero 70"


def timed(start: str, key: str, end: str, end_key: str, action: str) -> str:
    return (f"{start} {{ @start[{key}] = nsecs; }} {end} /@start[{end_key}]/ "
            f"{{ $time = nsecs - @start[{end_key}]; {action}; $_ = delete(@start, {end_key}); }}")


def counted(functions: str) -> str:
    return ",".join(f"kprobe:{name}" for name in functions.split()) + f" {{ @[func] = count(); }} {EACH_SECOND}"


# For each tool, its workload and bpftrace's script. bpftrace finds no callees, so globs stand in for --depth.
PEERS = {
    "opensnoop": (f"{JOBS} open", "kprobe:do_sys_openat2 { @name[tid] = arg1; } kretprobe:do_sys_openat2 "
                  "{ print((comm, pid, str(uptr(@name[tid])), retval)); $_ = delete(@name, tid); }"),
    "execsnoop": (f"{JOBS} exec", "tracepoint:syscalls:sys_enter_execve { print(str(args.filename)); join(args.argv); }"),
    "killsnoop": (f"{JOBS} kill", "tracepoint:syscalls:sys_enter_kill { @to[tid] = (args.pid, args.sig); } "
                  "tracepoint:syscalls:sys_exit_kill { print((comm, @to[tid], args.ret)); }"),
    "syscount": (f"{JOBS} getppid", "kprobe:__x64_sys_* { @[func] = count(); }"),
    "funccount": (ZEROS, counted("vfs_*")),
    "vfsstat": (ZEROS, counted("vfs_read vfs_write vfs_open vfs_fsync_range")),
    "filetop": (ZEROS, "fexit:vfs_read /retval > 0/ { @[comm, str(args.file->f_path.dentry->d_name.name)] = sum(retval); } "
                + EACH_SECOND),
    "read sizes": (ZEROS, "tracepoint:syscalls:sys_exit_read { @ = hist(args.ret); }"),
    "cachestat": (f"{JOBS} read /mnt/data 20", counted("folio_mark_accessed filemap_add_folio mark_buffer_dirty")),
    "ext4slower": (f"{JOBS} direct /mnt/data 1", timed(
        "fentry:ext4:ext4_file_*_iter", "tid", "fexit:ext4:ext4_file_*_iter", "tid",
        "if ($time > 10000000) { print((comm, str(args.iocb->ki_filp->f_path.dentry->d_name.name), retval, $time)); }")),
    "biolatency": (f"{JOBS} direct /dev/nullb0 1", timed(
        "tracepoint:block:block_rq_issue", "(args.dev, args.sector)",
        "tracepoint:block:block_rq_complete", "(args.dev, args.sector)", "@[args.dev] = hist($time)")),
    "runqlat": (ZEROS, timed("tracepoint:sched:sched_wakeup", "args.pid", "tracepoint:sched:sched_switch", "args.next_pid",
                             "@[args.next_comm] = hist($time)")),
    "offcputime": (ZEROS, "tracepoint:sched:sched_switch { @stack[args.prev_pid] = (kstack, ustack); } " + timed(
        "tracepoint:sched:sched_switch", "args.prev_pid", "tracepoint:sched:sched_switch", "args.next_pid",
        "@[args.next_comm, @stack[args.next_pid]] = sum($time)")),
    "tcpconnect": (f"{JOBS} connect", "fentry:tcp_connect "
                   "{ print((comm, ntop(args.sk->__sk_common.skc_daddr), bswap(args.sk->__sk_common.skc_dport))); }"),
    "tcplife": (f"{JOBS} connect", timed(
        "kprobe:tcp_init_transfer", "arg0", "tracepoint:tcp:tcp_destroy_sock", "(uint64)args.skaddr",
        "$sk = (struct tcp_sock *)args.skaddr; print((args.sport, args.dport, $sk->bytes_sent, $sk->bytes_received, $time))")),
    "tcpretrans": (f"{JOBS} connect", "tracepoint:tcp:tcp_retransmit_skb "
                   "{ print((ntop(args.saddr), args.sport, ntop(args.daddr), args.dport, args.state)); }"),
    "dropwatch": (f"{JOBS} drop", "tracepoint:skb:kfree_skb { @[args.reason, ksym(args.location)] = count(); }"),
    "argdist": (f"{JOBS} malloc", f"uprobe:{LIBC}:malloc /pid == cpid/ {{ @[arg0] = count(); }}"),
    "memleak": (f"{JOBS} malloc", f"uprobe:{LIBC}:malloc /pid == cpid/ {{ @size[tid] = arg0; }} "
                f"uretprobe:{LIBC}:malloc /pid == cpid/ {{ @[retval] = (@size[tid], ustack); }} "
                f"uprobe:{LIBC}:free /pid == cpid/ {{ $_ = delete(@, arg0); }}"),
    "retsnoop": (f"{JOBS} setsockopt", "kretprobe:*setsockopt* /(int32)retval < 0/ { print((comm, func, (int32)retval)); }"),
    "function_graph": (f"{JOBS} setsockopt", timed(
        "kprobe:__sys_socket,kprobe:*sock_*,kprobe:inet_create", "(tid, func)",
        "kretprobe:__sys_socket,kretprobe:*sock_*,kretprobe:inet_create", "(tid, func)", "print((func, retval, $time))")),
    "PostgreSQL's slowest statements": (
        f"{POSTGRES} --version", f"usdt:{POSTGRES}:query__start {{ @sql[tid] = str(arg0); }} " + timed(
            f"usdt:{POSTGRES}:query__start", "tid", f"usdt:{POSTGRES}:query__done", "tid", "@[@sql[tid]] = hist($time)")),
    "Redis's bytes by command": (f"{REDIS} --version", f"uprobe:{REDIS}:call "
                                 "{ @[str(args.c->cmd->declared_name)] = sum(args.c->argv_len_sum); }"),
}


def main() -> None:
    subprocess.run([ROOT / "tests/lib/slow-disk"], check=True)
    subprocess.run(["mount", "-t", "tmpfs", "none", "/usr/lib/debug"], check=True)
    heading("One-liners, from start to exit, against bpftrace, in a guest", *COMPARISON)
    for tool, options in re.findall(r"^\| (.*) \| `probe (.*)` \|$", (ROOT / "Documentation/one-liners.md").read_text(), re.M):
        workload, script = PEERS[tool]
        # bpftrace follows the whole machine unless its script says otherwise.
        scope = "" if " -p " in options else "--all"
        options = re.sub(r" (-p|--comm) \S+", "", options).replace("-x postgres", f"-x {POSTGRES}")
        options = options.replace("-x redis-server", f"-x {REDIS}")
        compare(tool, f"{PROBE} {options} {scope} -- {workload}",
                f"{fetch('bpftrace')} -e {shlex.quote(script)} -c '{workload}'", 2, budget=3)


if __name__ == "__main__":
    main()
