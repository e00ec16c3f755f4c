//! The string formats of JSON Schema.
//!
//! Each has two patterns. Every text of the first is valid, so it is what gets generated. Every
//! valid text matches the second, so a text outside it is sure to be invalid. They differ where a
//! format is not regular, or where a rare form would cost many states. Each automaton is built once
//! in a process, when it is first asked for.

use super::{Budget, Dfa, Dialect, Regex};
use crate::{Interrupt, Limits};
use std::sync::{LazyLock, OnceLock};

/// A format that the JSON Schema specification defines.
#[derive(Debug)]
pub(crate) struct StringFormat {
    name: &'static str,
    valid: Pattern,
    /// Absent if `valid` is exact.
    possible: Option<Pattern>,
    max_length: Option<u64>,
}

#[derive(Debug)]
struct Pattern(String, OnceLock<Dfa>);

impl StringFormat {
    pub fn named(name: &str) -> Option<&'static Self> {
        FORMATS.iter().find(|format| format.name == name)
    }

    /// Texts that are valid unless they are longer than [`max_length`](Self::max_length).
    pub fn valid(&self) -> &Dfa {
        self.valid.dfa()
    }

    pub fn max_length(&self) -> Option<u64> {
        self.max_length
    }

    /// Texts among which are all the valid ones.
    pub fn possible(&self) -> &Dfa {
        self.possible.as_ref().unwrap_or(&self.valid).dfa()
    }
}

impl Pattern {
    fn dfa(&self) -> &Dfa {
        self.1.get_or_init(|| {
            let interrupt = Interrupt::default();
            let budget = Budget::new(&Limits::default(), &interrupt);
            let regex = Regex::parse(&self.0, Dialect::Ecma, budget);
            regex.and_then(|regex| regex.whole(budget)).expect("the built-in patterns are valid")
        })
    }
}

const HEX: &str = "[0-9A-Fa-f]";
const ESCAPED: &str = "%[0-9A-Fa-f]{2}";
const POINTER: &str = "(/([^~/]|~[01])*)*";
/// Labels with `--` after their second character are Punycode, which an automaton cannot check.
const LABEL: &str = "(?![^.]{2}--)[A-Za-z0-9]([A-Za-z0-9-]{0,61}[A-Za-z0-9])?";
const ATOM: &str = "[A-Za-z0-9!#$%&'*+/=?^_`{|}~-]+";
/// The characters beyond ASCII that RFC 3987 allows, in the planes that are in use.
const IRI_CHARS: &str = r"\u00A0-\uD7FF\uF900-\uFDCF\uFDF0-\uFFEF\u{10000}-\u{1FFFD}\u{20000}-\u{2FFFD}\u{30000}-\u{3FFFD}";

static FORMATS: LazyLock<Vec<StringFormat>> = LazyLock::new(|| {
    let pattern = |text: &str| Pattern(text.to_owned(), OnceLock::new());
    let format = |name, valid: &str, possible: Option<&str>| StringFormat {
        name,
        valid: pattern(valid),
        possible: possible.map(pattern),
        max_length: None,
    };
    let at_most = |length, format| StringFormat { max_length: Some(length), ..format };

    let (date, time, any_time) = (date(), time(false), time(true));
    let hostname = format!(r"{LABEL}(\.{LABEL})*");
    let email = format!(r"(?=[^@]{{1,64}}@){ATOM}(\.{ATOM})*@{hostname}");
    let (address, any_address) = (ipv6(None), r"[^\]]+");
    let (uri, any_uri) = (Uri::new(&address, ""), Uri::new(any_address, ""));
    let (iri, any_iri) = (Uri::new(&address, IRI_CHARS), Uri::new(any_address, r"\x80-\u{10FFFF}"));
    vec![
        format("date", &date, None),
        format("time", &time, Some(&any_time)),
        format("date-time", &format!("{date}[Tt]{time}"), Some(&format!("{date}[Tt]{any_time}"))),
        format("duration", &duration(), None),
        at_most(254, format("email", &email, Some("[^]+@[^]+"))),
        at_most(254, format("idn-email", &email, Some("[^]+@[^]+"))),
        at_most(253, format("hostname", &hostname, Some("[A-Za-z0-9][A-Za-z0-9.-]*"))),
        at_most(253, format("idn-hostname", &hostname, Some(r"[A-Za-z0-9.\x80-\u{10FFFF}-]+"))),
        format("ipv4", &ipv4(), None),
        format("ipv6", &ipv6(Some(&ipv4())), None),
        format("uri", &uri.absolute, Some(&any_uri.absolute)),
        format("uri-reference", &uri.reference, Some(&any_uri.reference)),
        format("iri", &iri.absolute, Some(&any_iri.absolute)),
        format("iri-reference", &iri.reference, Some(&any_iri.reference)),
        format("uri-template", &uri_template(IRI_CHARS), Some(&uri_template(r"\x80-\u{10FFFF}"))),
        format("uuid", &format!("{HEX}{{8}}(-{HEX}{{4}}){{3}}-{HEX}{{12}}"), None),
        format("json-pointer", POINTER, None),
        format("relative-json-pointer", &format!("(0|[1-9][0-9]*)(#|{POINTER})"), None),
        format("regex", &regex(), Some("[^]*")),
    ]
});

fn date() -> String {
    let day = "(0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31";
    let fourth = "0[48]|[2468][048]|[13579][26]";
    format!("([0-9]{{4}}-({day})|([0-9]{{2}}({fourth})|(00|{fourth})00)-02-29)")
}

/// A leap second is valid only at 23:59 UTC, which takes too many states to check for every offset.
fn time(any_leap_second: bool) -> String {
    let (clock, fraction) = ("([01][0-9]|2[0-3]):[0-5][0-9]", r"(\.[0-9]+)?");
    let second = if any_leap_second { "([0-5][0-9]|60)" } else { "[0-5][0-9]" };
    format!("({clock}:{second}{fraction}([Zz]|[+-]{clock})|23:59:60{fraction}([Zz]|[+-]00:00))")
}

/// RFC 3339, appendix A.
fn duration() -> String {
    let time = "T(#H(#M(#S)?)?|#M(#S)?|#S)";
    format!("P((#Y(#M(#D)?)?|#M(#D)?|#D)({time})?|{time}|#W)").replace('#', "[0-9]+")
}

fn ipv4() -> String {
    let byte = "(25[0-5]|2[0-4][0-9]|1[0-9]{2}|[1-9]?[0-9])";
    format!(r"{byte}(\.{byte}){{3}}")
}

/// Eight groups, or fewer and one `::`. `dotted` can stand for the last two.
fn ipv6(dotted: Option<&str>) -> String {
    let group = format!("{HEX}{{1,4}}");
    let mut forms = vec![format!("({group}:){{7}}{group}")];
    forms.extend(dotted.map(|dotted| format!("({group}:){{6}}{dotted}")));
    for before in 0..8_u32 {
        let head = if before == 0 { "::".to_owned() } else { format!("({group}:){{{before}}}:") };
        let tails =
            [(6_u32, Some(group.as_str())), (5, dotted)].into_iter().filter_map(|(room, last)| {
                Some(format!("|({group}:){{0,{}}}{}", room.checked_sub(before)?, last?))
            });
        forms.push(format!("{head}({})", tails.collect::<String>()));
    }
    format!("({})", forms.join("|"))
}

/// RFC 3986.
struct Uri {
    absolute: String,
    reference: String,
}

impl Uri {
    /// `address` is what brackets may hold, and `extra` the further characters allowed.
    fn new(address: &str, extra: &str) -> Self {
        let one = |also: &str| format!("([A-Za-z0-9._~!$&'()*+,;={extra}{also}-]|{ESCAPED})");
        let (name, user, path) = (one(""), one(":"), one(":@/"));
        let authority = format!(r"//({user}*@)?(\[{address}\]|{name}*)(:[0-9]*)?(/{path}*)?");
        let suffix = format!(r"(\?{0}*)?(#{0}*)?", one(":@/?"));
        let absolute = format!("[A-Za-z][A-Za-z0-9+.-]*:({authority}|(?!//){path}*){suffix}");
        let relative = format!("({authority}|(?!//){}*(/{path}*)?){suffix}", one("@"));
        Self { reference: format!("{absolute}|{relative}"), absolute }
    }
}

/// RFC 6570.
fn uri_template(extra: &str) -> String {
    let word = format!("([A-Za-z0-9_]|{ESCAPED})+");
    let variable = format!(r"{word}(\.{word})*(:[1-9][0-9]{{0,3}}|\*)?");
    let literal = format!(r"[!#$&-;=?-\[\]_a-z~{extra}]|{ESCAPED}");
    format!(r"({literal}|\{{[+#./;?&=,!@|]?{variable}(,{variable})*\}})*")
}

/// The common regular expressions: groups two deep, and ranges and counts plainly in order.
fn regex() -> String {
    let escape = r"\\[dDwWsSfnrtv^$\\.*+?()\[\]{}|/]";
    let range = "a-[a-z]|[a-z]-z|A-[A-Z]|[A-Z]-Z|0-[0-9]|1-[1-9]|[0-9]-9";
    let class = format!(r"\[(\^|(?!\^))-?({range}|[^\\\[\]-]|{escape}|\\-)+-?\]");
    let ordered: String = (2..=9).map(|min| format!("|{min},[{min}-9]")).collect();
    let count = format!(r"\{{([0-9]{{1,3}},?|[01],[1-9]|[0-9],[1-9][0-9]{{1,2}}{ordered})\}}");
    let simple = format!(r"[^^$\\.*+?()\[\]{{}}|]|\.|{escape}|{class}");
    let sequence = |atom: &str| format!(r"(({atom})(([*+?]|{count})\??)?|[\^$|]|\\[bB])*");
    (0..2).fold(sequence(&simple), |inner, _| sequence(&format!(r"{simple}|\((\?:)?{inner}\)")))
}
