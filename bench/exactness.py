"""Holds what `probe --count` says of optimised builds against the counts and values of unoptimised ones."""
import json
import os
import random
import re
import shutil
import subprocess
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Optional

from count_programs import COMPILERS, PROGRAMS, Program, build, command, truth
from measure import ONLY, PROBE, heading, row

MOST_STATEMENTS = 900
# Hotter code would only make the run long.
MOST_HITS = 5000
BATCH = 24
KINDS = ("Functions", "Simple statements", "Declarations and returns", "Integer parameters")
INTEGER = re.compile(r"(const )?((un)?signed|char|short|int|long|size_t|u?int\d+_t|[ui](\d+|size)|lu_byte|uInt|uLong| )+")


@dataclass
class Answer:
    """How often each value was seen. A count alone, or an unavailable value, is under None."""
    hits: Counter[Optional[int]] = field(default_factory=Counter)
    reason: str = ""  # of its mark


def probe(folder: Path, definitions: list[str], *arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run([PROBE, "-x", "./app", "--json", "--from", "-", *arguments], cwd=folder, text=True,
                          input="".join(f"e{number}={text}\n" for number, text in enumerate(definitions)),
                          capture_output=True, errors="replace")


def accepted(folder: Path, definitions: list[str]) -> list[str]:
    """One definition that is refused fails a whole run, and the error has its number."""
    taken = []
    for at in range(0, len(definitions), BATCH):
        batch = definitions[at:at + BATCH]
        while batch and (run := probe(folder, batch, "-n", "--count")).returncode:
            blamed = re.search(r"^<stdin>:(\d+): ", run.stderr, re.M)
            if not blamed:
                raise SystemExit(f"probe failed in {folder}:\n{run.stderr[-2000:]}")
            del batch[int(blamed[1]) - 1]
        taken += batch
    return taken


def ask(program: Program, folder: Path, definitions: list[str], *options: str) -> dict[str, Answer]:
    taken = accepted(folder, definitions)
    answers: dict[str, Answer] = defaultdict(Answer)
    if not taken:
        return {}
    run = probe(folder, taken, "--count", *options, "-o", "report", "--", *command(program))
    if run.returncode:
        raise SystemExit(f"probe failed in {folder}:\n{run.stderr[-2000:]}")
    for entry in map(json.loads, (folder / "report").read_text().splitlines()):
        if entry["type"] != "count":
            raise SystemExit(f"probe reported {entry} in {folder}")
        answer = answers[taken[int(entry["event"].split(":e")[1].split("_")[0])]]
        value = entry.get("by", {}).get("value")
        answer.hits[value if isinstance(value, int) else None] += entry["count"]
        answer.reason = entry.get("reason", answer.reason)
    return dict(answers)


def true_values(program: Program, functions: dict[str, int]) -> dict[str, Answer]:
    """Those that runs in two folders agree on, which leaves out addresses. Times can agree by chance, so they go by name."""
    folder, definitions = build(program, "plain"), []
    for function in functions:
        listing = subprocess.run([PROBE, "-x", "./app", "--json", "-V", function], cwd=folder, text=True,
                                 capture_output=True).stdout
        integers = {entry["name"] for entry in map(json.loads, listing.splitlines())
                    if INTEGER.fullmatch(entry["ctype"]) and "time" not in entry["name"]}
        defined = probe(folder, [f"{function} $params"], "-D", "main").stdout if integers else ""
        sites = [set(json.loads(line)["args"]) for line in defined.splitlines() if ":e0" in line]
        definitions += [f"{function} value={name}" for name in sorted(integers.intersection(*sites)) if sites]
    copy = shutil.copytree(folder, folder.with_name("copy"), dirs_exist_ok=True)
    first, second = (ask(program, place, definitions, "--by", "value") for place in (folder, copy))
    return {text: answer for text, answer in first.items()
            if answer == second[text] and None not in answer.hits and answer.hits.total() == functions[text.split()[0]]}


def judge_count(answer: Optional[Answer], count: int) -> str:
    if not answer:
        return "refused"
    return ("right" if answer.hits.total() == count else "wrong") + (", marked" if answer.reason else "")


def judge_values(answer: Optional[Answer], true: Answer) -> str:
    if answer and any(value is not None for value in answer.hits - true.hits):
        return "wrong"
    return "right" if answer and +answer.hits == true.hits else "refused"


def measure(program: Program) -> dict[str, dict[str, Counter[str]]]:
    """Verdicts by build and kind. Each build's folder gets them singly, as `verdicts`."""
    known = truth(program)
    functions, statements = ({point: count for point, count in sorted(counts.items()) if count <= MOST_HITS}
                             for counts in (known.functions, known.statements | known.others))
    drawn = random.Random(os.environ.get("SEED", "1")).sample(list(statements), min(len(statements), MOST_STATEMENTS))
    values = true_values(program, functions)
    results = {}
    for kind in [kind for kind in COMPILERS[program.language] if kind != "plain"]:
        folder = build(program, kind)
        counts = ask(program, folder, [*functions, *drawn])
        calls = {point: judge_count(counts.get(point), count) for point, count in functions.items()}
        lines = {point: judge_count(counts.get(point), statements[point]) for point in drawn}
        # Values can be held against each other only where the same calls were seen.
        comparable = [text for text in values if calls[text.split()[0]].startswith("right")]
        seen = ask(program, folder, comparable, "--by", "value")
        parameters = {text: judge_values(seen.get(text), values[text]) for text in comparable}
        with open(folder / "verdicts", "w") as out:
            for point, verdict in (calls | lines).items():
                answer, count = counts.get(point, Answer()), (functions if point in calls else statements)[point]
                out.write(f"{verdict}\t{point}\t{answer.hits.total()} of {count}\t{answer.reason}\n")
            out.writelines(f"{verdict}\t{text}\n" for text, verdict in parameters.items())
        results[kind] = dict(zip(KINDS, (
            Counter(calls.values()), Counter(lines[point] for point in drawn if point in known.statements),
            Counter(lines[point] for point in drawn if point in known.others), Counter(parameters.values()))))
    return results


def print_row(title: str, verdicts: Counter[str]) -> None:
    total, right = verdicts.total(), verdicts["right"] + verdicts["right, marked"]
    row(f"{title} ({total:,})", *(f"{count / max(total, 1):.1%}" for count in (right, verdicts["wrong, marked"])),
        f"{verdicts['wrong'] / max(total, 1):.2%} ({verdicts['wrong']})", f"{verdicts['refused'] / max(total, 1):.1%}",
        f"{verdicts['right, marked'] / max(right, 1):.0%}")


def main() -> None:
    for title, is_held_out in (("that the rules were tuned on", False), ("held out", True)):
        programs = [program for program in PROGRAMS if program.is_held_out == is_held_out and ONLY.search(program.name)]
        results = [item for program in programs for item in measure(program).items()]
        if not results:
            continue
        heading(f"Counts in programs {title}: {', '.join(program.name for program in programs)}", "Probe", "Right",
                "Wrong, and marked", "Wrong, with no sign", "Refused", "Marked, of the right")
        for name in KINDS:
            print_row(f"**{name}**", sum((verdicts[name] for _, verdicts in results), Counter()))
            for kind in dict(results):
                print_row(kind, sum((verdicts[name] for own, verdicts in results if own == kind), Counter()))


if __name__ == "__main__":
    main()
