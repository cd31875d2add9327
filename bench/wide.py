#!/usr/bin/env python3
"""Times each feature through each interface at three sizes, and prints how the time grows."""

import argparse
import json
import os
import re
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SCENARIO, SOURCE = (ROOT / "bench/wide" / name for name in ("features.rma", "features.c"))
EXAMPLE = ROOT / "model/examples/features.rs"
FORMATS = ["human", "json", "sarif", "junit", "html"]
WAYS = {"check": ["check", "--jobs=1"], "runtime": ["check", "--jobs=1", "--level=runtime"], "run": ["run"]}
# The smallest size, where a limit of the product or the machine keeps it below 1,000.
SMALLEST = {"threads": 10, "regions": 40, "ranks": 40, "ranks run": 4, "teams": 100, "open_windows": 100}
LIMIT = 15
RACE = "put w[{0}] @ 0, rank\n"


def measure(command):
    """The CPU seconds of a command and its processes, and its exit status."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    began, process = time.monotonic(), subprocess.Popen(["timeout", str(LIMIT), *map(str, command)], **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    seconds = time.monotonic() - began if process.returncode == 124 else usage.ru_utime + usage.ru_stime
    return seconds, process.returncode


def written(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text)
    return name


def features(transom, example):
    """Rows of a name, a smallest size, the right exit status, and the command for a size."""
    subprocess.run([transom, "cc", "--check", "-fopenmp", SOURCE, "-o", "checked"], check=True)
    subprocess.run([transom, "cc", "-O2", "-fopenmp", SOURCE, "-o", "native"], check=True)
    for way, start in WAYS.items():
        start, program = [transom, *start], "./native" if way == "run" else "./checked"
        interfaces = {
            "scenario": (
                re.findall(r"^param (\w+) = 0", SCENARIO.read_text(), re.MULTILINE),
                lambda name, n, start=start: [*start, SCENARIO, f"-D{name}={n}"],
            ),
            "C": (
                re.findall(r"^ +FEATURE\((\w+)\)", SOURCE.read_text(), re.MULTILINE),
                lambda name, n, start=start, program=program: [*start, program, "--", name, n],
            ),
            "Rust": (
                re.findall(r'^ {8}"(\w+)" =>', EXAMPLE.read_text(), re.MULTILINE),
                lambda name, n, way=way: [example, way, name, n],
            ),
        }
        for interface, (names, command) in interfaces.items():
            for name in names:
                smallest = SMALLEST.get(name, 1000)
                yield f"{name}, {interface}, {way}", smallest, 0, lambda n, c=command, name=name: c(name, n)
        smallest = SMALLEST["ranks run" if way == "run" else "ranks"]
        yield f"ranks, scenario, {way}", smallest, 0, lambda n, s=start: [*s, SCENARIO, "-Dexposures=1", f"-n{n}"]
        yield f"ranks, C, {way}", smallest, 0, lambda n, s=start, p=program: [*s, p, f"-n{n}", "--", "fences", 1]


def commands(transom):
    def races(n):
        return written("races.rma", "window w: u64[9000]\nfence w\n" + "".join(map(RACE.format, range(n))) + "fence w\n")

    def late_race(n):
        return written("late.rma", f"window w: u64[1]\nfor i in 0..{n} {{ fence w }}\n{RACE.format(0)}fence w\n")

    def token(n):
        report = subprocess.run([transom, "check", late_race(n), "--format=json"], capture_output=True, check=False)
        return json.loads(report.stdout)["findings"][0]["schedule"]

    def entries(n):
        return written("allowed", "transom-suppressions 1\n" + "".join(f"file=f{i}/*.c\n" for i in range(n)))

    def folder(n):
        return Path([written(f"cases{n}/{i}.rma", "expect verified\nbarrier\n") for i in range(n)][-1]).parent

    def functions(n):
        bodies = "".join(f"int f{i}(int *p) {{ int a[2] = {{{i}, *p}}; return a[*p]; }}\n" for i in range(n))
        return written("long.c", f"#include <mpi.h>\n{bodies}int main(void) {{ MPI_Init(0, 0); MPI_Finalize(); }}\n")

    def lines(n):
        return written("long.rma", "".join(f"let x{i} = {i}\n" for i in range(n)))

    for form in FORMATS:
        option = f"--format={form}"
        yield f"findings, {form}", 20, 1, lambda n, o=option: [transom, "check", races(n), o]
        yield f"steps to a finding, {form}", 1000, 1, lambda n, o=option: [transom, "check", late_race(n), o]
        yield f"replay, {form}", 1000, 1, lambda n, o=option: [transom, "replay", "late.rma", "--schedule", token(n), o]
    yield "suppressions", 300, 1, lambda n: [transom, "check", races(20), "--suppress", entries(n)]
    yield "lines of a scenario", 400, 0, lambda n: [transom, "check", lines(n)]
    yield "functions, check", 100, 0, lambda n: [transom, "check", functions(n)]
    yield "functions, cc", 100, 0, lambda n: [transom, "cc", functions(n)]
    yield "files, test", 50, 0, lambda n: [transom, "test", folder(n)]
    yield "ranks, info", SMALLEST["ranks run"], 0, lambda n: [transom, "info", f"-n{n}"]
    for words in ["explain window-access", "cases", "completions bash", "man pages"]:
        yield words, 0, 0, lambda _, words=words: [transom, *words.split()]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression for the rows to time")
    parser.add_argument("--binaries", type=Path, help="a folder with transom and examples/features; else they are built")
    arguments = parser.parse_args()
    if not arguments.binaries:
        build = "cargo build --release --quiet -p transom -p transom-model --bins --example features"
        subprocess.run(build.split(), cwd=ROOT, check=True)
    binaries = (arguments.binaries or ROOT / "target/release").resolve()
    transom = binaries / "transom"
    print("| row | size | ms | at 10 times | at 100 times | last growth |\n|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for name, smallest, status, command in [*features(transom, binaries / "examples/features"), *commands(transom)]:
            if not re.search(arguments.pattern, name):
                continue
            times, cells = [], []
            for size in sorted({smallest, 10 * smallest, 100 * smallest}):
                seconds, ended = measure(command(size))
                times.append(seconds)
                cells.append(f"{1000 * seconds:,.0f}" + ("" if ended == status else f", status {ended}"))
                if ended != status:
                    break
            growth = f"{times[-1] / times[-2]:.1f}" if len(times) > 1 else ""
            print("|", " | ".join([name, f"{smallest:,}", *(cells + ["", ""])[:3], growth]), "|", flush=True)


if __name__ == "__main__":
    main()
