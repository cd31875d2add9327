//! The slips that turn a valid script into one that is probably faulty.

use super::{Script, pick};
use fastrand::Rng;

/// Text, and what a slip makes of it. The result still compiles, wherever the text stands.
const ALTERATIONS: [(&str, &str); 16] = [
    (" exclusive", " shared"),
    (" exclusive", " exclusive nocheck"),
    ("flush w", "flush_local w"),
    (" noprecede", " nosucceed"),
    (" nosucceed", " noprecede"),
    (" nostore", " noput"),
    (" nocheck", ""),
    ("@ 0", "@ 1"),
    ("@ 1", "@ 0"),
    ("@ all", "@ others"),
    ("[1] @", "[2] @"),
    (", sum ", ", max "),
    (", replace ", ", sum "),
    ("from any", "from 0"),
    ("tag any", "tag 1"),
    ("critical m {", "{"),
];

/// Drops, repeats, moves or alters one line of one script.
pub fn mutate(scripts: &mut [Script], rng: &mut Rng) {
    let busy: Vec<_> =
        (0..scripts.len()).filter(|&rank| !calls(&scripts[rank]).is_empty()).collect();
    let script = &mut scripts[pick(rng, &busy)];
    let line = pick(rng, &calls(script));
    let applies = |(from, _): &(&str, &str)| script[line].contains(from);
    let alteration = rng.choice(Vec::from_iter(ALTERATIONS.into_iter().filter(applies)));
    let movable = script.get(line + 1).is_some_and(|next| is_whole(next));
    match (rng.u8(..10), alteration) {
        (0..3, Some((from, to))) => script[line] = script[line].replacen(from, to, 1),
        // In a block of its own, since the line may declare names.
        (3, _) => script.insert(line, format!("{{ {} }}", script[line])),
        (4..7, _) if movable => script.swap(line, line + 1),
        _ => drop(script.remove(line)),
    }
}

fn is_whole(line: &str) -> bool {
    !line.ends_with('{') && !line.starts_with('}')
}

/// The positions of the lines that do more than load.
fn calls(script: &Script) -> Vec<usize> {
    let loads = |line: &str| ["let ", "for ", "assert "].iter().any(|word| line.starts_with(word));
    (0..script.len()).filter(|&line| is_whole(&script[line]) && !loads(&script[line])).collect()
}
