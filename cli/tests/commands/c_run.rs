//! `transom run` on C programs.

use crate::sandbox::{COMPILERS, ROOT, SHIFT, Sandbox, other_compiler};

#[test]
fn sources_run_on_the_ranks_that_they_name() {
    let sandbox = Sandbox::with_c("");
    let text = format!("\u{feff}// ranks: 3\n{SHIFT}").replace('\n', "\r\n");
    sandbox.write("a folder/the shift.c", text);
    for compiler in COMPILERS.iter() {
        let command = format!("run 'a folder/the shift.c' -DFIXED --compiler {compiler}");
        let stdout = sandbox.transom(&command).exits(0).stdout;
        let mut lines: Vec<_> = stdout.lines().collect();
        lines.sort_unstable();
        assert_eq!(lines, ["0 of 3 has 102", "1 of 3 has 100", "2 of 3 has 101"]);
    }
    sandbox.transom("run 'a folder/the shift.c' -DFIXED -n 1").exits(0).says("0 of 1 has 100");
}

#[test]
fn crowded_openmp_threads_do_not_spin() {
    let sandbox = Sandbox::with_c(
        r#"#include <mpi.h>
        #include <stdio.h>
        #include <stdlib.h>
        int main(void) {
            MPI_Init(0, 0);
            puts(getenv("OMP_WAIT_POLICY") ?: "unset");
            MPI_Finalize();
        }"#,
    );
    let run = |line: &str| sandbox.installed(&format!("unset OMP_WAIT_POLICY; {line}")).exits(0);
    run("transom run a.c -n 1 --threads 1").says("unset");
    run("transom run a.c -n 2 --threads 1024").says("passive");
    run("OMP_WAIT_POLICY=active transom run a.c -n 2 --threads 1024").says("active");
}

#[test]
fn the_load_test_loses_nothing() {
    let run = format!("run '{ROOT}/tools/load.c' -n 5 -- 0 3");
    Sandbox::with("").transom(&run).exits(0).says("900 rounds");
}

#[test]
fn options_reach_the_build_and_the_program() {
    let sandbox = Sandbox::with_c(
        r#"#include <math.h>
        #include <mpi.h>
        #include <omp.h>
        #include <stdio.h>
        #include <stdlib.h>
        #include "parts.h"
        int main(int argc, char **argv) {
            MPI_Init(&argc, &argv);
            printf("%s %s %s %d %d %d %g", argv[0], argv[1], WORD, omp_get_max_threads(),
                   from_cxx(), from_library(), cbrt(4.0 * argc));
            MPI_Finalize();
            exit(0);
        }"#,
    );
    sandbox.write("include/parts.h", "int from_cxx(void), from_library(void);");
    sandbox.write(
        "b.cpp",
        "#include <string>\nextern \"C\" int from_cxx() { return std::stoi(\"11\"); }",
    );
    sandbox.write("lib/part.c", "int from_library(void) { return 12; }");
    sandbox.transom("cc -shared lib/part.c -o lib/libpart.so").exits(0);
    let compiler = other_compiler();
    let command = &format!(
        r#"run a.c b.cpp --cflag -std=c++17 --compiler {compiler} -n 1 -I include -L lib -l part '-DWORD="x y"' --threads 5 -- -n"#
    );
    assert_eq!(sandbox.transom(command).exits(0).stdout, "a -n x y 5 11 12 2");
}

#[test]
fn a_rank_that_ends_badly_fails_the_run() {
    let sandbox =
        Sandbox::with_c("#include <mpi.h>\n#include <stdlib.h>\nint main(void) { BODY; }");
    for (body, status, words) in [
        ("MPI_Init(0, 0); MPI_Finalize(); return 9", 9, "exited with status 9"),
        ("MPI_Init(0, 0); MPI_Abort(MPI_COMM_WORLD, 6)", 6, "exited with status 6"),
        ("MPI_Init(0, 0); abort()", 134, "killed by signal 6"),
        ("MPI_Init(0, 0)", 1, "without calling MPI_Finalize"),
        ("return 5", 5, "exited with status 5"),
        ("return 0", 2, "without calling MPI_Init"),
    ] {
        sandbox.transom(&format!("run a.c '-DBODY={body}'")).exits(status).complains(words);
    }
}
