"""What an operator runs, and the one place that wires everything."""

import os
import sys

if os.environ.get("PYTHONPATH"):  # It may lead to a user's own `domain` or `api`.
    sys.path.insert(0, os.path.dirname(os.path.dirname(__file__)))  # noqa: PTH120
