"""Sets the project up in `.venv` and runs it, on a machine that has only Python.

python app/launch.py [options of mpt serve]
python app/launch.py bayes [options of mpt serve]    the same, with the Bayesian extra
python app/launch.py test [options of pytest]
"""

import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = ROOT / ".venv"
SCRIPTS = Path(sysconfig.get_path("scripts", "venv", {"base": str(ENVIRONMENT)}))


def install(extras: str) -> None:
    """Install the project, unless that was done since its requirements last changed."""
    stamp, requirements = ENVIRONMENT / f"installed{extras}", (ROOT / "pyproject.toml").read_bytes()
    if stamp.is_file() and stamp.read_bytes() == requirements:
        return
    print(f"Installing into {ENVIRONMENT}. This takes a minute or two, once.", flush=True)
    venv.create(ENVIRONMENT, with_pip=True)
    pip = [
        str(SCRIPTS / "python"),
        "-m",
        "pip",
        "install",
        "--quiet",
        "--disable-pip-version-check",
    ]
    subprocess.run([*pip, "--editable", f".{extras}"], cwd=ROOT, check=True)
    stamp.write_bytes(requirements)


def main(arguments: list[str]) -> int:
    """Run the tests or the app, and return its exit status."""
    if arguments[:1] == ["test"]:
        install("[bayes,test]")
        return subprocess.call([SCRIPTS / "pytest", "-n", "auto", *arguments[1:]], cwd=ROOT)
    if arguments[:1] == ["bayes"]:
        install("[bayes]")
        arguments = arguments[1:]
    else:
        install("")
    return subprocess.call([SCRIPTS / "mpt", "serve", "--show", *arguments])


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036 - nothing has checked the version yet
        sys.exit("mpt-explorer needs Python 3.11 or later.")
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
    except subprocess.CalledProcessError:
        sys.exit("The installation failed; the lines above say why.")
