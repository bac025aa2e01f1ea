"""`make check-processors`: the installed package on emulated older x86-64 processors.

On each, every module must import, the right build of the core must be chosen, and the demo must
print what it does on this machine.
"""

import os
import platform
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from wheels.check import DEMO, emulator

PROCESSORS = {"Haswell": "avx2", "Nehalem": "baseline"}
"""Each of qemu's models, with the widest build that it can run."""
LOAD_EVERYTHING = """
import importlib, pkgutil, pyitr
from pyitr._native import INSTRUCTION_SET
for module in pkgutil.walk_packages(pyitr.__path__, "pyitr."):
    if not module.name.endswith("__main__"):
        importlib.import_module(module.name)
print(INSTRUCTION_SET)
"""


def printed(*command: str) -> str:
    # Debian 12's qemu 7.2 misreads the index of an AVX2 gather in register 4, which numpy's sort
    # uses and our core does not. The two names are those of numpy 2.4, and of earlier versions.
    environment = os.environ | {"NPY_DISABLE_CPU_FEATURES": "X86_V3 AVX2"}
    environment.pop("OPENBLAS_CORETYPE", None)  # it would describe the real processor
    done = subprocess.run(command, capture_output=True, encoding="utf-8", env=environment)
    if done.returncode:
        sys.exit(f"{' '.join(command)} ended with status {done.returncode}.\n{done.stderr}")
    return done.stdout


def check(processor: str, demo: str) -> None:
    python = emulator("qemu-x86_64"), "-cpu", processor, sys.executable
    chosen = printed(*python, "-c", LOAD_EVERYTHING).strip()
    if chosen != PROCESSORS[processor]:
        sys.exit(f"On {processor} the core is {chosen}, and should be {PROCESSORS[processor]}.")
    if (emulated := printed(*python, *DEMO.split())) != demo:
        sys.exit(f"On {processor} the demo differs from this machine's:\n{emulated}")
    print(f"{processor}: every module loads, the core is {chosen}, and the demo is the same.")


def main() -> None:
    if platform.machine() != "x86_64":
        print("This is no x86-64 machine, so it has only one build of the core to check.")
        return
    demo = printed(sys.executable, *DEMO.split())
    with ThreadPoolExecutor() as pool:
        list(pool.map(check, PROCESSORS, [demo] * len(PROCESSORS)))


if __name__ == "__main__":
    main()
