"""Each case runs in its own process, under caps on memory and time. Linux only.

Arguments, such as files or sse, pick groups of cases.
"""

import multiprocessing
import re
import resource
import sys
import time
import warnings
from pathlib import Path

from phylolens.core import InputError

from . import explorers, files, models

CAP_BYTES, CAP_SECONDS = 3 << 30, 20  # processor time, making the input included
GROUPS = {"files": files.CASES, **models.CASES, "explorers": explorers.CASES}
TABLE = Path(__file__).parents[2] / "docs" / "limits.md"


def attempt(case):
    """Exit with 0 if the case is refused for the right cause."""
    resource.setrlimit(resource.RLIMIT_DATA, (CAP_BYTES, CAP_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (CAP_SECONDS, CAP_SECONDS))
    warnings.simplefilter("ignore")
    refused, outcome = False, "accepted"
    try:
        case.attempt()
    except InputError as error:
        outcome = str(error)
        refused = case.said.replace(",", "") in outcome.replace(",", "")
    except Exception as error:
        outcome = repr(error)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    print(f"{time.process_time():5.1f} s {megabytes:5.0f} MB  {case.stated}: {outcome[:150]}")
    sys.exit(not refused)


def main(*groups):
    table, faults = TABLE.read_text(), []
    cases = [it for group in groups or GROUPS for it in GROUPS[group]]
    for case in cases:
        process = multiprocessing.get_context("fork").Process(target=attempt, args=[case])
        process.start()
        process.join()
        if process.exitcode:
            cause = "was killed at a cap" if process.exitcode < 0 else "was not refused rightly"
            faults.append(f"{case.stated}: {cause}")
        if case.stated not in table:
            faults.append(f"{case.stated}: is not in {TABLE.name}")
    for row in () if groups else re.findall(r"^\|.*\|$", table, re.MULTILINE)[2:]:
        if "†" not in row and not any(case.stated in row for case in cases):
            faults.append(f"no case tries {row}")
    print(*faults, f"{len(cases)} cases, {len(faults)} faults", sep="\n")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
