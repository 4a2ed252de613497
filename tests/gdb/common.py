"""Shared by the scripts that gdb runs to hold probe's answers against its own."""
import json
import os
import random
import re
import subprocess

import gdb

PROBE = os.environ["PROBE"]
FILE = gdb.current_progspace().filename
IS_KERNEL = os.path.basename(FILE).startswith("vmlinux")
TARGET = ["-k", FILE] if IS_KERNEL else ["-x", FILE]
RANDOM = random.Random(int(os.environ.get("SEED", "1")))
SAMPLE = int(os.environ.get("SAMPLE", "25"))


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, errors="replace").stdout


def probe_json(*words):
    return [json.loads(line) for line in output_of(PROBE, *TARGET, "--json", *words).splitlines()]


SEGMENTS = [[int(word, 16) for word in row] for row in
            re.findall(r"LOAD +(\w+) (\w+) \w+ (\w+)", output_of("readelf", "-lW", FILE))]


def address_of_offset(offset):
    return next(address + offset - start for start, address, size in SEGMENTS if 0 <= offset - start < size)


def offset_of_address(wanted):
    return next(start + wanted - address for start, address, size in SEGMENTS if 0 <= wanted - address < size)


def address_of_symbol(name):
    return int(re.search(r"0x\w+", gdb.execute(f"output/x &'{name}'", to_string=True))[0], 16)


def sites_of(point):
    """The addresses at which `probe -D` puts a point."""
    addresses = []
    for site in probe_json("-D", point):
        place = site["definition"].split()[1]
        if IS_KERNEL:
            symbol, offset = place.rsplit("+", 1)
            addresses.append(address_of_symbol(symbol) + int(offset))
        else:
            addresses.append(address_of_offset(int(place.rsplit(":", 1)[1], 16)))
    return addresses


def functions_at(address):
    """gdb's blocks of the functions around an address, innermost first."""
    block, found = gdb.block_for_pc(address), []
    while block:
        if block.function:
            found.append(block)
        block = block.superblock
    return found


def sample_statements(addresses=None):
    """Yields (address, file, line) of statements, each near a random address of the code."""
    start, end = (int(word, 16) for word in
                  re.search(r"(0x\w+) - (0x\w+) is \.text$", gdb.execute("info files", to_string=True), re.M).groups())
    for address in addresses or iter(lambda: RANDOM.randrange(start, end), None):
        line = gdb.find_pc_line(address)
        if line.symtab and line.line and not line.symtab.filename.endswith(".S") and functions_at(line.pc):
            yield line.pc, line.symtab.filename, line.line


def variables_at(address):
    """The integers and pointers that gdb has in scope, without the hidden and the static ones."""
    block, seen, found = gdb.block_for_pc(address), set(), []
    while block:
        for symbol in block:
            kind = symbol.type.strip_typedefs()
            if (symbol.is_variable or symbol.is_argument or symbol.is_constant) and symbol.name not in seen:
                seen.add(symbol.name)
                if (kind.code in (gdb.TYPE_CODE_INT, gdb.TYPE_CODE_PTR) and kind.sizeof <= 8
                        and symbol.addr_class != gdb.SYMBOL_LOC_STATIC and kind.name != "__CORE_ADDR"):
                    found.append(symbol)
        block = None if block.function else block.superblock
    return found
