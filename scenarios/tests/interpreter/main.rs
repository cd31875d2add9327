//! What statements do, what they tell a checker, and how they fail.

mod solo;

use transom_runtime::ErrorKind::{self, *};
use transom_scenarios::limits::{MAX_NESTING, MAX_OPERATORS};

/// Runs `text`, whose own assertions are the test.
fn passes(text: &str) -> solo::Record {
    let record = solo::run(text);
    assert_eq!(record.error, None);
    record
}

fn fails(text: &str, kind: ErrorKind, message: &str) {
    let error = solo::run(text).error.expect(text);
    assert_eq!(error.kind(), kind, "{error}");
    assert!(error.to_string().contains(message), "{error}");
}

/// The steps of `text`, from the first that starts with `first` up to the rank's last call.
fn steps_from(first: &str, text: &str) -> Vec<String> {
    let mut steps = passes(text).steps;
    steps.pop();
    steps.into_iter().skip_while(|step| !step.starts_with(first)).collect()
}

#[test]
fn control_flows_as_in_c() {
    passes(
        "proc root(n) -> int {
             for i in 0..n { let square = i * i; while true { if square >= n { return i }; break } }
             return -1
         }
         proc factorial(n) -> int { if n == 0 { return 1 } else { return n * factorial(n - 1) } }
         let odd = 0
         for i in -3..100 { if i > 6 { break } else if i % 2 == 0 { continue }; odd += 1 }
         assert odd == 5 && root(50) == 8 && root(0) == -1 && factorial(10) == 3_628_800
         assert !(false && 1 / 0) && (true || 1 / 0) && ~0 == 0xffff_ffff_ffff_ffff
         odd <<= 2; odd %= 7; assert odd == 6",
    );
}

#[test]
fn ranges_fill_copy_and_convert() {
    passes(
        "proc last(b: buffer) -> int { return b[len(b) - 1] }
         proc first(rows: buffer[], i) -> int { return rows[i][0] }
         buffer b[2]: u8[4]; window w over b[1][2..]
         b[0] = 257; b[0][1..3] = [-1, 5]; b[1] = b[0]; w[1] += 8
         assert first(b, 1) == 1 && b[1][1] == 255 && w[0] == 5 && last(b[1]) == 9 && len(w) == 2",
    );
}

#[test]
fn long_copies_may_overlap_under_any_name() {
    for (copy, shift) in [
        ("b[3..] = b[..n - 3]", -3),
        ("b[..n - 3] = b[3..]", 3),
        ("w = b[1..n - 1]", -1),
        ("b[1..n - 1] = w", 1),
        ("inner = w[1..n - 3]", -1),
    ] {
        passes(&format!(
            "let n = 140_000; buffer b: u32[n]; window w over b[2..]; window inner over w[2..]
             b = 7; assert b[0] == 7 && b[n - 1] == 7
             for k in 1..3 {{ for i in -9..9 {{ b[k * 65_536 + i] = 100 + i }} }}
             {copy}
             for k in 1..3 {{ for i in -6..6 {{ assert b[k * 65_536 + i] == 100 + i + {shift} }} }}"
        ));
    }
    fails("buffer b: u8[70_000]; b[1..] = b", Argument, "holds 70000 elements, where 69999");
}

#[test]
fn threads_copy_variables_and_share_buffers() {
    passes(
        "buffer seen: i64[6]; let base = 10
         parallel a in 1..3 { let row = a - 1; parallel b in 0..3 { seen[3 * row + b] = base * a + b } }
         assert seen[0] == 10 && seen[5] == 22",
    );
}

#[test]
fn a_call_has_its_own_site_after_its_arguments() {
    let text = "window w: u8; buffer b: u8; lock w @ b[0] shared; put w[0] @ 0, b[0]; unlock w @ 0";
    let expected = [
        "load: b[0]",
        "lock: lock w @ b[0] shared",
        "load: b[0]",
        "put: put w[0] @ 0, b[0]",
        "unlock: unlock w @ 0",
        "free: window w: u8",
        "release: 0",
    ];
    assert_eq!(steps_from("load", text), expected);
}

#[test]
fn a_block_is_left_from_its_head() {
    let expected = [
        "critical: critical m",
        "barrier: barrier",
        "leave: critical m",
        "join: parallel t in 0..1",
    ];
    let text = "mutex m; parallel t in 0..1 { critical m { barrier } }";
    assert_eq!(steps_from("critical", text), expected);
}

#[test]
fn windows_end_in_reverse_and_then_buffers_at_the_brace() {
    let text =
        "while true { window a: u8; window w[2]: u8; buffer b: u8; free w[1]; break }; barrier";
    let expected = [
        "name w[1]: window w[2]: u8",
        "window: window w[2]: u8",
        "name b: buffer b: u8",
        "buffer: buffer b: u8",
        "free: free w[1]",
        "free: window w[2]: u8",
        "free: window a: u8",
        "release: }",
        "barrier: barrier",
    ];
    assert_eq!(steps_from("name w[1]", text), expected);
}

#[test]
fn a_loop_hashes_the_variables_at_its_head() {
    let inner = passes("buffer n: u8; let x = 4; while n < 2 { n += 1; let copy = n }").hashes;
    let outer = passes("let n = 0; while n < 2 { n += 1; continue }").hashes;
    assert_eq!(inner[0], inner[1]);
    assert_ne!(outer[0], outer[1]);
}

#[test]
fn an_error_is_placed_and_comes_before_any_release() {
    let record = solo::run("buffer b: u8\n  assert b == 0 && b + 1 > 2");
    let message = "t.rma:2:3: `b + 1 > 2` is false: it compares 1 with 2";
    assert_eq!(record.error.unwrap().to_string(), message);
    assert!(!record.steps.iter().any(|step| step.starts_with("release")));
}

#[test]
fn bad_values_are_errors_of_the_right_kind() {
    const MAX: &str = "0x7fff_ffff_ffff_ffff";
    fails("let x = 1 / rank", Crash, "t.rma:1:9: `1 / 0` divides by zero");
    fails(&format!("let x = {MAX}; x += 1"), Crash, "overflows");
    fails("proc f() -> int { }; let x = f()", Crash, "`f()` ends without a `return`");
    fails("buffer b: u8[2]; b[-1] = 0", Bounds, "elements -1..0");
    fails("buffer b: u8[2]; b[2..1] = 0", Bounds, "elements 2..1");
    fails(&format!("buffer b: u8[2]; let x = b[{MAX}]"), Bounds, "outside a buffer of 2");
    fails("mutex m[2]; critical m[2] { }", Bounds, "no member 2 in an array of 2");
    fails("window w[2]: u8; fence w[-1]", Bounds, "no member -1 in an array of 2");
    fails("window w: u8[2]; fence w; put w[2..1] @ 0, 1", Bounds, "2..1 ends before it starts");
    fails(
        "window w: u8 dynamic; fence w; put w[-1] @ 0, 1",
        Bounds,
        "element -1 is before the start",
    );
    fails("send to -1", Argument, "no rank -1");
    fails(&format!("window w: u8; post w @ 0..{MAX}"), Argument, "no rank 1");
    fails("send to 0 tag -1", Argument, "the tag -1");
    fails("buffer b: u8[rank - 1]", Argument, "-1 elements");
    fails("buffer b: u8[2]; let x = b", Argument, "holds 2 elements");
    fails("window w: u8[2]; fence w; put w[0] @ 0, [1, 2]", Argument, "holds 2 elements");
    fails("window w: u8; fence w; accumulate w[0] @ 0, no_op", Argument, "only reads");
    fails("window w: u8; free w; free w", Argument, "after its `free`");
    fails("window w: u8; detach w", Argument, "needs a dynamic window");
    fails("window w: u8 dynamic; detach w; detach w", Argument, "no region is attached");
    fails("window w: u8; let x = w[0] @ 0", Argument, "needs a shared window");
    fails(&format!("parallel t in -1..{MAX} {{ }}"), Argument, "threads are outside the limit");
}

#[test]
fn the_deepest_scenarios_fit_a_stack_of_one_mebibyte() {
    let nested = |open: &str, inner: &str| {
        let depth = MAX_NESTING - 2;
        format!("{}{inner}{}", open.repeat(depth), "}".repeat(depth))
    };
    let chain = format!("let x = {}0; f()", "w @ ".repeat(MAX_OPERATORS));
    let bodies = [
        "f()".into(),
        "parallel t in 0..1 { f() }".into(),
        format!("window w: u8 shared; {}", nested("parallel t in 0..1 {", &chain)),
        nested("mutex m; critical m {", "f()"),
        nested("while true {", "f()"),
    ];
    let mut texts = bodies.map(|body| format!("proc f() {{ {body} }}; f()")).to_vec();
    texts.push("proc f() -> int { window w: u8[f()] }; f()".into());
    texts.push("proc f(w: window) -> int { put w[0] @ 0, &w[f(w)] }; window w: u8; f(w)".into());
    let run = move || texts.iter().for_each(|text| fails(text, Crash, "nest more than"));
    std::thread::Builder::new().stack_size(1 << 20).spawn(run).unwrap().join().unwrap();
}
