# Sourced by the other scripts: moves to the repository root and puts an environment on PATH.
# That is the existing one named by PREPKIT_VENV, which is left as it is, or else .venv.

if [ -n "${PREPKIT_VENV:-}" ]; then
    if [ ! -x "$PREPKIT_VENV/bin/prepkit" ]; then
        echo "PREPKIT_VENV must name an environment with prepkit installed: $PREPKIT_VENV" >&2
        exit 1
    fi
    PATH="$(cd "$PREPKIT_VENV/bin" && pwd):$PATH"
fi
cd "$(dirname "${BASH_SOURCE[0]}")/.."

if [ -z "${PREPKIT_VENV:-}" ]; then
    [ -d .venv ] || python3 -m venv .venv
    PATH="$PWD/.venv/bin:$PATH"
    wanted="$(cksum prepkit_*/pyproject.toml requirements-dev.txt)"
    if [ ! -f .venv/installed ] || [ "$(cat .venv/installed)" != "$wanted" ]; then
        members=()
        for project in prepkit_*/pyproject.toml; do
            members+=(--editable "./$(dirname "$project")")
        done
        echo "Installing into .venv"
        .venv/bin/python -m pip install --quiet --no-compile -r requirements-dev.txt "${members[@]}"
        echo "$wanted" > .venv/installed
    fi
fi
