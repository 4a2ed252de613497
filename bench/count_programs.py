"""Real programs, their builds, and how often each function and statement runs without optimisation."""
import json
import re
import shlex
import shutil
import subprocess
import sys
from collections import Counter, defaultdict
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

from measure import BUILD, ONLY, ROOT

INPUTS = ROOT / "bench/counts"


@dataclass(frozen=True)
class Program:
    name: str
    language: str
    # Debian's source packages. In Rust each is a crate, as PACKAGE:EDITION, and the last file is the program.
    packages: str
    # Shell words, in which $S is the folder of the last package and $I that of the inputs.
    sources: str
    arguments: str
    is_held_out: bool = False


PROGRAMS = (
    # Lua would seed its hashes, and cache strings, by their addresses. gcov miscounts a computed goto.
    Program("lua", "c", "lua5.4", "-DLUA_USE_POSIX '-Dluai_makeseed(L)=0' -DSTRCACHE_N=1 -DSTRCACHE_M=2 "
            "-DLUA_USE_JUMPTABLE=__OPTIMIZE__ $(ls $S/src/*.c | grep -v luac.c) -lm", "$I/work.lua"),
    Program("zlib", "c", "zlib", "-DHAVE_UNISTD_H -I$S $S/*.c $S/test/example.c", "foo.gz"),
    Program("pugixml", "c++", "pugixml", "-I$S/src $S/src/pugixml.cpp $I/xpath.cc", "$I/work.xml"),
    Program("ninja", "c++", "ninja-build", "$(ls $S/src/*.cc | grep -vE '(test|bench|win32|browse|[.]in).cc')",
            "-n -j1 -f $I/work.ninja"),
    Program("json", "rust", "rust-json:2018", "$I/json.rs", "$I/work.json"),
    Program("mujs", "c", "mujs", "$S/js*.c $S/regexp.c $S/utf.c $S/main.c -lm", "$I/work.js"),
    Program("libyaml", "c", "libyaml", "-DYAML_VERSION_{MAJOR,MINOR,PATCH}=0 '-DYAML_VERSION_STRING=\"0\"' "
            "-I$S/include $S/src/*.c $S/tests/run-dumper.c", "$S/examples/*.yaml"),
    Program("jsoncpp", "c++", "libjsoncpp", "-I$S/include $S/src/{lib_json/*,jsontestrunner/main}.cpp",
            "work.json"),
    Program("roxmltree", "rust", "rust-xmlparser:2018 rust-roxmltree:2018", "$S/examples/ast.rs", "$I/work.xml"),
    Program("cjson", "c", "cjson", "$S/cJSON.c $S/test.c -lm", ""),
    Program("md4c", "c", "md4c", "-DMD_VERSION_{MAJOR,MINOR,RELEASE}=0 -I$S/src $S/src/*.c $S/md2html/*.c",
            "--github $S/README.md"),
    # gcov would mix up two files called parse.cpp.
    Program("yaml-cpp", "c++", "yaml-cpp", "-I$S/include $S/src/*.cpp -xc++ - <$S/util/parse.cpp", "work.json"),
    # Duktape and Expat would seed their hashes at random.
    Program("duktape", "c", "duktape", "-DDUK_CMDLINE_PRINTALERT_SUPPORT -I$S/{src-separate,extras/print-alert} "
            "$(ls $S/src-separate/*.c | grep -v heap_alloc) $S/{examples/cmdline/duk_cmdline,extras/print-alert/duk_*}.c "
            "-lm -xc - < <(sed -E '/(hash_seed =|rnd_state).*(res|tmp_u64|thread.);/d' $S/src-separate/duk_heap_alloc.c)",
            "$I/work.js"),
    Program("muparser", "c++", "muparser", "-I$S/include $(ls $S/src/*.cpp | grep -v DLL) $I/formulas.cc", ""),
    Program("expat", "c", "expat", "$(: >expat_config.h) -I. -I$S/expat/lib -DXML_{DTD,NS} -DBYTEORDER=1234 "
            "-DHAVE_ARC4RANDOM_BUF -Darc4random_buf=explicit_bzero "
            "$S/expat/{lib/xml{parse,role,tok},xmlwf/{xmlwf,xmlfile,codepage,unixfilemap}}.c", "-n -m -d . $I/work.xml"),
    Program("gumbo", "c", "gumbo-parser", "-I$S/src $S/src/*.c $S/examples/get_title.c", "$I/work.html"),
    Program("lemon", "c", "sqlite3", "$S/tool/lemon.c", "-d. -T$S/tool/lempar.c $S/ext/fts5/fts5parse.y"),
    Program("tinyxml2", "c++", "tinyxml2", "$(cp -r $S/resources .) $S/{tinyxml2,xmltest}.cpp", ""),
    Program("astyle", "c++", "astyle", "$S/src/*.cpp", "--dry-run --options=none --style=kr -p $I/xpath.cc"),
    Program("yaml-rust", "rust", "rust-linked-hash-map:2015 rust-yaml-rust:2018", "$S/examples/dump_yaml.rs",
            "$S/appveyor.yml"),
    Program("jim", "c", "jimtcl", "$S/autosetup/jimsh0.c", "$I/work.tcl"),
    Program("bzip2", "c", "bzip2", "$S/{blocksort,huffman,crctable,randtable,compress,decompress,bzlib,bzip2}.c",
            "-fk work.json"),
    Program("lz4", "c", "lz4", "-I$S/lib $S/{lib,programs}/*.c", "-9fqm $S/NEWS --stdout"),
    Program("simplecpp", "c++", "cppcheck", "-I$S/externals/simplecpp $S/externals/simplecpp/*.cpp $I/preprocess.cc",
            "$S/test/cfg/gtk.c"),
    Program("rapidjson", "c++", "rapidjson", "-I$S/include $S/example/tutorial/*.cpp", ""),
    Program("xml-rs", "rust", "rust-xml-rs:2015", "--extern xml=libxml_rs.rlib $S/src/analyze.rs",
            "$S/tests/documents/sample_1.xml"),
    Program("brotli", "c", "brotli", "-I$S/c/include $S/c/{common,dec,enc,tools}/*.c -lm", "-c $S/README.md", True),
    Program("byacc", "c", "byacc", "$(ls $S/*.c | grep -v btyaccpar)", "-dv $S/test/calc1.y", True),
    Program("libpng", "c", "libpng1.6", "$(cp $S/scripts/pnglibconf.h.prebuilt pnglibconf.h) -I. $S/png*.c -lz -lm",
            "$S/pngtest.png", True),
    Program("zopfli", "c", "zopfli", "$S/src/zopfli/*.c -lm", "-c --i2 $S/CONTRIBUTORS", True),
    Program("giflib", "c", "giflib", "$S/{?gif_lib,gif_{err,hash,font},gifalloc,openbsd-reallocarray,getarg,qprintf,gifbuild}.c",
            "-d $S/pic/treescap.gif", True),
    Program("cmark", "c", "cmark", "$(sed s/cmakedefine/define/ $S/src/config.h.in >config.h; touch cmark_{export,version}.h) "
            "-I. -DCMARK_EXPORT= -DCMARK_VERSION=0 '-DCMARK_VERSION_STRING=\"0\"' $S/src/*.c", "--smart $S/README.md", True),
    Program("libconfig", "c", "libconfig", "$(cp $S/examples/c/example.cfg .) -I$S/lib $S/lib/*.c $S/examples/c/example2.c",
            "", True),
    Program("tinyxml", "c++", "tinyxml", "$(cp $S/*.xml .) -DTIXML_USE_STL $S/{tinyxml{,error,parser},xmltest}.cpp", "", True),
    Program("gtest", "c++", "googletest", "-I$S/googletest{,/include} $S/googletest/src/gtest{-all,_main}.cc "
            "$S/googletest/samples/sample{1,2}{,_unittest}.cc", "--gtest_print_time=0 --gtest_random_seed=1", True),
    Program("box2d", "c++", "box2d", "-I$S/{include,src} $S/src/*/*.cpp $I/physics.cc", "", True),
    Program("semver", "rust", "rust-semver:2018", "$I/versions.rs",
            "1.2.3 1.2.3-beta.11 1.2.3-beta.2+built.on.monday 0.4.0 '>=1.2,<2' '~0.4' '^1.2.3-alpha' '1.*' 01.2", True),
)

COMPILERS = {
    "c": {"plain": "gcc -O0 --coverage", "gcc": "gcc -O2", "clang": "clang -O2", "lto": "gcc -O2 -flto"},
    "c++": {"plain": "g++ -O0 --coverage", "gcc": "g++ -O2", "clang": "clang++ -O2", "lto": "g++ -O2 -flto"},
    "rust": {"plain": "/usr/bin/rustc -Cdebug-assertions=off", "rustc": "/usr/bin/rustc -Copt-level=3"},
}


@dataclass(frozen=True)
class Truth:
    """Counts by probe point."""
    functions: dict[str, int]
    statements: dict[str, int]  # assignments and calls
    others: dict[str, int]  # declarations and returns


def source_of(package: str) -> Path:
    return Path(subprocess.check_output([ROOT / "tests/setup/fetch", "source", package.split(":")[0]], text=True).strip())


def shell(program: Program, command: str, folder: Path) -> str:
    names = f"S={shlex.quote(str(source_of(program.packages.split()[-1])))} I={shlex.quote(str(INPUTS))}"
    return subprocess.check_output(["bash", "-c", f"{names}; {command}"], cwd=folder, text=True, errors="replace")


def compile_crates(program: Program, compiler: str) -> str:
    steps, externs = [], ""
    for package in program.packages.split():
        crate, edition = package.removeprefix("rust-").replace("-", "_").split(":")
        steps.append(f"{compiler} -g --cap-lints allow --edition {edition} --cfg 'feature=\"std\"' --crate-type rlib "
                     f"--crate-name {crate} {externs} {source_of(package)}/src/lib.rs")
        externs += f" --extern {crate}=lib{crate}.rlib"
    return " && ".join([*steps, f"{compiler} -g --cap-lints allow --edition 2018 -L. {externs} {program.sources} -o app"])


def build(program: Program, kind: str) -> Path:
    """Returns the folder of `app`, in which it runs."""
    folder, compiler = BUILD / "counts" / program.name / kind, COMPILERS[program.language][kind]
    if not (folder / "app").exists():
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(INPUTS / "work.json", folder)
        shell(program, "unset MAKEFLAGS; " + (compile_crates(program, compiler) if program.language == "rust" else
                                              f"{compiler} -g -w {program.sources} -o app"), folder)
        # A first run may make files that later ones find.
        shell(program, f"./app {program.arguments} >/dev/null", folder)
    return folder


def command(program: Program) -> list[str]:
    """A program may read its environment, so each run has none."""
    return ["env", "-i", "./app", *shell(program, f"printf '%s\\n' {program.arguments}", ROOT).strip().splitlines()]


@cache
def single_statements(path: Path) -> dict[int, str]:
    """The lines that hold one whole statement, which neither is a bare jump nor opens with a keyword of control."""
    text = re.sub(r'/\*.*?\*/|//[^\n]*|"(\\.|[^"\\\n])*"|\'(\\.|[^\'\\])\'',
                  lambda found: "\n" * found[0].count("\n") + ("" if found[0][0] == "/" else "0"),
                  path.read_text(errors="replace"), flags=re.S)
    found, previous = {}, ";"
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if (re.fullmatch(r"[^;{}]+;", line) and line.count("(") == line.count(")") and
                re.search(r"([;{}):]|\belse|\bdo)$", previous) and re.search(r"[=(]|\+\+|--|^return .", line) and
                not re.match(r"(if|else|for|while|do|switch|case|default|goto|static)\b|[.?:&|]", line)):
            found[number] = line
        if line and not line.startswith("#"):
            previous = line
    return found


def plain_name(demangled: str) -> str:
    """Without a result, template arguments or parameters; empty for what has no such name, as an operator."""
    name, count = re.sub(r"\(anonymous namespace\)::|\[abi:\w+\]", "", demangled), 1
    while count:
        name, count = re.subn(r"<[^<>]*>", "", name)
    found = re.fullmatch(r"(?:[^(]* )?(\w+(?:::\w+)*)(\([^{]*)?", name)
    return found[1] if found and "operator" not in name else ""


def make_truth(calls: Counter[str], lines: dict[Path, Counter[int]]) -> Truth:
    """A name stands for all functions whose names end so."""
    functions = {name: sum(count for other, count in calls.items() if f"::{other}".endswith(f"::{name}"))
                 for name in calls if name and calls[name]}
    known = Truth(functions, {}, {})
    for path, counts in lines.items():
        for line, text in single_statements(path).items():
            is_other = re.match(r"return\b|let |[\w:<>]+[ *&]+[\w*&: ]+(\[.*\])? ?[=(]", text)
            if counts[line]:
                (known.others if is_other else known.statements)[f"{'/'.join(path.parts[-3:])}:{line}"] = counts[line]
    return known


def truth_by_gcov(program: Program, folder: Path) -> Truth:
    calls: Counter[str] = Counter()
    lines: dict[Path, Counter[int]] = defaultdict(Counter)
    miscounted = set()
    units = shell(program, f"rm -f *.gcda; {shlex.join(command(program))} >/dev/null; gcov -mtj *.gcda", folder)
    for unit in units.splitlines():
        for file in json.loads(unit)["files"]:
            if "/source-" not in file["file"]:
                continue
            for function in file["functions"]:
                calls[plain_name(function["demangled_name"])] += function["execution_count"]
            path = Path(file["file"]).resolve()
            entered = {function["name"]: function["execution_count"] for function in file["functions"]}
            for line in file["lines"]:
                number, count = line["line_number"], line["count"]
                lines[path][number] += count
                # gcov counts a `return` again after the clean-up of locals. That shows where it outruns the calls.
                if (count > entered.get(line.get("function_name"), count) and
                        single_statements(path).get(number, "").startswith("return")):
                    miscounted.add((path, number))
    for path, number in miscounted:
        del lines[path][number]
    return make_truth(calls, lines)


def truth_by_callgrind(program: Program, folder: Path) -> Truth:
    """rustc has no gcov. In code that is not optimised, a line runs as often as its first instruction."""
    shell(program, "valgrind -q --tool=callgrind --dump-instr=yes --compress-pos=no --compress-strings=no "
          f"--demangle=no --separate-recs=1 --callgrind-out-file=profile ./app {program.arguments} >/dev/null", folder)
    runs: dict[tuple[str, str, int], Counter[int]] = defaultdict(Counter)
    function = file = previous = ""
    for text in (folder / "profile").read_text().splitlines():
        if text.startswith("fn="):
            function = text[3:]
        elif text.startswith(("fl=", "fi=", "fe=")):
            file = text[3:]
        elif text.startswith("0x") and not previous.startswith("calls=") and "/source-" in file:
            address, line, count = text.split()
            for key in (0, int(line)):
                runs[function, file if key else "", key][int(address, 16)] += int(count)
        previous = text
    symbols = {words[2]: int(words[0], 16) for words in map(str.split, shell(program, "nm app", folder).splitlines())
               if len(words) == 3}
    calls: Counter[str] = Counter()
    lines: dict[Path, Counter[int]] = defaultdict(Counter)
    starts = []
    for (function, file, number), counts in runs.items():
        if number:
            starts.append((Path(file), number, min(counts), counts[min(counts)], len(set(counts.values())) == 1))
        elif function in symbols:
            name = subprocess.check_output(["c++filt", "-i", function], text=True).strip()
            # The name of a trait's method or of a closure is no plain path.
            calls[name if re.fullmatch(r"[\w:]+", name) else ""] += counts[symbols[function]]
    # A function may hold several copies of a line, from a macro or from #[inline(always)].
    frames = shell(program, "addr2line -aie app " + " ".join(hex(start[2]) for start in starts), folder).split("\n0x")
    copied = {(path, number) for (path, number, _, _, is_even), text in zip(starts, frames)
              if not is_even or text.strip().count("\n") > 1}
    for path, number, _, hits, _ in starts:
        lines[path][number] += 0 if (path, number) in copied else hits
    return make_truth(calls, lines)


def truth(program: Program) -> Truth:
    return (truth_by_callgrind if program.language == "rust" else truth_by_gcov)(program, build(program, "plain"))


def main() -> None:
    """Builds ahead, since a compiler is slow in a guest. Prints the truth about each program that is named."""
    for program in PROGRAMS:
        if program.name in sys.argv[1:] if sys.argv[1:] else ONLY.search(program.name):
            for kind in COMPILERS[program.language]:
                build(program, kind)
        if program.name in sys.argv[1:]:
            print(json.dumps(asdict(truth(program))))


if __name__ == "__main__":
    main()
