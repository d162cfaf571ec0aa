"""Clocks and scales that the benchmarks share."""

import subprocess
import sys
import time


def best_seconds(work, repeats=7):
    """The best wall time, after one call to warm up."""
    work()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def in_new_process(script, **options):
    """Wall seconds and peak memory in MB of a Python script, start-up included. Linux only."""
    report = "\nprint(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    start = time.perf_counter()
    printed = subprocess.check_output([sys.executable, "-c", script + report], **options)
    return time.perf_counter() - start, int(printed.split()[-1]) * 1024 / 1e6
