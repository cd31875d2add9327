#!/usr/bin/env python3
"""Runs the benchmarks on transom and on each MPI that is installed, and prints the ratios.

The MPIs are Debian's, any `mpicc` on PATH, and those under the prefixes in MPI_PREFIXES, which
are separated by colons. They run in a network namespace that has only loopback.

A trial runs each `osc` component of each MPI, and keeps those that come near the best. In each
round these and transom take turns on a small group of rows, since a machine's speed drifts. A
peer's ratio is the median over the rounds of its time over transom's, and a row's is the lowest.
"""
import argparse
import json
import math
import os
import re
import shutil
import signal
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path

from plot import plot

ROOT = Path(__file__).resolve().parent.parent
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve()
WORK = TARGET / "bench"
TRANSOM = TARGET / "release/transom"
KINDS = ["allocate", "create", "dynamic"]
WINDOW_CASES = ["put_flush", "get_flush", "put_rate", "put_strided", "acc_flush", "fetch_op", "cas", "lock_put", "fence_put", "pscw_put", "busy_put", "win_cycle", "mt2_put", "mt8_pscw"]
OTHER_CASES = ["barrier", "bcast", "allreduce", "alltoall", "pingpong"]
MIXED_CASES = ["odd_put", "odd_get", "odd_acc", "counter", "scatter", "locked_put", "halo"]
# A group is a suite, a program, the ranks and the filter.
GROUPS = (
    [("rma", "rma", 2, f"{case}/{kind}") for case in WINDOW_CASES for kind in KINDS]
    + [("rma", "rma", 2, f"{case}/-") for case in OTHER_CASES]
    + [("mixed2", "mixed", 2, f"{case}/{kind}") for case in MIXED_CASES for kind in KINDS[:2]]
    + [(f"mixed{n}", "mixed", n, f"/{kind}/") for n in (4, 16) for kind in KINDS[:2]]
    + [("threaded", "threaded", 2, case) for case in ("pscw", "flush", "start")]
)
OURS = ("transom", "rust")
# A peer passes the trial if on some row it is among the two best, and within this factor.
NEAR = 1.5
TRIAL = 0
TIME_LIMIT = 15


def output(*command):
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout


def installations():
    """The compiler and the launcher of each MPI, by its name."""
    places = [(shutil.which(f"mpicc{end}"), f"mpiexec{end}") for end in (".openmpi", ".mpich", "")]
    prefixes = filter(None, os.environ.get("MPI_PREFIXES", "").split(":"))
    places += [(Path(prefix, "bin/mpicc"), "mpiexec") for prefix in prefixes]
    found = {}
    for compiler, launcher in places:
        if compiler and (launcher := Path(compiler).with_name(launcher)).exists():
            about = output(launcher, "--version")
            family = "mpich" if "HYDRA" in about else "openmpi"
            if version := re.search(r"\d+\.\d+(\.\d+)?", about):
                found.setdefault(f"{family}-{version[0]}", (compiler, launcher))
    return found


def build(mpis):
    WORK.mkdir(parents=True, exist_ok=True)
    for what in ("--bin transom", "-p transom-abi", "-p transom-runtime --example rma_bench"):
        subprocess.run(["cargo", "build", "--release", "--quiet", *what.split()], cwd=ROOT, check=True)
    # Like its peers, transom is called as a shared library.
    library = shutil.copy(TARGET / "release/libmpi_abi.so", WORK / "libmpi_abi.so.1")
    compilers = {"transom": ("cc", [f"-I{ROOT}/mpi/include", library, f"-Wl,-rpath,{WORK}"])}
    for name, (compiler, _) in mpis.items():
        compilers[name] = (compiler, [f"-Wl,-rpath,{Path(compiler).parent.parent}/lib"])
    plain = os.environ | {"OMPI_CC": "cc", "MPICH_CC": "cc"}
    for name, (compiler, linking) in compilers.items():
        for program in ("rma", "mixed", "threaded"):
            command = [compiler, "-O2", "-pthread", ROOT / f"bench/{program}_bench.c", *linking]
            subprocess.run([*command, "-o", WORK / f"{program}-{name}"], env=plain, check=True)


def contenders(mpis, program, ranks, rows):
    """The command of each library, and of each of its components, that can run these rows."""
    def tail(name):
        return ["-n", str(ranks), WORK / f"{program}-{name}", rows]

    yield "transom", [TRANSOM, "run", *tail("transom")[:-1], "--", rows]
    if program == "rma":
        yield "rust", [TARGET / "release/examples/rma_bench", rows]
    # The peers are faster when no threads are asked for.
    level = ["single"] if program == "rma" and not rows.startswith("mt") else []
    for name, (_, launcher) in mpis.items():
        if name.startswith("mpich"):
            local = ["-launcher", "fork", "-hosts", "127.0.0.1", "-iface", "lo"]
            yield name, [launcher, *local, *tail(name), *level]
            continue
        old = name.startswith("openmpi-4")
        options = ["--allow-run-as-root", "--oversubscribe", "--mca", "pml", "ob1", "--mca", "btl", "self,"]
        options[-1] += "vader" if old else "sm"
        options += ["--mca", "oob_tcp_if_include", "lo"] if old else []
        options += ["--bind-to", "none"] if "mt" in rows or program == "threaded" else []
        if rows.endswith("-") or rows == "start":
            components = ["sm"]
        elif "allocate" in rows or rows == "pscw":
            components = ["sm", "rdma"]
        else:
            components = ["rdma", "ucx"] + ["pt2pt"] * old
        for osc in components:
            any_device = ["--mca", "opal_common_ucx_tls", "any", "--mca", "opal_common_ucx_devices", "any"]
            choice = ["--mca", "osc", osc] + (any_device if osc == "ucx" else [])
            yield f"{name} {osc}", [launcher, *options, *choice, *tail(name), *level]


def measure(command, rows):
    """The rows that the command prints before it ends, fails or runs out of time."""
    start = time.perf_counter()
    environment = os.environ | {"UCX_TLS": "self,sm"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True,
                          stdin=subprocess.DEVNULL, env=environment, start_new_session=True) as job:
        try:
            text = job.communicate(timeout=TIME_LIMIT)[0]
        except subprocess.TimeoutExpired:
            os.killpg(job.pid, signal.SIGTERM)
            text = job.communicate()[0]
    if rows == "start":
        return {"start/-/0": 1e9 * (time.perf_counter() - start)} if job.returncode == 0 else {}
    found = re.findall(r"^(\w+)\t(\S+)\t(\d+)\t([\d.]+)$", text, re.MULTILINE)
    return {"/".join(row[:3]): float(row[3]) for row in found}


def tabulate(runs):
    """The times by suite and row, library and round."""
    times = defaultdict(lambda: defaultdict(dict))
    for run in runs:
        for row, nanoseconds in run["rows"].items():
            times[run["suite"], row][run["library"]][run["round"]] = nanoseconds
    return times


def passed(trial):
    """The peers that are worth timing, given the trial runs of one group."""
    names = set()
    for times in tabulate(trial).values():
        peers = {name: rounds[TRIAL] for name, rounds in times.items()}
        names |= {name for name in sorted(peers, key=peers.get)[:2] if peers[name] <= NEAR * min(peers.values())}
    return names


def run_rounds(mpis, runs, log, options):
    """Returns whether all are done."""
    deadline = time.monotonic() + options.seconds
    for number in range(TRIAL, options.rounds + 1):
        for suite, program, ranks, rows in GROUPS:
            if not re.search(options.only, f"{suite}:{rows}"):
                continue
            if time.monotonic() > deadline:
                return False
            earlier = [run for run in runs if (run["suite"], run["group"]) == (suite, rows)]
            wanted = passed([run for run in earlier if run["round"] == TRIAL]).union(OURS)
            done = {run["library"] for run in earlier if run["round"] == number}
            for name, command in contenders(mpis, program, ranks, rows):
                skipped = options.skip and re.search(options.skip, f"{name}:{rows}")
                takes_part = name not in OURS if number == TRIAL else name in wanted
                if takes_part and not skipped and name not in done:
                    runs.append({"suite": suite, "group": rows, "round": number, "library": name,
                                 "rows": measure(command, rows)})
                    print(json.dumps(runs[-1]), file=log, flush=True)
    return True


def against_best(ours, peers):
    """Our time, the best peer's and its name, from the round in which its ratio is the median."""
    def ratio(row):
        return row[1] / row[0]

    middles = []
    for name, theirs in peers.items():
        rounds = sorted(((ours[n], theirs[n], name) for n in ours.keys() & theirs.keys()), key=ratio)
        middles += rounds[(len(rounds) - 1) // 2:][:1]
    return min(middles, key=ratio, default=None)


def report(runs):
    """Prints a table for each suite, and returns its rows' ratios."""
    tables = defaultdict(list)
    for (suite, row), times in tabulate(run for run in runs if run["round"] != TRIAL).items():
        peers = {name: rounds for name, rounds in times.items() if name not in OURS}
        for table, ours in ((suite, "transom"), ("rust", "rust")):
            if best := against_best(times.get(ours, {}), peers):
                tables[table].append((row, *best))
            elif ours == "transom":
                print(f"{suite} {row}: no figure from {'transom' if peers else 'any peer'}")
    ratios = {}
    for suite, rows in tables.items():
        print(f"\n### {suite}\n\n| row | transom, ns | best peer, ns | which | ratio |\n|---|--:|--:|---|--:|")
        for row, ours, theirs, best in rows:
            print(f"| {row} | {ours:,.1f} | {theirs:,.1f} | {best} | {theirs / ours:.2f} |")
        counted = ratios[suite] = {row: b / a for row, a, b, _ in rows if not row.startswith("busy_")}
        if counted:
            mean, worst = statistics.geometric_mean(counted.values()), min(counted, key=counted.get)
            print(f"\nGeometric mean of {len(counted)} rows: {mean:.2f}. Lowest: {worst}, {counted[worst]:.2f}.")
    return ratios


def isolate():
    """Starts this script again where loopback is the only network."""
    if "TRANSOM_BENCH_ISOLATED" not in os.environ:
        os.environ["TRANSOM_BENCH_ISOLATED"] = "1"
        unshare = ["unshare", "--net"] + ["--map-root-user"] * (os.geteuid() != 0)
        again = [sys.executable, *sys.argv, "--no-build"]
        os.execvp("unshare", [*unshare, "sh", "-c", 'ip link set lo up && exec "$@"', "sh", *again])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", default="", help="a pattern for SUITE:CASE/WINDOW")
    parser.add_argument("--skip", help="a pattern for LIBRARY COMPONENT:CASE/WINDOW")
    parser.add_argument("--log", type=Path, help="keeps the runs, and goes on from those in it")
    parser.add_argument("--seconds", type=float, default=math.inf, help="starts no group after this")
    parser.add_argument("--plot", type=Path, help="writes an SVG of the ratios")
    parser.add_argument("--no-build", action="store_true")
    options = parser.parse_args()
    mpis = installations()
    if not options.no_build:
        build(mpis)
    isolate()
    with open(options.log or os.devnull, "a+", encoding="utf-8") as log:
        log.seek(0)
        runs = [json.loads(line) for line in log]
        if not run_rounds(mpis, runs, log, options):
            sys.exit(f"stopped after {len(runs)} runs; the same command goes on from there")
    ratios = report(runs)
    if options.plot:
        options.plot.write_text(plot(ratios))


if __name__ == "__main__":
    main()
