//! Makes damaged copies of sound inputs.

use fastrand::Rng;

/// What parsers tend to trip over.
const ODDITIES: &str = "0 -1 4097 4294967296 9223372036854775807 -9223372036854775808 \
    99999999999999999999 0x { } ( ) [ ] .. , = @ # \" ' \\ * ** ? % / << \
    \n \r \r\n \t \0 \x1b \u{feff} \u{2028} é 字 \u{301} \u{202e} \u{1f980}";

/// `sound` with a few changes. Some take their bytes from `others`.
pub fn damage(rng: &mut Rng, sound: &[u8], others: &[Vec<u8>]) -> Vec<u8> {
    let mut bytes = sound.to_vec();
    for _ in 0..1 << rng.usize(..3) {
        let kind = rng.usize(..3);
        let place = piece(rng, &bytes, kind);
        let other = rng.choice(others).unwrap();
        let borrowed = &other[piece(rng, other, kind)];
        let new = match rng.usize(..8) {
            0 => Vec::new(),
            1 => vec![rng.u8(..)],
            2 => rng.choice(ODDITIES.split(' ').collect::<Vec<_>>()).unwrap().into(),
            3 => bytes[place.clone()].repeat(1 << rng.usize(1..9)),
            4 => [&bytes[place.clone()], borrowed].concat(),
            5 => bytes[piece(rng, &bytes, kind)].to_vec(),
            6 => rng.u8(..5).to_string().into(),
            _ => borrowed.to_vec(),
        };
        bytes.splice(place, new);
        // Repeats of repeats would reach gigabytes.
        bytes.truncate(1 << 20);
    }
    if rng.usize(..20) == 0 {
        bytes.truncate(rng.usize(..=bytes.len()));
    }
    bytes
}

/// A byte, a word or a line.
fn piece(rng: &mut Rng, bytes: &[u8], kind: usize) -> std::ops::Range<usize> {
    let at = rng.usize(..=bytes.len());
    let is_end = match kind {
        0 => return at..bytes.len().min(at + 1),
        1 => |byte: &u8| !byte.is_ascii_alphanumeric() && *byte != b'_',
        _ => |byte: &u8| *byte == b'\n',
    };
    let start = bytes[..at].iter().rposition(is_end).map_or(0, |end| end + 1);
    start..bytes[at..].iter().position(is_end).map_or(bytes.len(), |len| at + len)
}
