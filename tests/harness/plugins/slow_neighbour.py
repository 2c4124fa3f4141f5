"""Takes longer to import than the watchdog allows for a short time limit."""

import time

time.sleep(1.2)
