import os
import subprocess
import sys
from pathlib import Path


def run(code, **variables):
    """In a fresh interpreter, which must succeed. A variable that is None is unset."""
    environment = {k: v for k, v in (os.environ | variables).items() if v is not None}
    command, root = [sys.executable, "-c", code], Path(__file__).parents[1]
    subprocess.run(command, check=True, cwd=root, env=environment, timeout=600)
