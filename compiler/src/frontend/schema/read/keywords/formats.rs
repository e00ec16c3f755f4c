//! The keyword `format`: JSON Schema's formats of strings, and under an option OpenAPI's too.

use crate::base::Code;
use crate::frontend::regular::StringFormat;
use crate::frontend::schema::algebra::{Algebra, Result, Term, TermKind, Type};
use crate::frontend::schema::read::active::ActiveKeywords;
use crate::frontend::schema::read::{Schema, Subschema};
use sgc_spec::json::{Decimal, Value};

/// Base64 with padding. The bits that the padding leaves over are zero, as strict decoders demand.
const BASE64: &str =
    "^([A-Za-z0-9+/]{4})*([A-Za-z0-9+/][AQgw]==|[A-Za-z0-9+/]{2}[AEIMQUYcgkosw048]=)?$";
/// The greatest `f32`, rounded down.
const MAX_FLOAT: &str = "3.4028234e38";

/// What a format of OpenAPI's registry demands.
enum OpenApiFormat {
    Integer {
        min: i128,
        max: i128,
    },
    Float,
    Base64,
    /// Whatever sgc writes has it. Every number is a finite `f64`, for one.
    Any,
}

impl OpenApiFormat {
    fn named(name: &str) -> Option<Self> {
        let signed =
            |bits: u32| Self::Integer { min: -(1 << (bits - 1)), max: (1 << (bits - 1)) - 1 };
        let unsigned = |bits: u32| Self::Integer { min: 0, max: (1 << bits) - 1 };
        Some(match name {
            "int8" => signed(8),
            "int16" => signed(16),
            "int32" => signed(32),
            "int64" => signed(64),
            "uint8" => unsigned(8),
            "uint16" => unsigned(16),
            "uint32" => unsigned(32),
            "uint64" => unsigned(64),
            "float" => Self::Float,
            "byte" => Self::Base64,
            "double" | "password" | "binary" => Self::Any,
            _ => return None,
        })
    }

    fn is_about_numbers(&self) -> bool {
        matches!(self, Self::Integer { .. } | Self::Float)
    }
}

impl<'d> Schema<'d> {
    pub(super) fn read_format(
        &mut self,
        algebra: &mut Algebra<'_>,
        format: Subschema<'d>,
        siblings: &ActiveKeywords<'d>,
    ) -> Result<Term> {
        let name = format.value().as_str().unwrap_or_default();
        if StringFormat::named(name).is_some() {
            let atom = algebra.atom(TermKind::Format(name.into()));
            self.note_origin(atom, Type::String, format);
            return Ok(algebra.atom(TermKind::For(Type::String, atom)));
        }
        // Some APIs write large integers as strings, which a range does not reach.
        let is_string = siblings.value("type").and_then(Value::as_str) == Some("string");
        let known = OpenApiFormat::named(name).filter(|it| !(is_string && it.is_about_numbers()));
        match known {
            Some(known) if self.is_openapi => self.read_openapi_format(algebra, &known, format),
            _ => {
                self.warn_of_format(format, siblings, known.is_some());
                Ok(Term::TRUE)
            }
        }
    }

    fn read_openapi_format(
        &mut self,
        algebra: &mut Algebra<'_>,
        known: &OpenApiFormat,
        format: Subschema<'d>,
    ) -> Result<Term> {
        let (min, max, mut parts) = match known {
            OpenApiFormat::Any => return Ok(Term::TRUE),
            OpenApiFormat::Base64 => {
                let formula = self.read_pattern(algebra, BASE64, format)?;
                return Ok(algebra.atom(TermKind::For(Type::String, formula)));
            }
            OpenApiFormat::Float => (format!("-{MAX_FLOAT}"), MAX_FLOAT.to_owned(), Vec::new()),
            OpenApiFormat::Integer { min, max } => {
                (min.to_string(), max.to_string(), vec![algebra.atom(TermKind::Integer)])
            }
        };
        let [min, max] = [min, max].map(|text| Decimal::parse(&text).expect("this is a number"));
        parts.push(algebra.atom(TermKind::Above { limit: min, or_equal: true }));
        parts.push(!algebra.atom(TermKind::Above { limit: max, or_equal: false }));
        for &part in &parts {
            self.note_origin(part, Type::Number, format);
        }
        let formula = algebra.and(&parts);
        Ok(algebra.atom(TermKind::For(Type::Number, formula)))
    }

    fn warn_of_format(
        &mut self,
        format: Subschema<'d>,
        siblings: &ActiveKeywords<'d>,
        is_openapi: bool,
    ) {
        let name = format.value().as_str().unwrap_or_default();
        let mut message =
            format!("the format `{name}` is not enforced: JSON Schema does not define it");
        // What `allOf` or a reference brings in may have one too.
        let has_pattern = ["pattern", "allOf", "$ref"].iter().any(|name| siblings.has(name));
        let written_type = siblings.value("type").and_then(Value::as_str);
        let help = if is_openapi {
            "`--openapi` enforces it"
        } else if has_pattern {
            // A warning is given once for each message, and this one calls for no action.
            message += ", though the keywords beside it are";
            "if those say it all, `--allow unknown-format` hides this"
        } else if matches!(written_type, Some("integer" | "number")) {
            "`minimum`, `maximum` and `multipleOf` would be enforced"
        } else {
            "a `pattern` would be enforced"
        };
        self.warn(format.location, Code::UnknownFormat, &message, help);
    }
}
