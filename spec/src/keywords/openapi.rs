//! What OpenAPI adds to JSON Schema: where a document keeps its schemas, and `discriminator`.

use crate::json::Value;

/// The keys of the maps whose members are schemas with names.
const DEFINITION_MAPS: [&str; 3] = ["schemas", "$defs", "definitions"];

/// The map of an OpenAPI or Swagger document's named schemas, if `root` is one that has any.
pub fn components(root: Value<'_>) -> Option<Value<'_>> {
    let map = match (root.get("openapi"), root.get("swagger")) {
        (Some(_), _) => root.find("/components/schemas"),
        (_, Some(_)) => root.get("definitions"),
        _ => None,
    };
    map.filter(|map| map.members().next().is_some())
}

/// Whether the members of `value` are schemas with names.
pub fn is_definition_map(value: Value<'_>) -> bool {
    let is_property = value.parent().and_then(Value::key) == Some("properties");
    value.is_object()
        && !is_property
        && value.key().is_some_and(|key| DEFINITION_MAPS.contains(&key))
}

/// Whether `schema` is a member of such a map.
pub fn is_definition(schema: Value<'_>) -> bool {
    schema.parent().is_some_and(is_definition_map)
}

/// A property whose value, the *tag*, says which of several schemas an object has.
#[derive(Clone, Copy)]
pub struct Discriminator<'d> {
    /// The property's name.
    pub property: &'d str,
    /// The schema that has the keyword.
    pub owner: Value<'d>,
}

impl<'d> Discriminator<'d> {
    /// The discriminator of `schema`. Swagger 2 writes only the name.
    pub fn of(schema: Value<'d>) -> Option<Self> {
        let keyword = schema.get("discriminator")?;
        let property = keyword.get("propertyName").unwrap_or(keyword).as_str()?;
        Some(Self { property, owner: schema })
    }

    /// Whether it chooses among the schemas that extend its owner by `allOf`. Otherwise it chooses
    /// among the branches beside it.
    pub fn is_inherited(self) -> bool {
        self.owner.get("oneOf").is_none() && self.owner.get("anyOf").is_none()
    }

    /// Each tag that it lists, with a string that is a reference or a schema's name.
    pub fn mapping(self) -> impl Iterator<Item = (&'d str, Value<'d>)> {
        let mapping = self.owner.find("/discriminator/mapping");
        mapping.into_iter().flat_map(Value::members).filter(|(_, target)| target.as_str().is_some())
    }
}

/// Whether a target in a mapping is a reference, and not a schema's name.
pub fn is_reference(target: &str) -> bool {
    target.contains(['#', '/']) || [".json", ".yaml", ".yml"].iter().any(|it| target.ends_with(it))
}
