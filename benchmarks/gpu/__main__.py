"""Check every CUDA kernel against the CPU, and time both: python -m benchmarks.gpu [AREA...]

It needs a GPU, core/ and assets/ on PYTHONPATH, and numpy, scipy, numba and numba-cuda.
"""

import sys
import time

from numba import config, cuda

from phylolens.core.compute.devices import agree, why_no_gpu
from phylolens.core.compute.threads import core_count

from . import Case, areas, cases


def best_seconds(case: Case, device: str, repeats: int) -> float:
    seconds = []
    for _ in range(repeats):
        began = time.perf_counter()
        case.run(device)
        seconds.append(time.perf_counter() - began)
    return min(seconds)


def main() -> int:
    if cause := "the simulator's times mean nothing" if config.ENABLE_CUDASIM else why_no_gpu():
        print(f"cannot run: {cause}", file=sys.stderr)
        return 2
    print(f"{cuda.get_current_device().name} beside {core_count()} CPU cores")
    failures = 0
    for area in sys.argv[1:] or areas():
        for case in cases(area, large=True):
            right = agree(case.run("cuda"), case.run("cpu"))
            on_gpu, on_cpu = best_seconds(case, "cuda", 5), best_seconds(case, "cpu", 1)
            line = f"{case.name}: GPU {on_gpu * 1e3:.1f} ms, CPU {on_cpu * 1e3:.0f} ms"
            line += f", {case.work / on_gpu:.3g} {case.unit} a second" * bool(case.work)
            if case.most_seconds:
                verdict = "met" if on_gpu <= case.most_seconds else "MISSED"
                line += f"; the H100 target of {case.most_seconds * 1e3:.0f} ms is {verdict}"
            print(line + ("" if right else "; DIFFERS FROM THE CPU"), flush=True)
            failures += not right
    return int(failures > 0)


sys.exit(main())
