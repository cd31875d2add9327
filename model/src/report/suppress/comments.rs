//! The comment `transom: allow(RULE)`, at the end of a line or alone on the line above.

use super::Allowance;
use crate::report::locate::Position;

const OPENERS: [&str; 3] = ["//", "/*", "#"];

/// The rule and the comment of each `allow` that is written in `text`, which is on `line`.
pub fn on_line(
    path: &str,
    line: usize,
    text: &str,
) -> impl Iterator<Item = (String, Allowance)> + use<> {
    let (parts, mut in_string) = (text.split("transom:"), false);
    let rules = parts.clone().zip(parts.skip(1)).filter_map(|(before, after)| {
        in_string ^= has_odd_quotes(before);
        let is_comment = OPENERS.iter().any(|opener| before.trim_end().ends_with(opener));
        let rest = after.trim_start().strip_prefix("allow(")?;
        (is_comment && !in_string).then_some(rest.split_once(')')?.0)
    });
    let allowances = rules.flat_map(|rules| rules.split(',')).map(str::trim).map(|rule| {
        let text = format!("transom: allow({rule})");
        (rule.to_owned(), Allowance { path: path.to_owned(), line, text })
    });
    allowances.collect::<Vec<_>>().into_iter()
}

/// Those that apply to the code at `position`.
pub fn at(position: &Position) -> impl Iterator<Item = (String, Allowance)> {
    let (file, line) = (&position.file, position.line);
    let is_comment = |text: &&str| OPENERS.iter().any(|one| text.trim_start().starts_with(one));
    let above = line.saturating_sub(1);
    let lines = [(line, file.text_of(line)), (above, file.text_of(above).filter(is_comment))];
    lines.into_iter().flat_map(|(line, text)| on_line(&file.path, line, text.unwrap_or_default()))
}

fn has_odd_quotes(code: &str) -> bool {
    let code = code.replace("\\\\", "").replace("\\\"", "").replace("'\"'", "");
    code.matches('"').count() % 2 == 1
}

#[cfg(test)]
mod tests {
    fn rules(text: &str) -> Vec<String> {
        super::on_line("a.c", 1, text).map(|(rule, _)| rule).collect()
    }

    #[test]
    fn only_a_comment_allows() {
        assert_eq!(rules("x = 1; // transom: allow(race) since it is a hint"), ["race"]);
        assert_eq!(rules("c = '\"'; /*\ttransom:allow( a, b ) */"), ["a", "b"]);
        assert!(rules(r#"puts("\" // transom: allow(race)");"#).is_empty());
        assert!(rules("// write transom: allow(race) here").is_empty());
        assert_eq!(rules(r#"f("transom:", "// transom: allow(a)"); // transom: allow(b)"#), ["b"]);
    }
}
