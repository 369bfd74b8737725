#!/bin/sh
# Install seqcli in .venv, run an LSTM on the files in lstm/, and lint a module that has one false docstring.
set -eu
cd "$(dirname "$0")/.."

python3 -m venv .venv
. .venv/bin/activate
python -m pip install -q -e .

show() {
    printf '\n$ %s\n' "$*"
    "$@"
}

cd examples/lstm
show seqcli run lstm x.npy --params model.npz --sequence-length lengths.npy --layout NTC -o y.npz
show seqcli show y.npz

cd ../..
# Status 1 means findings, and one is expected.
show seqcli lint examples/lint/pooling.py || [ $? -eq 1 ]
