use super::{allowance, sample};
use crate::frontend::regular::Numbers;
use fastrand::Rng;
use serde_json::Value;
use sgc_spec::json::Decimal;
use std::ops::Bound::{Excluded, Included, Unbounded};

fn decimal(text: &str) -> Decimal {
    Decimal::parse(text).unwrap()
}

fn random_number(rng: &mut Rng) -> String {
    let whole = [0, rng.u32(..10), rng.u32(..130), rng.u32(..20_000)][rng.usize(..4)];
    let fraction = rng.choice(["", "", "", ".0", ".5", ".50", ".25", ".05", ".999"]).unwrap();
    format!("{}{whole}{fraction}", if whole > 0 && rng.bool() { "-" } else { "" })
}

#[test]
fn random_ranges_agree_with_the_validator() {
    let mut rng = Rng::with_seed(5);
    for _ in 0..400 {
        let mut keywords = Vec::new();
        let mut texts: Vec<_> = (0..200).map(|_| random_number(&mut rng)).collect();
        let [lower, upper] = [["minimum", "exclusiveMinimum"], ["maximum", "exclusiveMaximum"]]
            .map(|names| {
                let (text, kind) = (random_number(&mut rng), rng.usize(..3));
                keywords.extend(names.get(kind).map(|name| format!("\"{name}\": {text}")));
                texts.push(text.clone());
                [Included(decimal(&text)), Excluded(decimal(&text)), Unbounded][kind].clone()
            });
        let mut divisor = |keyword: &str| {
            let text = ["1", "6", "20", "300", "0.25", "0.01", "2.5"].get(rng.usize(..20));
            keywords.extend(text.map(|text| keyword.replace('#', text)));
            Vec::from_iter(text.map(|text| decimal(text)))
        };
        let multiple_of = divisor(r#""multipleOf": #"#);
        let not_multiple_of = divisor(r#""not": {"multipleOf": #}"#);
        let numbers = Numbers { lower, upper, multiple_of, not_multiple_of, fraction: rng.bool() };
        let schema: Value = serde_json::from_str(&format!("{{{}}}", keywords.join(","))).unwrap();
        let (dfa, validator) =
            (numbers.dfa(allowance()).unwrap(), jsonschema::validator_for(&schema).unwrap());
        texts.extend((0..100).filter(|_| !dfa.is_empty()).map(|_| sample(&dfa, &mut rng)));
        for text in texts {
            let valid = validator.is_valid(&serde_json::from_str(&text).unwrap());
            let expected = valid && (numbers.fraction || !text.contains('.'));
            assert_eq!(dfa.matches(&text), expected, "{text} under {schema}");
            let divides = |divisor| decimal(&text).is_multiple_of(divisor);
            assert!(!valid || numbers.multiple_of.iter().all(divides), "{text} under {schema}");
            assert!(
                !valid || !numbers.not_multiple_of.iter().any(divides),
                "{text} under {schema}"
            );
        }
    }
}

#[test]
fn bounds_hold_at_the_edges_of_f64_and_i64() {
    let (open, closed) = (|text| Excluded(decimal(text)), |text| Included(decimal(text)));
    let huge = format!("1{}", "0".repeat(300));
    for (lower, upper, accepted, refused) in [
        (
            open("0"),
            open("2"),
            "0.0000001 1.9999999999999998",
            "0 0.0 -0.0 1.99999999999999999 2.00 01 1. .5 1e0",
        ),
        (
            closed("-9223372036854775808"),
            closed("9223372036854775807"),
            "9223372036854775807 -9223372036854775808 -0",
            "9223372036854775808 9223372036854775807.0 -",
        ),
        (Unbounded, closed("1e999"), "-12345678901234567890", &*huge),
        (closed("1e300"), Unbounded, &huge, "1"),
        (
            closed("1e-30"),
            closed("1e25"),
            "0.000000000000000000000000000001 10000000000000000000000000",
            "0",
        ),
    ] {
        let dfa = Numbers { lower, upper, fraction: true, ..Numbers::default() }
            .dfa(allowance())
            .unwrap();
        accepted.split(' ').for_each(|text| assert!(dfa.matches(text), "{text}"));
        refused.split(' ').for_each(|text| assert!(!dfa.matches(text), "{text}"));
    }
    assert!(
        Numbers { lower: closed("1e999"), ..Numbers::default() }
            .dfa(allowance())
            .unwrap()
            .is_empty()
    );
}
