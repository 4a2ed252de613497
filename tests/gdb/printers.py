"""Writes to $SHOWN, as probe would, what the pretty printers make of `v` in tests/programs/languages."""
import glob
import os
import re
import sys

import gdb

PROGRAM = gdb.current_progspace().filename
TOOLCHAIN = os.environ["TOOLCHAIN"]


def load_printers(language: str) -> list[str]:
    """Returns the functions to stop in."""
    if language == "go":
        script = glob.glob(TOOLCHAIN + "/usr/share/go-*/src/runtime/runtime-gdb.py")[0]
        gdb.execute("source " + script, to_string=True)
        return ["main.text", "main.numbers", "main.words"]
    if language == "rust":
        lookup = glob.glob(TOOLCHAIN + "/usr/lib/rust*/**/gdb_lookup.py", recursive=True)[0]
        sys.path.append(os.path.dirname(lookup))
        import gdb_lookup
        gdb_lookup.register_printers(gdb.objfiles()[0])
        return ["values::" + name for name in (
            "text string string_ref slice vector strings maybe maybe_string result").split()]
    sys.path.append("/usr/share/gcc/python")
    from libstdcxx.v6 import register_libstdcxx_printers
    register_libstdcxx_printers(None)
    # clang leaves std::string for the library's debug data to describe.
    gdb.execute("set environment LD_LIBRARY_PATH /usr/lib/x86_64-linux-gnu/debug")
    return re.findall(r"\b(v_\w+)\(", gdb.execute("info functions -n ^v_", to_string=True))


def show_text(text: object) -> str:
    if hasattr(text, "length"):
        text = text.value().string(length=text.length) if text.length else ""
    return f'"{text}"'


def show_printed(value: gdb.Value, printer: object) -> str:
    if hasattr(printer, "display_hint") and printer.display_hint() == "string":
        return show_text(printer.to_string())
    children = [show(child) for _, child in printer.children()]
    if str(value.type.strip_typedefs().unqualified()).startswith("std::optional"):
        return f"Some({children[0]})" if children else "None"
    if "Enum" in type(printer).__name__:
        return show_variant(value)
    return "[" + ", ".join(children) + "]"


def show_variant(value: gdb.Value) -> str:
    variant = value.type.fields()[-1]
    members = [show(value[variant][field]) for field in variant.type.fields()]
    return variant.name + (f"({', '.join(members)})" if members else "")


def show(value: gdb.Value) -> str:
    kind = value.type.strip_typedefs()
    if kind.code in (gdb.TYPE_CODE_REF, gdb.TYPE_CODE_PTR):
        return show(value.referenced_value())
    printer = gdb.default_visualizer(value)
    if printer:
        return show_printed(value, printer)
    if kind.code != gdb.TYPE_CODE_STRUCT:
        return str(int(value))
    if kind.name.startswith("core::"):
        return show_variant(value)
    return "{" + ", ".join(f"{field.name}={show(value[field])}" for field in kind.fields()) + "}"


def main() -> None:
    for function in load_printers(os.path.basename(PROGRAM).split("-")[0]):
        gdb.Breakpoint(function)
    gdb.execute("handle SIGURG nostop noprint")
    gdb.execute("run")
    lines: list[str] = []
    while gdb.selected_inferior().pid:
        frame = gdb.selected_frame()
        while frame.type() == gdb.INLINE_FRAME:
            frame = frame.older()
        name = re.split("::|[.]", frame.name().split("(")[0])[-1]
        line = f"{name} v={show(frame.read_var('v'))}\n"
        # A goroutine that is preempted in its stack check enters the function again.
        if not (os.path.basename(PROGRAM).startswith("go-") and lines[-1:] == [line]):
            lines.append(line)
        gdb.execute("continue")
    with open(os.environ["SHOWN"], "w") as shown:
        shown.writelines(lines)


main()
