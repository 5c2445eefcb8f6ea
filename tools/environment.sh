# Sourced by the scripts beside it: brings .venv up to date and activates it.
cd "$(dirname "$0")/.."
wanted=$(pwd; cat pyproject.toml constraints-dev.txt)
if [ "$(cat .venv/installed 2>/dev/null)" != "$wanted" ]; then
    echo "Setting up .venv, which takes a few minutes." >&2
    python3 -m venv .venv
    .venv/bin/python -m pip install --quiet -r constraints-dev.txt
    .venv/bin/python -m pip install --quiet -c constraints-dev.txt -e '.[dev]'
    printf '%s\n' "$wanted" > .venv/installed
fi
. .venv/bin/activate
