"""Fresh environments that borrow the running one's libraries, so nothing is downloaded."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
OFFLINE = ["--no-index", "--no-build-isolation", "--no-cache-dir", "--disable-pip-version-check"]


def run(*command, cwd, **variables):
    # Inherited settings could lead Python or git back to the checkout.
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("PYTHON", "GIT_", "PREPKIT_"))
    }
    done = subprocess.run(
        command, cwd=cwd, env=inherited | variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


class Environment:
    def __init__(self, folder):
        self.folder, self.prefix = folder, folder / "venv"
        venv.create(self.prefix, symlinks=True)
        # Links to single libraries: the whole folder would show pip and the registry our members.
        libraries = folder / "libraries"
        libraries.mkdir()
        for entry in Path(sysconfig.get_path("purelib")).iterdir():
            if "prepkit" not in entry.name:
                (libraries / entry.name).symlink_to(entry)
        (packages,) = self.prefix.glob("lib/*/site-packages")
        (packages / "libraries.pth").write_text(str(libraries))

    def run(self, program, *arguments):
        return run(self.prefix / "bin" / program, *arguments, cwd=self.folder)

    def install(self, *arguments):
        self.run("python", "-m", "pip", "install", *OFFLINE, *arguments)


@pytest.fixture
def environment(tmp_path):
    return Environment(tmp_path)


@pytest.fixture(scope="session")
def repository(tmp_path_factory):
    """A git repository of what a commit of the whole working tree would hold."""
    copy = tmp_path_factory.mktemp("repository")
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in listed.split("\0"):
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for arguments in (["init"], ["add", "."], [*author, "commit", "-m", "Copy"]):
        run("git", *arguments, cwd=copy, GIT_CONFIG_GLOBAL=os.devnull)
    return copy


@pytest.fixture(scope="session")
def members(repository):
    return sorted(path.parent.name for path in repository.glob("prepkit_*/pyproject.toml"))


@pytest.fixture(scope="session")
def wheels(repository, members, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheels")
    for project in [".", *members]:
        build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
        run(*build, cwd=repository / project, PREPKIT_RELEASE="1")
    return folder
