//! What each provider accepts. To follow a change in a guide, edit its table and its date.

use super::Class::{self, Rejected, Undocumented, Unenforced};
use super::outline::Outline;
use super::{Lint, checks, requests};
use crate::frontend::request::Request;
use crate::json::Value;

type SchemaCheck = for<'d> fn(&mut Lint, &Outline<'d>, Value<'d>);
type RequestCheck = fn(&mut Lint, &Request<'_>, &[Outline<'_>]);

/// Lists of names are separated by spaces.
pub(super) struct Rules {
    pub name: &'static str,
    pub title: &'static str,
    pub date: &'static str,
    pub supported: &'static str,
    pub rejected: &'static str,
    /// The class of any other keyword that constrains a value.
    pub other_constraints: Class,
    /// The class of any other keyword that does not, if the guide leaves that open.
    pub other_annotations: Option<Class>,
    /// The formats, if the guide lists them.
    pub formats: Option<&'static str>,
    /// Run on each schema and subschema.
    pub schema_checks: &'static [SchemaCheck],
    pub request_checks: &'static [RequestCheck],
}

pub(super) const OPENAI: Rules = Rules {
    name: "openai",
    title: "OpenAI",
    date: "2026-12-25",
    supported: "const definitions pattern minimum maximum exclusiveMinimum exclusiveMaximum \
        multipleOf minItems maxItems",
    rejected: "allOf not if then else dependentRequired dependentSchemas dependencies",
    other_constraints: Undocumented,
    other_annotations: Some(Undocumented),
    formats: Some("date-time time date duration email hostname ipv4 ipv6 uuid"),
    schema_checks: &[
        checks::keywords,
        checks::reference,
        checks::lone_reference,
        checks::closed,
        checks::all_required,
    ],
    request_checks: &[
        requests::object_roots,
        requests::strict_format,
        requests::strict_tools,
        requests::openai,
    ],
};

pub(super) const OPENAI_LEVELS: usize = 10;
pub(super) const OPENAI_PROPERTIES: usize = 5_000;
pub(super) const OPENAI_ENUM_VALUES: usize = 1_000;
pub(super) const OPENAI_CHARACTERS: usize = 120_000;
/// An enum with more values than the first may have at most the second of characters.
pub(super) const OPENAI_LONG_ENUM: (usize, usize) = (250, 15_000);

pub(super) const ANTHROPIC: Rules = Rules {
    name: "anthropic",
    title: "Anthropic",
    date: "2026-12-25",
    supported: "const definitions allOf default pattern minItems",
    rejected: "oneOf not minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength \
        maxLength maxItems uniqueItems minContains maxContains",
    other_constraints: Undocumented,
    other_annotations: Some(Undocumented),
    formats: Some("date-time time date duration email hostname ipv4 ipv6 uuid uri"),
    schema_checks: &[checks::keywords, checks::reference, checks::closed, checks::anthropic],
    request_checks: &[requests::strict_tools, requests::anthropic],
};

pub(super) const ANTHROPIC_TOOLS: usize = 20;
pub(super) const ANTHROPIC_OPTIONAL: usize = 24;
pub(super) const ANTHROPIC_UNIONS: usize = 16;

pub(super) const GEMINI: Rules = Rules {
    name: "gemini",
    title: "Gemini",
    date: "2026-12-25",
    supported: "$anchor prefixItems minItems maxItems minimum maximum propertyOrdering",
    rejected: "",
    other_constraints: Unenforced,
    other_annotations: None,
    formats: None,
    schema_checks: &[checks::keywords, checks::reference, checks::lone_reference, checks::gemini],
    request_checks: &[],
};

/// What every provider takes.
const COMMON: &str = "type properties required additionalProperties items enum anyOf format $ref \
    $defs $schema $id $comment title description";

/// The other keywords of JSON Schema that constrain a value, each with what to do instead.
const CONSTRAINTS: &[(&str, &str)] = &[
    ("oneOf", "write `anyOf`, with branches that cannot overlap"),
    ("allOf", "merge the branches into one schema"),
    ("const", "write an `enum` of one value"),
    ("not", "say what is allowed instead"),
    (
        "if then else dependentRequired dependentSchemas dependencies",
        "write each case as a branch of `anyOf`",
    ),
    (
        "patternProperties propertyNames unevaluatedProperties minProperties maxProperties",
        "declare each key, or use a list of objects with a key and a value",
    ),
    (
        "prefixItems additionalItems unevaluatedItems",
        "use an object with a property for each position",
    ),
    ("$dynamicRef $recursiveRef", "write `$ref`"),
    (
        "pattern minLength maxLength minimum maximum exclusiveMinimum exclusiveMaximum multipleOf \
        minItems maxItems uniqueItems contains minContains maxContains",
        CHECK_YOURSELF,
    ),
];

pub(super) const CHECK_YOURSELF: &str = "say it in `description` instead, and validate the output";

pub(super) fn lists(names: &str, name: &str) -> bool {
    names.split_whitespace().any(|listed| listed == name)
}

/// Whether `keyword` has a say in which values are valid.
pub(super) fn constrains(keyword: &str) -> bool {
    let is_common = lists(
        "type properties required additionalProperties items enum anyOf format $ref",
        keyword,
    );
    is_common || CONSTRAINTS.iter().any(|(names, _)| lists(names, keyword))
}

impl Rules {
    /// The class of a keyword that is not supported, and what to do instead.
    pub fn judge(&self, keyword: &str) -> Option<(Class, &'static str)> {
        if lists(COMMON, keyword) || lists(self.supported, keyword) {
            return None;
        }
        match CONSTRAINTS.iter().find(|(names, _)| lists(names, keyword)) {
            Some((_, help)) if lists(self.rejected, keyword) => Some((Rejected, *help)),
            Some((_, help)) => Some((self.other_constraints, *help)),
            None if keyword == "nullable" => {
                self.other_annotations.zip(Some("add \"null\" to `type`"))
            }
            None => self.other_annotations.zip(Some("remove it: it does not constrain the output")),
        }
    }
}
