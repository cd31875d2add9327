//! A PMI server for a job of one rank, which damages one of its answers.

use crate::damage::damage;
use fastrand::Rng;
use std::io::{BufRead, BufReader, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Command, Stdio};

fn answer(request: &str, stored: &mut String) -> String {
    let command = request.strip_prefix("cmd=").unwrap().split(' ').next().unwrap();
    match command {
        "init" => "cmd=response_to_init pmi_version=1 pmi_subversion=1 rc=0".into(),
        "get_my_kvsname" => "cmd=my_kvsname kvsname=kvs_1_0".into(),
        "put" => {
            *stored = request.rsplit_once("value=").unwrap().1.into();
            "cmd=put_result rc=0 msg=success".into()
        }
        "barrier_in" => "cmd=barrier_out".into(),
        "get" => format!("cmd=get_result rc=0 msg=success value={stored}"),
        "finalize" | "abort" => "cmd=finalize_ack".into(),
        _ => panic!("PMI-1 has no `{request}`"),
    }
}

/// Returns whether the rank ran to its end. If not, it must have said why.
pub fn start_a_rank(rng: &mut Rng) -> bool {
    let (server, socket) = UnixStream::pair().unwrap();
    let rank = Command::new(env!("CARGO_BIN_EXE_transom"))
        .arg("info")
        .envs([("PMI_FD", "0"), ("PMI_RANK", "0"), ("PMI_SIZE", "1")])
        .stdin(OwnedFd::from(socket))
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let (victim, mut stored, mut answers) = (rng.usize(..6), String::new(), Vec::new());
    for (number, request) in BufReader::new(&server).lines().map_while(Result::ok).enumerate() {
        answers.push(answer(&request, &mut stored).into_bytes());
        let mut line = answers[number].clone();
        if number == victim {
            line = damage(rng, &line, &answers);
        }
        line.push(b'\n');
        if rng.usize(..100) == 0 || (&server).write_all(&line).is_err() {
            break;
        }
    }
    drop(server);
    let output = rank.wait_with_output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code().is_some() && !errors.contains("panicked"), "{output:?}");
    let names_the_cause = errors.contains("launcher") || errors.contains("on rank 0");
    assert!(output.status.success() || names_the_cause, "{output:?}");
    output.status.success()
}
