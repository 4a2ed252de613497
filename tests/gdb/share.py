"""Counts, at a seeded sample of statements, the integers and pointers that gdb can print from the
registers and memory there, and how many of those probe and perf ($PERF) can fetch."""
import itertools
import os
import re

import gdb
from common import IS_KERNEL, SAMPLE, TARGET, functions_at, offset_of_address, output_of, probe_json
from common import sample_statements, variables_at


def printable_names(address):
    described = {}
    try:
        text = gdb.execute(f"info scope *{address}", to_string=True)
    except gdb.error:
        return set()
    for name, description in re.findall(r"^Symbol (\S+) is (.*?)(?=^Symbol |\Z)", text, re.M | re.S):
        ranges = re.findall(r"Range (0x\w+)-(0x\w+): (.*?)(?=Range 0x|\Z)", description, re.S)
        here = [where for start, end, where in ranges if int(start, 16) <= address < int(end, 16)]
        described.setdefault(name, (here or ["optimized out"])[0] if ranges else description)
    beyond_reach = re.compile(r"optimized out|entry_value|parameter_ref|implicit.pointer")
    return {symbol.name for symbol in variables_at(address)
            if not beyond_reach.search(described.get(symbol.name, "optimized out"))}


totals = [0, 0, 0, 0]
for address, _, _ in itertools.islice(sample_statements(), SAMPLE):
    names = printable_names(address)
    variables = probe_json("-V", hex(address if IS_KERNEL else offset_of_address(address)))
    host = functions_at(address)[-1].function
    listed = output_of(os.environ["PERF"], "probe", *TARGET, "-V", f"{host.name}+{address - int(host.value().address)}")
    live = {variable["name"] for variable in variables if variable["available"]}
    kept = live - {variable["name"] for variable in variables if variable.get("live_only")}
    for index, found in enumerate((names, live, kept, set(re.findall(r"^\t\t.*\t(\w+)$", listed, re.M)))):
        totals[index] += len(names & found)
    for variable in variables:
        if variable["name"] in names - live:
            print(f"{address:#x} {variable['name']}: {variable['reason']}")
    for name in names - {variable["name"] for variable in variables}:
        print(f"{address:#x} {name}: not in scope")
print("totals:", *totals)
