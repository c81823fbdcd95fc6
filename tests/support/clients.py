"""The small programs of tests/interop/clients."""

import sys

from support.paths import BUILD, ROOT

BUILT = BUILD / "tests/interop/clients"
CLIENT = BUILT / "client"
FAULTY_CLIENT = BUILT / "faulty-client"
OTHER_PRELOAD = BUILT / "other-preload.so"
COUNT_ALLOCATIONS = BUILT / "count-allocations.so"
LOOPBACK_NAME = BUILT / "loopback-name.so"
WITNESS = BUILT / "witness.so"
PYTHON_CLIENT = (sys.executable, ROOT / "tests/interop/clients/scenarios.py")
