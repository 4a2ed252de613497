"""Compares the sites of a seeded sample of functions and lines with gdb's breakpoints.

gdb skips prologues and stops once per block, so the two are compared by the out-of-line functions
that hold the sites. Each difference must have one of the reasons below.
"""
import collections
import itertools
import re

import gdb
from common import SAMPLE, functions_at, sample_statements, sites_of


def host_of(address):
    blocks = functions_at(address)
    return blocks[-1].start if blocks else address


def symbol_at(address):
    return gdb.execute(f"info symbol {address}", to_string=True)


def plain_name(block):
    name, dropped = block.function.name, True
    while dropped:
        name, dropped = re.subn(r"<[^<>]*>|\[abi:\w+\]", "", name)
    return re.sub(r"\(.*", "", name).split(" ")[-1]


def breakpoints_of(**where):
    point = gdb.Breakpoint(internal=True, **where)
    addresses = [location.address for location in point.locations]
    point.delete()
    return addresses


def why_only_gdb_has_function(address):
    if re.search(r"\.(part|cold)\b", symbol_at(address)):
        return "a split-off part begins no call"
    if re.search(r"thunk to|transaction clone for", symbol_at(address)):
        return "a thunk leads to the function"
    if "@plt" in symbol_at(address):
        return "a PLT stub leads to the function"
    return None


def compare(point, ours, theirs, why_only_gdb, why_only_probe):
    our_hosts, their_hosts = ({host_of(address): address for address in side} for side in (ours, theirs))
    for host in our_hosts.keys() | their_hosts.keys():
        if host in our_hosts and host in their_hosts:
            reasons["agree"] += 1
            continue
        side, address = ("gdb", their_hosts[host]) if host in their_hosts else ("probe", our_hosts[host])
        reason = (why_only_gdb if side == "gdb" else why_only_probe)(address)
        reasons[reason or "UNEXPLAINED"] += 1
        if not reason:
            print(f"{point}: only {side} has {address:#x}, {symbol_at(address)}", end="")


def compare_function(block):
    name = plain_name(block)
    if re.fullmatch(r"[\w:]+", name):
        compare(name, sites_of(name), breakpoints_of(function=name), why_only_gdb_has_function, lambda address: None)


def why_only_gdb_has_line(file, line, address):
    point = gdb.Breakpoint(internal=True, source=file, line=line)
    moved = all(location.source[1] != line for location in point.locations if location.address == address)
    point.delete()
    return "the line has no statement, and gdb moves on to a later one" if moved else None


def why_only_probe_has_line(file, line, address):
    row = gdb.find_pc_line(address)
    if row.symtab and row.symtab.filename != file:
        return "gdb drops a statement whose first instruction belongs to another file"
    # To gdb, the line of an inlined function is that of its call.
    if line in [row.line, *(block.function.line for block in functions_at(address)[:-1])]:
        return "the function has code of the line, but no statement for gdb to stop at"
    return None


def compare_line(file, line):
    compare(f"{file}:{line}", sites_of(file.replace("+", r"\+") + f":{line}"), breakpoints_of(source=file, line=line),
            lambda address: why_only_gdb_has_line(file, line, address),
            lambda address: why_only_probe_has_line(file, line, address))


reasons = collections.Counter()
for address, file, line in itertools.islice(sample_statements(), SAMPLE):
    compare_function(functions_at(address)[-1])
    # A line of a header is in thousands of units, and gdb needs minutes to read them.
    if not file.endswith(".h"):
        compare_line(file, line)
for reason, count in reasons.most_common():
    print(count, reason)
