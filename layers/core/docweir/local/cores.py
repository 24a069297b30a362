"""How many cores this process may use."""

import os

# A container may be limited to some of the machine's cores. Only Linux can say which.
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
