"""The share of the variables that gdb can print which probe and perf can fetch."""
import os
import subprocess

from measure import PROBE, ROOT, fetch, heading, row


def main() -> None:
    heading("Variables that can be fetched", "File", "gdb prints", "probe, live", "probe, kept", "perf lists")
    environment = {"SAMPLE": "60", **os.environ, "PROBE": PROBE, "PERF": fetch("perf"),
                   "PYTHONPATH": str(ROOT / "tests/gdb"), "PYTHONDONTWRITEBYTECODE": "1"}
    for path in ("/usr/bin/python3.11", f"{fetch('6.12')}/vmlinux"):
        report = subprocess.check_output(["gdb", "-nx", "-q", "-batch", "-iex", "set auto-load off",
                                          "-x", ROOT / "tests/gdb/share.py", path], env=environment, text=True)
        total, *found = (int(word) for word in report.split("totals:")[1].split())
        row(os.path.basename(path), str(total), *(f"{count / total:.1%}" for count in found))


if __name__ == "__main__":
    main()
