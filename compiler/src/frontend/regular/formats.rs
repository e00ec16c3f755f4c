//! The string formats of JSON Schema.
//!
//! Each has two patterns. Every text of the first is valid, so it is what gets generated. Every
//! valid text matches the second, so a text outside it is sure to be invalid. They differ where a
//! format is not regular, or where a rare form would cost many states. Each automaton is built once
//! in a process, when it is first asked for.

use super::{Allowance, Dfa, Regex, RegexDialect};
use crate::base::{Interrupt, Limits};
use std::sync::{Arc, LazyLock, OnceLock};

/// A format that the JSON Schema specification defines.
#[derive(Debug)]
pub(crate) struct StringFormat {
    name: &'static str,
    valid: FormatPattern,
    /// It is `None` if `valid` is exact.
    possible: Option<FormatPattern>,
    /// It is `None` if it is the same as `valid`.
    portable: Option<FormatPattern>,
    max_length: Option<u64>,
}

impl StringFormat {
    pub fn named(name: &str) -> Option<&'static Self> {
        FORMATS.iter().find(|format| format.name == name)
    }

    /// A name for `dfa`, if it is the [valid](Self::valid) or the [portable](Self::portable) automaton
    /// that some format has given out.
    pub fn name_of(dfa: &Dfa) -> Option<String> {
        let is_it = |pattern: &FormatPattern| {
            pattern.dfa.get().is_some_and(|known| Arc::ptr_eq(&known.states, &dfa.states))
        };
        FORMATS.iter().find_map(|format| match &format.portable {
            Some(portable) if is_it(portable) => Some(format!("portable-{}", format.name)),
            _ => is_it(&format.valid).then(|| format.name.into()),
        })
    }

    /// Texts that are valid unless they are longer than [`max_length`](Self::max_length).
    pub fn valid(&self) -> &Dfa {
        self.valid.dfa()
    }

    /// The [valid](Self::valid) texts that common libraries take too. Python's dates, for one, have
    /// neither the year 0 nor a leap second.
    pub fn portable(&self) -> &Dfa {
        self.portable.as_ref().unwrap_or(&self.valid).dfa()
    }

    /// The most characters that a valid text has. It is kept out of the automaton, where it would
    /// multiply the states.
    pub fn max_length(&self) -> Option<u64> {
        self.max_length
    }

    /// Texts among which are all the valid ones.
    pub fn possible(&self) -> &Dfa {
        self.possible.as_ref().unwrap_or(&self.valid).dfa()
    }

    /// A format whose valid texts are exactly those of `pattern`.
    fn exact(name: &'static str, pattern: &str) -> Self {
        let valid = FormatPattern::new(pattern);
        Self { name, valid, possible: None, portable: None, max_length: None }
    }

    /// A format whose valid texts include those of `valid`, and are among those of `possible`.
    fn between(name: &'static str, valid: &str, possible: &str) -> Self {
        Self { possible: Some(FormatPattern::new(possible)), ..Self::exact(name, valid) }
    }

    /// The same format, whose texts that begin with a match of `pattern` are not portable.
    fn portable_unless(self, pattern: &str) -> Self {
        let portable = FormatPattern::new(&format!("(?!{pattern})({})", self.valid.text));
        Self { portable: Some(portable), ..self }
    }

    fn at_most(self, max_length: u64) -> Self {
        Self { max_length: Some(max_length), ..self }
    }
}

/// A built-in pattern, and its automaton once that has been asked for.
#[derive(Debug)]
struct FormatPattern {
    text: String,
    dfa: OnceLock<Dfa>,
}

impl FormatPattern {
    fn new(text: &str) -> Self {
        Self { text: text.to_owned(), dfa: OnceLock::new() }
    }

    fn dfa(&self) -> &Dfa {
        self.dfa.get_or_init(|| {
            // The result outlives the compile that asks first, so that compile's limits do not apply.
            let interrupt = Interrupt::default();
            let limits = Limits::default();
            let allowance = Allowance::new(&limits, &interrupt);
            let regex = Regex::parse(&self.text, RegexDialect::Ecma, allowance);
            regex.and_then(|regex| regex.whole(allowance)).expect("the built-in patterns are valid")
        })
    }
}

/// The longest address that SMTP can carry (RFC 5321).
const MAX_EMAIL_LENGTH: u64 = 254;
/// The longest name that fits the 255 bytes of the DNS's wire format.
const MAX_HOSTNAME_LENGTH: u64 = 253;

const HEX: &str = "[0-9A-Fa-f]";
const PERCENT_ESCAPE: &str = "%[0-9A-Fa-f]{2}";
const JSON_POINTER: &str = "(/([^~/]|~[01])*)*";
/// One label of a host name. Labels with `--` after their second character are Punycode, which an
/// automaton cannot check, so they are left out.
const HOST_LABEL: &str = "(?![^.]{2}--)[A-Za-z0-9]([A-Za-z0-9-]{0,61}[A-Za-z0-9])?";
/// The part of an email address's local part that lies between two dots.
const EMAIL_ATOM: &str = "[A-Za-z0-9!#$%&'*+/=?^_`{|}~-]+";
/// The characters beyond ASCII that RFC 3987 allows, in the planes that are in use.
const IRI_CHARS: &str = r"\u00A0-\uD7FF\uF900-\uFDCF\uFDF0-\uFFEF\u{10000}-\u{1FFFD}\u{20000}-\u{2FFFD}\u{30000}-\u{3FFFD}";
/// Every character beyond ASCII, as the inside of a class.
const NON_ASCII_CHARS: &str = r"\x80-\u{10FFFF}";

static FORMATS: LazyLock<Vec<StringFormat>> = LazyLock::new(|| {
    let mut formats = time_formats();
    formats.extend(address_formats());
    formats.extend(uri_formats());
    formats.extend([
        StringFormat::exact("uuid", &format!("{HEX}{{8}}(-{HEX}{{4}}){{3}}-{HEX}{{12}}")),
        StringFormat::exact("json-pointer", JSON_POINTER),
        StringFormat::exact("relative-json-pointer", &format!("(0|[1-9][0-9]*)(#|{JSON_POINTER})")),
        StringFormat::between("regex", &common_regex(), "[^]*"),
    ]);
    formats
});

fn time_formats() -> Vec<StringFormat> {
    // A leap second is valid only at 23:59 UTC, which takes too many states to check for every
    // offset. So it is generated only with a zero offset, and is possible with any.
    let valid_time = time("[0-5][0-9]");
    let possible_time = time("([0-5][0-9]|60)");
    let date = date();
    let on_a_date = |time: &str| format!("{date}[Tt]{time}");
    vec![
        StringFormat::exact("date", &date).portable_unless("0000"),
        StringFormat::between("time", &valid_time, &possible_time).portable_unless("23:59:60"),
        StringFormat::between("date-time", &on_a_date(&valid_time), &on_a_date(&possible_time))
            .portable_unless("0000|.{11}23:59:60"),
        StringFormat::exact("duration", &duration()),
    ]
}

fn address_formats() -> Vec<StringFormat> {
    let hostname = format!(r"{HOST_LABEL}(\.{HOST_LABEL})*");
    let email = format!(r"(?=[^@]{{1,64}}@){EMAIL_ATOM}(\.{EMAIL_ATOM})*@{hostname}");
    let possible_email = "[^]+@[^]+";
    let possible_hostname = "[A-Za-z0-9][A-Za-z0-9.-]*";
    let possible_idn = format!("[A-Za-z0-9.{NON_ASCII_CHARS}-]+");
    vec![
        StringFormat::between("email", &email, possible_email).at_most(MAX_EMAIL_LENGTH),
        StringFormat::between("idn-email", &email, possible_email).at_most(MAX_EMAIL_LENGTH),
        StringFormat::between("hostname", &hostname, possible_hostname)
            .at_most(MAX_HOSTNAME_LENGTH),
        StringFormat::between("idn-hostname", &hostname, &possible_idn)
            .at_most(MAX_HOSTNAME_LENGTH),
        StringFormat::exact("ipv4", &ipv4()),
        StringFormat::exact("ipv6", &ipv6(Some(&ipv4()))),
    ]
}

fn uri_formats() -> Vec<StringFormat> {
    let address = ipv6(None);
    let possible_address = r"[^\]]+";
    let uri = UriPatterns::new(&address, "");
    let possible_uri = UriPatterns::new(possible_address, "");
    let iri = UriPatterns::new(&address, IRI_CHARS);
    let possible_iri = UriPatterns::new(possible_address, NON_ASCII_CHARS);
    let template = uri_template(IRI_CHARS);
    vec![
        StringFormat::between("uri", &uri.absolute, &possible_uri.absolute),
        StringFormat::between("uri-reference", &uri.reference, &possible_uri.reference),
        StringFormat::between("iri", &iri.absolute, &possible_iri.absolute),
        StringFormat::between("iri-reference", &iri.reference, &possible_iri.reference),
        StringFormat::between("uri-template", &template, &uri_template(NON_ASCII_CHARS)),
    ]
}

/// A day of the Gregorian calendar, with the 29th of February only in leap years.
fn date() -> String {
    let day = "(0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31";
    let multiple_of_4 = "0[48]|[2468][048]|[13579][26]";
    let leap_year = format!("[0-9]{{2}}({multiple_of_4})|(00|{multiple_of_4})00");
    format!("([0-9]{{4}}-({day})|({leap_year})-02-29)")
}

/// A time of day whose seconds match `second`, or the leap second in UTC.
fn time(second: &str) -> String {
    let clock = "([01][0-9]|2[0-3]):[0-5][0-9]";
    let fraction = r"(\.[0-9]+)?";
    format!("({clock}:{second}{fraction}([Zz]|[+-]{clock})|23:59:60{fraction}([Zz]|[+-]00:00))")
}

/// A duration as in RFC 3339, appendix A. Each `#` stands for a number.
fn duration() -> String {
    let time = "T(#H(#M(#S)?)?|#M(#S)?|#S)";
    format!("P((#Y(#M(#D)?)?|#M(#D)?|#D)({time})?|{time}|#W)").replace('#', "[0-9]+")
}

fn ipv4() -> String {
    let byte = "(25[0-5]|2[0-4][0-9]|1[0-9]{2}|[1-9]?[0-9])";
    format!(r"{byte}(\.{byte}){{3}}")
}

/// Eight groups, or fewer and one `::`. If `dotted` is given, it can stand for the last two groups.
fn ipv6(dotted: Option<&str>) -> String {
    let group = format!("{HEX}{{1,4}}");
    let mut forms = vec![format!("({group}:){{7}}{group}")];
    if let Some(dotted) = dotted {
        forms.push(format!("({group}:){{6}}{dotted}"));
    }
    // `::` stands for at least one group, so at most seven are written around it.
    for before in 0..=7 {
        let head = if before == 0 { "::".to_owned() } else { format!("({group}:){{{before}}}:") };
        let mut tails = String::new();
        if before <= 6 {
            tails += &format!("|({group}:){{0,{}}}{group}", 6 - before);
        }
        if let Some(dotted) = dotted
            && before <= 5
        {
            tails += &format!("|({group}:){{0,{}}}{dotted}", 5 - before);
        }
        forms.push(format!("{head}({tails})"));
    }
    format!("({})", forms.join("|"))
}

/// The two main patterns of RFC 3986.
struct UriPatterns {
    /// A URI with a scheme.
    absolute: String,
    /// That, or a relative reference.
    reference: String,
}

impl UriPatterns {
    /// `address` is what a host's brackets may hold, and `extra` the further characters allowed.
    fn new(address: &str, extra: &str) -> Self {
        let char_or = |also| format!("([A-Za-z0-9._~!$&'()*+,;={extra}{also}-]|{PERCENT_ESCAPE})");
        let host = char_or("");
        let user = char_or(":");
        let path = char_or(":@/");
        let query = char_or(":@/?");
        // A colon in the first segment of a relative path would end a scheme.
        let first_segment = char_or("@");
        let authority = format!(r"//({user}*@)?(\[{address}\]|{host}*)(:[0-9]*)?(/{path}*)?");
        let suffix = format!(r"(\?{query}*)?(#{query}*)?");
        let absolute = format!("[A-Za-z][A-Za-z0-9+.-]*:({authority}|(?!//){path}*){suffix}");
        let relative = format!("({authority}|(?!//){first_segment}*(/{path}*)?){suffix}");
        Self { reference: format!("{absolute}|{relative}"), absolute }
    }
}

/// A template as in RFC 6570, whose literals may also hold the characters of `extra`.
fn uri_template(extra: &str) -> String {
    let word = format!("([A-Za-z0-9_]|{PERCENT_ESCAPE})+");
    let variable = format!(r"{word}(\.{word})*(:[1-9][0-9]{{0,3}}|\*)?");
    let literal = format!(r"[!#$&-;=?-\[\]_a-z~{extra}]|{PERCENT_ESCAPE}");
    format!(r"({literal}|\{{[+#./;?&=,!@|]?{variable}(,{variable})*\}})*")
}

/// The common regular expressions: groups two deep, and ranges and counts plainly in order.
fn common_regex() -> String {
    let escape = r"\\[dDwWsSfnrtv^$\\.*+?()\[\]{}|/]";
    let range = "a-[a-z]|[a-z]-z|A-[A-Z]|[A-Z]-Z|0-[0-9]|1-[1-9]|[0-9]-9";
    let class = format!(r"\[(\^|(?!\^))-?({range}|[^\\\[\]-]|{escape}|\\-)+-?\]");
    let ordered: String = (2..=9).map(|min| format!("|{min},[{min}-9]")).collect();
    let count = format!(r"\{{([0-9]{{1,3}},?|[01],[1-9]|[0-9],[1-9][0-9]{{1,2}}{ordered})\}}");
    let simple = format!(r"[^^$\\.*+?()\[\]{{}}|]|\.|{escape}|{class}");
    let sequence = |atom: &str| format!(r"(({atom})(([*+?]|{count})\??)?|[\^$|]|\\[bB])*");
    let with_groups = |inner: String| sequence(&format!(r"{simple}|\((\?:)?{inner}\)"));
    with_groups(with_groups(sequence(&simple)))
}
