"""Replays, on the host, of recordings that are made once in a guest."""
import os
import subprocess

from measure import BUILD, COMPARISON, ONLY, PROBE, ROOT, compare, fetch, heading


def recording(hits: int) -> str:
    path = BUILD / f"{hits}.data"
    if not path.exists():
        subprocess.run([ROOT / "tests/guest", "6.12",
                        f"{PROBE} -q -x {BUILD}/work -a 'work_0000 n' --record /tmp/data -- {BUILD}/work {hits} >/dev/null"
                        f" && cp /tmp/data {path}"], env={**os.environ, "GUEST_SHARE": str(BUILD)}, check=True)
    return str(path)


def main() -> None:
    if not ONLY.search("Replay"):
        return
    heading("Replay", *COMPARISON)
    for hits in (100_000, 1_000_000):
        compare(f"Replay {hits:,} hits", f"{PROBE} --replay {recording(hits)}", "perf script",
                f"{fetch('perf')} script -f -i {recording(hits)}", 5)


if __name__ == "__main__":
    main()
