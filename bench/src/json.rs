//! Takes valid JSON text apart without respelling it: `1.0` and `"\u0061"` stay as written.

use serde::de::IgnoredAny;

/// The first value of `text`, and what follows it.
fn split_value(text: &str) -> Option<(&str, &str)> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    values.next()?.ok()?;
    let (value, rest) = text.split_at(values.byte_offset());
    Some((value.trim_start(), rest))
}

/// The elements of an array, or the keys and values of an object in turn.
pub fn parts(container: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    let mut rest = container.trim_start().get(1..).unwrap_or_default();
    while let Some((part, after)) = split_value(rest) {
        parts.push(part);
        rest = after.trim_start().trim_start_matches([',', ':']);
    }
    parts
}

/// The quoted keys of an object with their values.
pub fn members(object: &str) -> Vec<(&str, &str)> {
    parts(object).chunks_exact(2).map(|pair| (pair[0], pair[1])).collect()
}

/// The value of a key that needs no escapes.
pub fn get<'a>(object: &'a str, key: &str) -> Option<&'a str> {
    members(object).into_iter().find(|member| member.0.trim_matches('"') == key).map(|it| it.1)
}

/// `value` with the keys of each object in a random order, and with `", "` and `": "`.
pub fn shuffled(value: &str, rng: &mut fastrand::Rng) -> String {
    let value = value.trim();
    if value.starts_with('[') {
        let items: Vec<_> = parts(value).into_iter().map(|item| shuffled(item, rng)).collect();
        return format!("[{}]", items.join(", "));
    }
    if !value.starts_with('{') {
        return value.to_owned();
    }
    let mut written = Vec::new();
    for (key, value) in members(value) {
        written.push(format!("{key}: {}", shuffled(value, rng)));
    }
    rng.shuffle(&mut written);
    format!("{{{}}}", written.join(", "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_keep_their_spelling() {
        let text = r#" { "a" : 1.0, "\u0062":[1e400,{"]": ","}] , "c":null}"#;
        let expected = [r#""a""#, "1.0", r#""\u0062""#, r#"[1e400,{"]": ","}]"#, r#""c""#, "null"];
        assert_eq!(parts(text), expected);
        assert_eq!(get(text, "c"), Some("null"));
        assert!(parts("[ ]").is_empty());
    }

    #[test]
    fn shuffling_gives_every_order_of_the_keys_and_no_other_change() {
        let mut rng = fastrand::Rng::with_seed(1);
        let draw = |_| shuffled(r#"[2,{"a":1.0,"b":{}}]"#, &mut rng);
        let texts: std::collections::BTreeSet<_> = (0..50).map(draw).collect();
        let expected = [r#"[2, {"a": 1.0, "b": {}}]"#, r#"[2, {"b": {}, "a": 1.0}]"#];
        assert_eq!(Vec::from_iter(texts), expected);
    }
}
