//! The little of RFC 3986 that references need.
//!
//! Unlike a URI library, this takes any characters, and a base may be a relative file path.

/// Splits a URI into its scheme with authority, and its path.
fn split_origin(uri: &str) -> (&str, &str) {
    let scheme = uri.find([':', '/', '?']).filter(|&at| uri[at..].starts_with(':'));
    let start = scheme.map_or(0, |at| at + 1);
    let authority = uri[start..].strip_prefix("//");
    let length = authority.map_or(0, |rest| 2 + rest.find('/').unwrap_or(rest.len()));
    uri.split_at(start + length)
}

/// The folder of a path, with its last slash.
fn folder(path: &str) -> &str {
    let path = path.split('?').next().unwrap_or(path);
    &path[..path.rfind('/').map_or(0, |at| at + 1)]
}

/// Whether `reference` is a path from its base's folder.
pub fn is_relative(reference: &str) -> bool {
    split_origin(reference).0.is_empty() && !reference.starts_with('/')
}

/// Resolves `reference`, which has no fragment, against `base`.
pub fn join(base: &str, reference: &str) -> String {
    let ((base_origin, base_path), (origin, path)) = (split_origin(base), split_origin(reference));
    let (origin, path) = match origin {
        "" if path.is_empty() => return base.to_owned(),
        "" if path.starts_with('/') => (base_origin.to_owned(), path.to_owned()),
        "" if base_path.is_empty() && base_origin.contains("//") => {
            (base_origin.to_owned(), format!("/{path}"))
        }
        "" => (base_origin.to_owned(), format!("{}{path}", folder(base_path))),
        _ if origin.starts_with("//") => {
            (format!("{}{origin}", base_origin.split("//").next().unwrap_or("")), path.to_owned())
        }
        _ => (origin.to_owned(), path.to_owned()),
    };
    let mut steps: Vec<&str> = Vec::new();
    for step in path.split('/') {
        match (step, &steps[..]) {
            (".", _) | ("..", [""]) => {}
            ("..", [.., last]) if *last != ".." => drop(steps.pop()),
            _ => steps.push(step),
        }
    }
    origin + &steps.join("/")
}

/// The path that leads from the folder of `base` to `uri`, if they have one origin.
pub fn relative(base: &str, uri: &str) -> Option<String> {
    let ((base_origin, base_path), (origin, path)) = (split_origin(base), split_origin(uri));
    let mut shared =
        folder(if base_path.is_empty() && !origin.is_empty() { "/" } else { base_path });
    let mut up = String::new();
    while !path.starts_with(shared) {
        shared = folder(&shared[..shared.len() - 1]);
        up.push_str("../");
    }
    let path = up + &path[shared.len()..];
    (origin == base_origin && is_relative(&path)).then_some(path)
}

/// Undoes percent-encoding. A `%` that starts no escape stays.
pub fn decode(text: &str) -> String {
    let mut parts = text.split('%');
    let mut bytes = parts.next().unwrap_or_default().as_bytes().to_vec();
    for part in parts {
        let digits = part.get(..2).filter(|digits| digits.bytes().all(|b| b.is_ascii_hexdigit()));
        let byte = digits.and_then(|digits| u8::from_str_radix(digits, 16).ok());
        bytes.push(byte.unwrap_or(b'%'));
        bytes.extend(&part.as_bytes()[if byte.is_some() { 2 } else { 0 }..]);
    }
    String::from_utf8_lossy(&bytes).into_owned()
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
