"""Runs python3.11 under gdb and under probe, and compares the variables at a seeded sample of sites.

Addresses are not randomised, so the first hit of a site sees the same state in both runs.
"""
import collections
import itertools
import json
import subprocess

import gdb
from common import FILE, PROBE, RANDOM, SAMPLE, offset_of_address, sample_statements, variables_at

WRAPPER = ["env", "-i", "PYTHONHASHSEED=0"]
ARGUMENTS = ["-S", "-c", "sorted({str(n): n for n in range(9)})"]
# Functions that any start of the interpreter runs.
FUNCTIONS = """PyType_Ready PyDict_SetItem PyUnicode_InternInPlace PyObject_GetAttr PyList_Append PyTuple_New
    PyUnicode_FromString PyObject_SetAttr PyUnicode_FromFormatV _PyAST_Compile PyModule_Create2 _PyCode_New
    PyObject_RichCompare PyUnicode_Join PyLong_FromLong PyObject_Str PyDict_Copy PyImport_ImportModuleLevelObject
    _PyType_Lookup PyNumber_Add PySequence_Tuple PyObject_GetIter PyUnicode_New PyBytes_FromStringAndSize""".split()


def sample_sites():
    starts = [int(gdb.parse_and_eval(f"(long)&{name}")) for name in FUNCTIONS]
    near = (RANDOM.choice(starts) + RANDOM.randrange(400) for _ in itertools.count())
    return sorted({address for address, _, _ in itertools.islice(sample_statements(near), SAMPLE)})


def is_text(pointer):
    """probe shows what such a pointer leads to, and not its address."""
    if pointer.code != gdb.TYPE_CODE_PTR:
        return False
    target = pointer.target().strip_typedefs()
    return target.sizeof == 1 and str(target).startswith("const ")


def read_with_gdb(sites):
    values = {}
    for address in sites:
        gdb.Breakpoint(f"*{address}", temporary=True, internal=True)
    gdb.execute("set exec-wrapper " + " ".join(WRAPPER))
    gdb.execute("run " + " ".join(f"'{word}'" for word in ARGUMENTS), to_string=True)
    while gdb.selected_inferior().pid:
        frame = gdb.selected_frame()
        # At the first instruction of an inlined copy, gdb pretends not to have entered it yet.
        has_entered = frame.block().start == gdb.block_for_pc(frame.pc()).start
        for symbol in variables_at(frame.pc()) if has_entered else ():
            if is_text(symbol.type.strip_typedefs()):
                continue
            try:
                values[frame.pc(), symbol.name] = int(symbol.value(frame)) % (1 << 8 * symbol.type.sizeof), symbol.type.sizeof
            except gdb.error:
                pass
        gdb.execute("continue", to_string=True)
    return values


def read_with_probe(sites):
    definitions = "".join(f"at{address}={offset_of_address(address):#x} $vars\n" for address in sites)
    command = [PROBE, "-x", FILE, "--from", "-", "--trace", "--json", "--"]
    hits = subprocess.run(["setarch", "-R", *command, *WRAPPER, FILE, *ARGUMENTS],
                          input=definitions, stdout=subprocess.PIPE, text=True, check=True).stdout
    first = {}
    for line in hits.splitlines():
        event = line[:line.find('","time')]
        if event not in first:
            first[event] = json.loads(line)
    return {(int(hit["event"].split(":at")[1]), name): value
            for hit in first.values() for name, value in hit["args"].items()}


def as_number(value):
    if isinstance(value, str):
        return int(value, 16) if value.startswith("0x") else ord(value or "\0")
    return value


sites = sample_sites()
theirs = read_with_gdb(sites)
sites = sorted({address for address, _ in theirs})
ours = read_with_probe(sites)
tally = collections.Counter()
for (address, name), (value, size) in theirs.items():
    our_value = as_number(ours.get((address, name)))
    if our_value is None:
        from_caller = "entry_value" in gdb.execute(f"info scope *{address}", to_string=True)
        outcome = "gdb finds it in the caller's frame" if from_caller else "MISSING"
    else:
        outcome = "agree" if our_value % (1 << 8 * size) == value else "DIFFERENT"
    tally[outcome] += 1
    if outcome.isupper():
        print(f"{address:#x} {name}: gdb has {value:#x}, probe has {ours.get((address, name))}")
for outcome, count in tally.most_common():
    print(count, outcome)
