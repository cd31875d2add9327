#!/usr/bin/env bash
# Times the PSCW case at its reported size beside Spin's model of it.
# Needs spin, a C compiler and hyperfine.
set -euo pipefail
cd "$(dirname "$0")/.."
cargo build --release --quiet
transom=$(realpath "${CARGO_TARGET_DIR:-target}/release/transom")
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
cp bench/pscw.pml scenarios/cases/{pscw_windows,threaded_flush}.rma "$scratch"
ln -s "$transom" "$scratch/transom"
cd "$scratch"

check='./transom check -D threads=8'
hyperfine --warmup 1 --runs 4 \
    'spin -DCHAN -DT=8 -a pscw.pml && cc -O2 -o pan pan.c && ./pan' \
    'spin -DCHAN -DT=8 -a pscw.pml && cc -O0 -o pan pan.c && ./pan' \
    "$check -D rounds=5 pscw_windows.rma --level runtime" \
    "$check -D rounds=5 pscw_windows.rma --level program" \
    "$check -D rounds=10 threaded_flush.rma --level program"
