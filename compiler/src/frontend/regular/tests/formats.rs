use super::sample;
use crate::frontend::regular::StringFormat;
use fastrand::Rng;
use serde_json::json;

/// Each format, and texts that it has to allow.
const EXAMPLES: &[(&str, &[&str])] = &[
    ("date", &["2032-02-29", "2400-02-29", "1999-12-31"]),
    ("time", &["08:09:10Z", "23:59:60z", "08:09:10.123456-05:30"]),
    ("date-time", &["2031-05-17T08:09:10.5+02:00"]),
    ("duration", &["P3DT4H30M", "P2W", "PT36H", "P1Y2M3DT4H5M6S"]),
    ("email", &["ada.lovelace+x@mail.example.com", "o'hara@localhost"]),
    ("idn-email", &["ada@example.com"]),
    (
        "hostname",
        &["a", "1e100.net", "my-balancer-1234567890abcdef.elb.ap-southeast-2.aws.example.com"],
    ),
    ("idn-hostname", &["example.com"]),
    ("ipv4", &["192.0.2.17", "0.0.0.0"]),
    ("ipv6", &["::", "2001:db8::8a2e:370:7334", "::ffff:192.0.2.1", "1:2:3:4:5:6:7::"]),
    (
        "uri",
        &[
            "https://u:p@example.com:80/a%20b?q=1#top",
            "urn:a:b",
            "ldap://[2001:db8::7]/c",
            "file:///a",
        ],
    ),
    ("uri-reference", &["", "../a/b:c", "#x", "//example.com"]),
    ("iri", &["https://例え.jp/한글?q=é"]),
    ("iri-reference", &["é/ü#ß"]),
    ("uri-template", &["/users/{id}/{+path:3}{?a,b.c*}"]),
    ("uuid", &["123e4567-E89B-12d3-a456-426614174000"]),
    ("json-pointer", &["", "/a~1b//0"]),
    ("relative-json-pointer", &["0#", "12/a"]),
    ("regex", &[r"^[a-zA-Z0-9_.-]+@(?:\w{2,10}\.)+(com|org)$", ".*", r"[^/]+\.js"]),
];

#[test]
fn formats_lie_on_either_side_of_the_validator() {
    let mut rng = Rng::with_seed(4);
    for &(name, examples) in EXAMPLES {
        let format = StringFormat::named(name).unwrap();
        // The validator is built without the international formats, of which ours are the ASCII part.
        let schema = json!({"format": name.trim_start_matches("idn-")});
        let validator = jsonschema::options().should_validate_formats(true).build(&schema).unwrap();
        examples.iter().for_each(|text| assert!(format.valid().matches(text), "{name}: {text}"));
        assert!(format.valid().states() < 400, "{name}: {}", format.valid().states());
        for round in 0..3_000 {
            let mut text: Vec<char> = sample(format.valid(), &mut rng).chars().collect();
            if round % 2 == 1 && !text.is_empty() {
                let (at, other) = (rng.usize(..text.len()), text[rng.usize(..text.len())]);
                let replacement = [vec![], vec![other], vec![other; 70], vec![rng.char(' '..='~')]];
                text.splice(at..=at, rng.choice(replacement).unwrap());
            }
            let fits = format.max_length().is_none_or(|max| text.len() as u64 <= max);
            let text = String::from_iter(text);
            if validator.is_valid(&json!(text)) {
                assert!(format.possible().matches(&text), "{name}: {text:?} is valid");
            } else {
                assert!(!(fits && format.valid().matches(&text)), "{name}: {text:?} is invalid");
            }
        }
    }
    assert!(StringFormat::named("int32").is_none());
}

#[test]
fn four_centuries_have_the_days_of_the_calendar() {
    let dates = StringFormat::named("date").unwrap().valid();
    let dates = dates.and(&super::whole("2[0-3].*"), super::allowance()).unwrap();
    assert_eq!(dates.list(1_000_000).unwrap().len(), 146_097);
}
