"""Greenlets take turns on one stack, which they copy away and back."""
import os
import sys

from greenlet import getcurrent, greenlet


def body(number: int) -> None:
    for _ in range(2):
        main.switch(number)


main = getcurrent()
all_three = [greenlet(body) for _ in range(3)]
print("ready", flush=True)
sys.stdin.readline()
print([each.switch(i) for _ in range(3) for i, each in enumerate(all_three)], flush=True)
os._exit(3)
