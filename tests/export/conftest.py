import os
import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import psycopg
import pytest

from export.engines import ENGINES, run_export, unavailable


@pytest.fixture(scope="session")
def postgres():
    """A server of our own, which listens only on a socket in its folder."""
    debian = os.pathsep.join(map(str, Path("/usr/lib/postgresql").glob("*/bin")))
    program = shutil.which("pg_ctl") or shutil.which("pg_ctl", path=debian)
    if not program:
        unavailable("PostgreSQL")
    # The server refuses to run as root.
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def control(*arguments):
            command = [program, "--silent", "--pgdata", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        control("init", "-o", "--username=test --auth=trust --no-sync --encoding=UTF8 --no-locale")
        control("start", "-o", f"-h '' -k {folder} -F", "--log", f"{folder}/log")
        try:
            with psycopg.connect(host=folder, user="test", dbname="postgres") as connection:
                yield connection
        finally:
            control("stop", "--mode", "immediate")


@pytest.fixture(params=ENGINES)
def engine(request):
    return request.param


@pytest.fixture
def run(engine, request):
    server = request.getfixturevalue("postgres") if engine == "postgres" else None
    return partial(run_export, engine=engine, postgres=server)
