#!/usr/bin/env bash
# Fills a folder with gestured and all that it needs, `render` and QNN included, as wheels for an arm64 board.
# It fails if any dependency would need a compiler there.
set -euo pipefail

if [[ $# == 0 || $1 == -* ]]; then
    echo "Usage: deploy/wheels.sh DIR [the board's Python version, if not that in .python-version]" >&2
    exit 2
fi
checkout=$(cd "$(dirname "$0")/.." && pwd)
folder=$1 version=${2:-$(<"$checkout/.python-version")}
pip=("${PYTHON:-python$version}" -m pip --disable-pip-version-check --quiet)

# pip matches tags literally, so name each glibc up to Debian 12's.
platforms=(--platform manylinux2014_aarch64)
for minor in {17..36}; do platforms+=(--platform "manylinux_2_${minor}_aarch64"); done

built=$(mktemp -d)
trap 'rm -rf "$built"' EXIT
"${pip[@]}" wheel --no-deps --wheel-dir "$built" "$checkout"
wheel=("$built"/*.whl)
"${pip[@]}" download --dest "$folder" --only-binary :all: --python-version "$version" "${platforms[@]}" \
    "${wheel[0]}[render,qnn]"
# pip keeps a file that is already there, which may be an older build of the same version.
cp "${wheel[0]}" "$folder"
ls -1 "$folder"
