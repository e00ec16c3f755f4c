//! The keywords that list what a value may be: `type`, `nullable`, `const` and `enum`.

use crate::frontend::schema::algebra::{Algebra, Term, TermKind, Type};
use crate::frontend::schema::read::active::ActiveKeywords;
use crate::frontend::schema::read::{Schema, Subschema};
use sgc_spec::json::{Value, ValueKind};

/// The term of `type`, whose value is one name or a list of them.
pub(super) fn read_type(
    algebra: &mut Algebra<'_>,
    value: Value<'_>,
    siblings: &ActiveKeywords<'_>,
) -> Term {
    let mut mask = if siblings.is_true("nullable") { Type::Null.bit() } else { 0 };
    let mut lists_integer = false;
    for name in value.children().chain([value]).filter_map(Value::as_str) {
        if name == "integer" {
            lists_integer = true;
        } else if let Some(kind) = Type::ALL.into_iter().find(|kind| kind.name() == name) {
            mask |= kind.bit();
        }
    }
    let lists_number = mask & Type::Number.bit() != 0;
    if lists_number || !lists_integer {
        return algebra.atom(TermKind::Types(mask));
    }
    // `integer` is not a type of its own, but a constraint on numbers.
    let is_whole = algebra.atom(TermKind::Integer);
    let types = algebra.atom(TermKind::Types(mask | Type::Number.bit()));
    let numbers_are_whole = algebra.atom(TermKind::For(Type::Number, is_whole));
    algebra.and(&[types, numbers_are_whole])
}

impl<'d> Schema<'d> {
    /// `nullable` only adds to a `type` beside it, but is often written beside a reference, a
    /// list of branches or a list of values.
    pub(super) fn warn_if_nullable_is_ignored(
        &mut self,
        nullable: Subschema<'d>,
        siblings: &ActiveKeywords<'d>,
    ) {
        if !siblings.is_true("nullable") {
            return;
        }
        let is_null = |value: Value<'_>| *value.kind() == ValueKind::Null;
        let lacks_null = siblings.value("enum").is_some_and(|list| !list.children().any(is_null))
            || siblings.value("const").is_some_and(|value| !is_null(value));
        if lacks_null {
            let message =
                "`nullable` does not allow null here, because the values beside it lack it";
            self.warn_ignored(nullable.location, message, "list null in `enum`");
        } else if !siblings.has("type")
            && ["$ref", "allOf", "anyOf", "oneOf"].iter().any(|name| siblings.has(name))
        {
            let message = "`nullable` is ignored, because no `type` stands beside it";
            let help = r#"write {"anyOf": [the schema, {"type": "null"}]}"#;
            self.warn_ignored(nullable.location, message, help);
        }
    }

    /// The term that allows exactly `values`.
    pub(super) fn read_constants(
        &mut self,
        algebra: &mut Algebra<'_>,
        values: impl IntoIterator<Item = Value<'d>>,
    ) -> Term {
        let (scalars, containers): (Vec<_>, Vec<_>) =
            values.into_iter().partition(|value| Type::of(value.kind()).is_scalar());
        let mut options = vec![algebra.among(scalars.iter().map(|value| value.kind().clone()))];
        for &container in &containers {
            options.push(algebra.exactly(container));
        }
        self.note_pointed_numbers([containers, scalars].concat());
        algebra.or(&options)
    }

    /// Notes each number like `1.0`, at any depth of the `pending` values.
    fn note_pointed_numbers(&mut self, mut pending: Vec<Value<'d>>) {
        while let Some(value) = pending.pop() {
            pending.extend(value.children());
            if let Some(number) = value.as_number()
                && value.has_idle_point()
            {
                self.pointed.insert(number.clone());
            }
        }
    }
}
