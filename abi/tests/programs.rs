//! Links self-checking C programs to the shared library, and runs them in real processes.

use std::path::Path;
use std::process::Command;
use std::{env, fs};
use transom_runtime::Job;

const CRATE: &str = env!("CARGO_MANIFEST_DIR");

fn run(source: &Path) {
    let folder = tempfile::tempdir().unwrap();
    let (library, program) = (folder.path().join("libmpi_abi.so.1"), folder.path().join("program"));
    let built = env::current_exe().unwrap().with_file_name("libmpi_abi.so");
    std::os::unix::fs::symlink(built, &library).unwrap();
    let output = Command::new("cc")
        .args(["-Wall", "-Wextra", "-Werror", &format!("-I{CRATE}/../mpi/include")])
        .args([source, &library, "-o".as_ref(), &program])
        .arg(format!("-Wl,-rpath,{}", folder.path().display()))
        .output()
        .expect("a C compiler is installed");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

    let text = fs::read_to_string(source).unwrap();
    let ranks = text.lines().find_map(|line| line.strip_prefix("// ranks: ")?.parse().ok());
    let ended = Job::new(ranks.unwrap_or(1)).launch_executable(&program, &[]);
    ended.unwrap_or_else(|error| panic!("{}: {error}", source.display()));
}

#[test]
fn each_family_of_calls_gives_the_right_results() {
    let entries = fs::read_dir(Path::new(CRATE).join("../mpi/tests/programs")).unwrap();
    let sources: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    assert!(!sources.is_empty());
    sources.iter().for_each(|source| run(source));
}

#[test]
fn bad_arguments_get_their_error_classes() {
    run(&Path::new(CRATE).join("tests/misuse.c"));
}

#[test]
fn a_programs_own_memory_is_reached_safely_whatever_the_kernel_forbids() {
    run(&Path::new(CRATE).join("tests/own_memory.c"));
}
