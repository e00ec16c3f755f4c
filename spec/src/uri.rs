//! The little of RFC 3986 that references need.
//!
//! Unlike a URI library, this takes any characters, and a base may be a relative file path.

/// A URI with no fragment, cut in two.
struct UriParts<'u> {
    /// The scheme and the authority, such as `https://example.com`. Either may be missing.
    origin: &'u str,
    /// The rest, with any query.
    path: &'u str,
}

impl<'u> UriParts<'u> {
    fn of(uri: &'u str) -> Self {
        let scheme_length = match uri.find([':', '/', '?']) {
            Some(colon) if uri[colon..].starts_with(':') => colon + 1,
            _ => 0,
        };
        let authority_length = match uri[scheme_length..].strip_prefix("//") {
            Some(rest) => "//".len() + rest.find('/').unwrap_or(rest.len()),
            None => 0,
        };
        let (origin, path) = uri.split_at(scheme_length + authority_length);
        Self { origin, path }
    }
}

/// What stands before and after the `#` of `uri`.
pub fn split_fragment(uri: &str) -> (&str, &str) {
    uri.split_once('#').unwrap_or((uri, ""))
}

/// The folder of a path, with its last slash.
fn folder(path: &str) -> &str {
    let without_query = path.split('?').next().unwrap_or(path);
    match without_query.rfind('/') {
        Some(slash) => &without_query[..=slash],
        None => "",
    }
}

/// Whether `reference` is a path from its base's folder.
pub fn is_relative(reference: &str) -> bool {
    UriParts::of(reference).origin.is_empty() && !reference.starts_with('/')
}

/// Resolves `reference`, which has no fragment, against `base`.
pub fn join(base: &str, reference: &str) -> String {
    if reference.is_empty() {
        return base.to_owned();
    }
    let base = UriParts::of(base);
    let target = UriParts::of(reference);
    let origin = if target.origin.is_empty() {
        base.origin.to_owned()
    } else if target.origin.starts_with("//") {
        let scheme = base.origin.split("//").next().unwrap_or_default();
        format!("{scheme}{}", target.origin)
    } else {
        target.origin.to_owned()
    };
    let start = if !is_relative(reference) {
        ""
    } else if base.path.is_empty() && base.origin.contains("//") {
        "/"
    } else {
        folder(base.path)
    };
    origin + &remove_dot_steps(&format!("{start}{}", target.path))
}

/// Carries out the `.` and `..` of `path`. A relative path keeps those `..` that lead out of its
/// first folder.
fn remove_dot_steps(path: &str) -> String {
    let mut kept: Vec<&str> = Vec::new();
    for step in path.split('/') {
        match (step, &kept[..]) {
            (".", _) => {}
            // There is nothing above the root.
            ("..", [""]) => {}
            ("..", [.., last]) if *last != ".." => {
                kept.pop();
            }
            _ => kept.push(step),
        }
    }
    kept.join("/")
}

/// The path that leads from the folder of `base` to `uri`, if they have one origin.
pub fn relative(base: &str, uri: &str) -> Option<String> {
    let base = UriParts::of(base);
    let target = UriParts::of(uri);
    if target.origin != base.origin {
        return None;
    }
    let is_bare_origin = base.path.is_empty() && !base.origin.is_empty();
    let mut shared_folder = if is_bare_origin { "/" } else { folder(base.path) };
    let mut path = String::new();
    while !target.path.starts_with(shared_folder) {
        let without_slash = &shared_folder[..shared_folder.len() - 1];
        shared_folder = folder(without_slash);
        path.push_str("../");
    }
    path.push_str(&target.path[shared_folder.len()..]);
    if is_relative(&path) { Some(path) } else { None }
}

/// Undoes percent-encoding. A `%` that starts no escape stays.
pub fn decode(text: &str) -> String {
    let mut parts = text.split('%');
    let mut bytes = parts.next().unwrap_or_default().as_bytes().to_vec();
    for part in parts {
        let (byte, rest) = split_hex_byte(part).unwrap_or((b'%', part));
        bytes.push(byte);
        bytes.extend(rest.as_bytes());
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// The byte that two hexadecimal digits at the start of `text` stand for, and the rest.
fn split_hex_byte(text: &str) -> Option<(u8, &str)> {
    let (digits, rest) = text.split_at_checked(2)?;
    if !digits.bytes().all(|digit| digit.is_ascii_hexdigit()) {
        return None;
    }
    Some((u8::from_str_radix(digits, 16).ok()?, rest))
}

#[cfg(test)]
mod tests {
    use super::{join, relative};

    #[test]
    fn references_resolve() {
        for (base, reference, expected) in [
            ("http://a/b/c/d?q", "../g", "http://a/b/g"),
            ("http://a/b/c/d", "../../../g", "http://a/g"),
            ("http://a/b/c/d", "/./g", "http://a/g"),
            ("http://a/b/c/d", "//g/h", "http://g/h"),
            ("http://a", "g/", "http://a/g/"),
            ("urn:x:y", "", "urn:x:y"),
            ("", "urn:x:y", "urn:x:y"),
            ("types/a.json", "./b.json", "types/b.json"),
            ("../a.json", "../b.json", "../../b.json"),
        ] {
            assert_eq!(join(base, reference), expected);
        }
    }

    #[test]
    fn paths_lead_back() {
        assert_eq!(relative("http://a/b/c.json", "http://a/d/e").as_deref(), Some("../d/e"));
        assert_eq!(relative("", "../x.json").as_deref(), Some("../x.json"));
        assert_eq!(relative("http://a/b.json", "http://other/b.json"), None);
        assert_eq!(relative("", "/etc/x.json"), None);
    }
}
