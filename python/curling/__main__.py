"""`python -m curling` is the `curling` command."""

import sys

from ._commands import client

if __name__ == "__main__":
    sys.exit(client())
