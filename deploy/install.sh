#!/bin/sh
# Installs this checkout into .venv, whatever state that is in. The Makefile runs it from the repository's root.
# Usage: install.sh PACKAGE [INDEX], where INDEX has the PyTorch to try first if there is no NVIDIA GPU.
#        install.sh --is-sound
set -eu
python=${PYTHON:-python3}
pip=.venv/bin/pip

has_pip() { $pip --version >/dev/null 2>&1; }
index_sum() { echo "$TORCH_INDEX_URL" | cksum; }  # not the address, which may hold a password
is_index_new() { [ -n "${TORCH_INDEX_URL:-}" ] && ! index_sum | cmp -s - .venv/torch-index; }

if [ "$1" = --is-sound ]; then
    has_pip && ! is_index_new
    exit
fi

if ! has_pip; then  # its making was cut short, it was moved, or its Python is gone
    $python -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Longwatch needs Python 3.11 or later: try make PYTHON=python3.11")'
    $python -m venv --clear .venv
fi
rm -f .venv/installed .venv/installed-dev

# pip writes INSTALLER after a package's files, yet takes a package without it as installed.
for record in .venv/lib/python*/site-packages/*.dist-info; do
    [ -e "$record/INSTALLER" ] || rm -rf "$record"
done

# The tests need torchvision, which works only beside a torch from the same index.
torch=$(grep ^torch== constraints.txt)
torchvision=$(grep ^torchvision== constraints.txt)
has_plain_torch() { ls -d .venv/lib/python*/site-packages/"torch-${torch#torch==}.dist-info" >/dev/null 2>&1; }

if [ -n "${TORCH_INDEX_URL:-}" ]; then
    if is_index_new; then  # pip would be content with another build of the same version
        rm -f .venv/torch-index
        $pip uninstall --quiet --quiet --yes torch torchvision
    fi
    $pip install --index-url "$TORCH_INDEX_URL" "$torch" "$torchvision"
    index_sum > .venv/torch-index
elif [ -n "${2:-}" ] && [ -z "${TORCH_INDEX_URL+set}" ] && [ "$(uname)" = Linux ] && ! has_plain_torch \
    && ! nvidia-smi -L >/dev/null 2>&1; then
    echo "No NVIDIA GPU was found, so PyTorch's CPU build is tried first."
    $pip install --retries 1 --timeout 10 --index-url "$2" "$torch" "$torchvision" \
        || echo "It could not be had from $2. Taking the usual build, which is 4 GB larger."
fi
$pip install --constraint constraints.txt --editable "$1"
