//! Programs that join their job themselves, as C programs do.

use std::ffi::OsString;
use std::process::exit;
use transom_runtime::{Comm, Job, LaunchError, Rank, ThreadLevel, join};

/// Does what `DEED` names. Rank 1 is the odd one.
#[test]
#[ignore = "the other tests run it as their program"]
fn program() {
    let Ok(deed) = std::env::var("DEED") else { return };
    let is_odd =
        std::env::var("TRANSOM_RANK").is_ok_and(|ticket| ticket.split(' ').nth(2) == Some("1"));
    match deed.as_str() {
        "fails early" if is_odd => exit(4),
        "deserts" if is_odd => exit(0),
        _ => {}
    }
    let (backend, membership) = join().unwrap();
    let comm = Comm::init(backend, ThreadLevel::Single);
    assert_eq!(comm.size(), if deed == "alone" { 1 } else { 3 });
    assert!(join().is_err());
    match deed.as_str() {
        "aborts" if is_odd => exit(7),
        "leaves" if is_odd => exit(0),
        _ => comm.finalize().unwrap(),
    }
    membership.finish();
    exit(if is_odd && deed == "fails late" { 3 } else { 0 })
}

/// The shell finds the deed as its `$0`.
fn script(deed: &str) -> [OsString; 3] {
    let this = std::env::current_exe().unwrap();
    let run =
        format!("DEED=$0 exec '{}' programs::program --exact --ignored >/dev/null", this.display());
    ["-c".into(), run.into(), deed.into()]
}

#[test]
fn each_way_to_end_has_its_status() {
    let rank = Rank(1);
    let launch = |deed| Job::new(3).launch_executable("/bin/sh".as_ref(), &script(deed));
    assert_eq!(launch("succeeds"), Ok(()));
    for (deed, status) in [("aborts", 7), ("fails late", 3)] {
        assert_eq!(launch(deed), Err(LaunchError::Exited { rank, status }));
    }
    assert_eq!(launch("leaves"), Err(LaunchError::Unfinished { rank }));
    for (deed, status) in [("fails early", 4), ("deserts", 0)] {
        assert_eq!(launch(deed), Err(LaunchError::NeverJoined { rank, status }));
    }
}

#[test]
fn a_program_with_no_launcher_is_a_job_of_one() {
    let status = std::process::Command::new("/bin/sh").args(script("alone")).status();
    assert!(status.unwrap().success());
}
