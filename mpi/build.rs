//! Reads the constants of `mpi.h`, so that C and Rust cannot disagree.
//!
//! An integer becomes an `i32`, a handle becomes its Rust type, and a pointer becomes a `usize`.

use std::{env, fs, path::Path};

const HEADER: &str = "include/mpi.h";
const HANDLES: [&str; 9] =
    ["Comm", "Datatype", "Errhandler", "Group", "Info", "Message", "Op", "Request", "Win"];

fn main() {
    println!("cargo::rerun-if-changed={HEADER}");
    let header = fs::read_to_string(HEADER).expect("the header is part of the crate");
    let constants = header.lines().filter_map(constant).collect::<Vec<_>>().join("\n");
    let folder = env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    fs::write(Path::new(&folder).join("constants.rs"), constants).expect("OUT_DIR is writable");
}

fn constant(line: &str) -> Option<String> {
    let (name, value) = line.strip_prefix("#define MPI_")?.split_once(' ')?;
    let value = value.trim_matches(['(', ')']);
    let (rust, value) = match value.split_once(')') {
        None if value.starts_with("MPI_") => return None,
        None => ("i32".to_owned(), value.to_owned()),
        Some((cast, address)) if cast.ends_with('*') => ("usize".to_owned(), address.to_owned()),
        Some((cast, number)) => {
            let kind = HANDLES.iter().find(|&&kind| cast.strip_prefix("MPI_") == Some(kind))?;
            (format!("{kind}Handle"), format!("{kind}Handle({number})"))
        }
    };
    Some(format!("pub const MPI_{name}: {rust} = {value};"))
}
