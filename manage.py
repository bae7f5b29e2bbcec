#!/usr/bin/env python
"""The server's commands, from a checkout. `runguard` runs the same ones."""

import sys

from dashboard.commands import run

if __name__ == "__main__":
    run(sys.argv[1:])
