"""Takes an hour to import, by the clock of its process."""

import time

_real = time.perf_counter
time.perf_counter = lambda: _real() + 3600
