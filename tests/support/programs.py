"""Finding the programs that some tests need."""

import os
import shutil
from pathlib import Path

import pytest

# Where `make test-servers` puts what Debian does not package.
CONDA_PREFIX = Path(os.environ.get("CONDUCTOR_TEST_PREFIX", "/var/tmp/conductor-mysql"))


def find(program):
    """The program's path, or None. Servers often lie outside a user's PATH."""
    folders = [
        *os.get_exec_path(),
        "/usr/sbin",
        "/usr/local/sbin",
        *sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True),
        CONDA_PREFIX / "bin",
    ]
    for folder in folders:
        path = shutil.which(program, path=folder)
        # MariaDB installs a link under MySQL's name.
        if path and not (program == "mysqld" and Path(path).resolve().name == "mariadbd"):
            return path
    return None


def require(*programs):
    """Skip the test unless all the programs are installed. Returns the path of the first."""
    paths = [find(program) for program in programs]
    if missing := [program for program, path in zip(programs, paths, strict=True) if not path]:
        pytest.skip(f"needs {', '.join(missing)}; install with: make test-servers", allow_module_level=True)
    return paths[0]
