#!/usr/bin/env bash
# Times the checker on the large cases, long searches with one worker and with two, and `dpor` beside
# shuttle's depth-first scheduler. Needs GNU time.
set -euo pipefail
cd "$(dirname "$0")/.."
transom=${TRANSOM:-$(cargo build --release --quiet && realpath "${CARGO_TARGET_DIR:-target}/release/transom")}
cd bench/large

measure() {
    echo "$*"
    command time --format '  %e s, %M KiB' "$transom" check "$@" 2>&1 | grep -E '^(verified|bounded|failed|inconclusive|  [0-9])'
}

for file in {halo,histogram,own_slots,pairs,put_flush}.{rma,c} {cas,ticket,mcs}_lock.rma; do
    measure "$file"
done
for lock in cas ticket mcs; do
    measure locks.c -DLOCK=$lock
done
for jobs in 1 2; do
    measure cas_lock.rma -n 5 --jobs $jobs
    measure ../../scenarios/cases/threaded_flush.rma --transport ib --jobs $jobs
done
for engine in dfs dpor; do
    measure ../../scenarios/cases/pscw_windows.rma -D threads=1 -D rounds=2 --engine $engine
done
