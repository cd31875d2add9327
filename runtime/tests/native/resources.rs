//! Memory, mappings and descriptors.

use crate::Comm;
use crate::windows::{AnyWindow, FLAVOURS};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use transom_runtime::{Assert, ErrorKind, MAX_BYTES, Result, launch_test};

/// Ranks inherit the limit. The other tests of this process stay far below it.
fn allow_only_1024_descriptors() {
    let limit = getrlimit(Resource::Nofile);
    setrlimit(Resource::Nofile, Rlimit { current: Some(1024), ..limit }).unwrap();
}

/// The bytes of shared memory that the job holds, and the parts of it that this rank has mapped.
fn footprint(comm: &Comm) -> Result<(u64, usize)> {
    const NAME: &str = "memfd:transom";
    comm.barrier()?;
    let mut descriptors = fs::read_dir("/proc/self/fd").unwrap().map(|entry| entry.unwrap().path());
    let is_job = |path: &PathBuf| fs::read_link(path).unwrap().to_string_lossy().contains(NAME);
    let bytes = fs::metadata(descriptors.find(is_job).unwrap());
    let mappings = fs::read_to_string("/proc/self/maps").unwrap().matches(NAME).count();
    comm.barrier()?;
    Ok((bytes.unwrap().blocks() * 512, mappings))
}

/// Makes windows of each flavour, sees that they start as zeroes, dirties them and frees them.
fn churn(comm: &Comm, len: usize, rounds: usize) -> Result<()> {
    let (zeroes, ones) = (vec![0u8; len], vec![1u8; len]);
    FLAVOURS.into_iter().cycle().take(4 * rounds).try_for_each(|flavour| {
        let any = AnyWindow::new(comm, flavour, len)?;
        assert!(any.contents() == zeroes);
        any.local.all().write(&ones)?;
        any.window.free()
    })
}

#[test]
fn memory_stays_flat_as_windows_come_and_go() {
    launch_test(2, |comm| {
        for (len, rounds) in [(4 << 10, 1000), (1 << 20, 20)] {
            churn(comm, len, 4)?;
            let (bytes, mappings) = footprint(comm)?;
            churn(comm, len, rounds)?;
            let (bytes_after, mappings_after) = footprint(comm)?;
            // Without reuse, each loop would take over 16 MiB.
            assert!(bytes_after <= bytes + (2 << 20), "{bytes} bytes became {bytes_after}");
            assert_eq!(mappings_after, mappings);
        }
        Ok(())
    })
    .unwrap();
}

#[test]
fn a_buffer_that_outlives_its_window_is_not_used_again() {
    launch_test(2, |comm| {
        let window = comm.allocate::<u8>(64)?;
        let kept = window.local().clone();
        kept.store(63, 5)?;
        window.free()?;
        churn(comm, 64, 10)?;
        assert_eq!(kept.load(63)?, 5);
        Ok(())
    })
    .unwrap();
}

#[test]
fn ten_thousand_windows_need_no_descriptors_and_few_mappings() {
    allow_only_1024_descriptors();
    launch_test(2, |comm| {
        let windows = (0..10_000).map(|_| comm.allocate(1)).collect::<Result<Vec<_>>>()?;
        assert!(footprint(comm)?.1 < 100);
        for (window, number) in windows.iter().zip(0u64..) {
            window.lock_all(Assert::NONE)?;
            window.put(number, comm.rank().next(2), 0)?;
            window.unlock_all()?;
        }
        comm.barrier()?;
        windows.into_iter().zip(0..).try_for_each(|(window, number)| {
            assert_eq!(window.local().load(0)?, number);
            window.free()
        })
    })
    .unwrap();
}

#[test]
fn hundreds_of_ranks_need_no_descriptors() {
    const RANKS: usize = 300;
    allow_only_1024_descriptors();
    launch_test(RANKS, |comm| {
        let (window, next) = (comm.allocate::<u64>(1)?, comm.rank().next(RANKS));
        window.fence(Assert::NONE)?;
        window.put(next.0 as u64, next, 0)?;
        window.fence(Assert::NONE)?;
        assert!(comm.allgather(window.local().load(0)?)?.into_iter().eq(0..RANKS as u64));
        window.free()
    })
    .unwrap();
}

#[test]
fn a_window_beyond_the_machine_is_an_error() {
    launch_test(1, |comm| {
        // One rank can ask for no more, so a machine with a tebibyte has nothing to refuse.
        let machine = rustix::system::sysinfo();
        if machine.totalram + machine.totalswap < MAX_BYTES as u64 {
            let error = comm.allocate::<u8>(MAX_BYTES).err().unwrap();
            assert_eq!(error.kind(), ErrorKind::System);
            assert!(error.to_string().contains("the machine has"), "{error}");
        }
        Ok(())
    })
    .unwrap();
}

#[test]
fn a_team_that_the_system_refuses_does_not_begin() {
    launch_test(1, |comm| {
        // A thousand stacks do not fit.
        setrlimit(Resource::As, Rlimit { current: Some(2 << 30), maximum: Some(2 << 30) }).unwrap();
        let error = comm.parallel(1000, |_| unreachable!()).unwrap_err();
        assert!(error.to_string().starts_with("cannot start 1000 threads"), "{error}");
        Ok(())
    })
    .unwrap();
}
