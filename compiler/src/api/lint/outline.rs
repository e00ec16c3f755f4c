//! A schema as it is written, with the facts about its references that the checks need.
//!
//! The subschemas form a graph, with an edge to each one that applies to the value or to a part of
//! it. A reference is recursive if it lies on a cycle.

use super::disjoint::{Separation, Targets, separation};
use super::written::{is_object, items, required};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::Dfs;
use rustc_hash::{FxHashMap, FxHashSet};
use sgc_spec::fields::text_field;
use sgc_spec::json::Value;
use sgc_spec::keywords::{inner_schemas, subschemas};
use sgc_spec::uri;

/// The maps and sets hold the ids of JSON values.
pub(super) struct Outline<'d> {
    pub root: Value<'d>,
    /// In the order written, then any that only a reference shows to be a schema.
    pub schemas: Vec<Value<'d>>,
    /// The most objects inside one another, each recursion counted once.
    pub levels: usize,
    targets: Targets<'d>,
    recursive: FxHashSet<u32>,
    required_recursive: FxHashSet<u32>,
    combined: FxHashSet<u32>,
    /// Those that would stay combined if every union required its tag.
    combined_despite_tags: FxHashSet<u32>,
    referred_into: FxHashSet<u32>,
}

/// An edge from a schema to one that it applies.
#[derive(Clone, Copy, PartialEq)]
enum Application {
    /// To a property that need not be present.
    ToOptionalProperty,
    Other,
}

/// The subschemas of one root, and where their references lead.
#[derive(Default)]
struct SchemaGraph<'d> {
    graph: DiGraph<Value<'d>, Application>,
    nodes: FxHashMap<u32, NodeIndex>,
    targets: Targets<'d>,
}

impl<'d> SchemaGraph<'d> {
    fn new(root: Value<'d>) -> Self {
        let mut this = Self::default();
        this.add_subschemas(root);
        let anchors = anchors(this.graph.node_weights().copied());
        // Following a reference can add nodes, which are then visited too.
        let mut visited = 0;
        while visited < this.graph.node_count() {
            let node = NodeIndex::new(visited);
            this.add_inner_edges(node);
            let reference = text_field(this.graph[node], "$ref");
            if let Some(target) = reference.and_then(|text| resolve(root, &anchors, text)) {
                this.add_reference(node, target);
            }
            visited += 1;
        }
        this
    }

    fn add_subschemas(&mut self, root: Value<'d>) {
        for schema in subschemas(root) {
            self.nodes.entry(schema.id()).or_insert_with(|| self.graph.add_node(schema));
        }
    }

    fn add_inner_edges(&mut self, from: NodeIndex) {
        let required = required(self.graph[from]);
        for inner in inner_schemas(self.graph[from]) {
            if inner.keyword.holds_definitions() {
                continue;
            }
            let is_optional =
                inner.keyword.name == "properties" && !required.contains(&inner.schema.key());
            let edge =
                if is_optional { Application::ToOptionalProperty } else { Application::Other };
            self.graph.add_edge(from, self.nodes[&inner.schema.id()], edge);
        }
    }

    fn add_reference(&mut self, from: NodeIndex, target: Value<'d>) {
        if !self.nodes.contains_key(&target.id()) {
            self.add_subschemas(target);
        }
        if target.is_object() {
            self.graph.add_edge(from, self.nodes[&target.id()], Application::Other);
        }
        self.targets.insert(self.graph[from].id(), target);
    }
}

impl<'d> Outline<'d> {
    pub fn new(root: Value<'d>) -> Self {
        let SchemaGraph { graph, targets, .. } = SchemaGraph::new(root);
        let without_optional = graph.filter_map(
            |_, &schema| Some(schema),
            |_, &edge| (edge != Application::ToOptionalProperty).then_some(edge),
        );
        let mut referred_into = FxHashSet::default();
        for &target in targets.values() {
            referred_into.extend(target.ancestors().map(Value::id));
        }
        let separation = |schema| separation(&targets, schema);
        let is_disjoint = |schema| separation(schema).is_some_and(|it| it.untagged.is_empty());
        let combined_despite_tags = combined(&graph, |schema| separation(schema).is_some());
        let combined = combined(&graph, is_disjoint);
        Self {
            root,
            schemas: graph.node_weights().copied().collect(),
            levels: levels(&graph),
            targets,
            recursive: on_cycles(&graph),
            required_recursive: on_cycles(&without_optional),
            combined,
            combined_despite_tags,
            referred_into,
        }
    }

    /// What the `$ref` of `schema` points at within the schema.
    pub fn target(&self, schema: Value<'d>) -> Option<Value<'d>> {
        self.targets.get(&schema.id()).copied()
    }

    pub fn is_recursive(&self, schema: Value<'_>) -> bool {
        self.recursive.contains(&schema.id())
    }

    /// Whether `schema` lies on a cycle that passes no optional property.
    pub fn is_required_recursive(&self, schema: Value<'_>) -> bool {
        self.required_recursive.contains(&schema.id())
    }

    /// Whether `schema` may be negated, or be one of several that describe one value. Closing it or
    /// requiring more of it could then change what the others mean.
    pub fn is_combined(&self, schema: Value<'_>) -> bool {
        self.combined.contains(&schema.id())
    }

    /// What makes the `oneOf` of `schema` mean `anyOf`, if that is safe to bring about.
    pub fn separation(&self, schema: Value<'d>) -> Option<Separation<'d>> {
        let can_change = |branch: &Value<'_>| !self.combined_despite_tags.contains(&branch.id());
        separation(&self.targets, schema).filter(|it| it.untagged.iter().all(can_change))
    }

    /// Whether a reference points at `value` or into it.
    pub fn is_referred_into(&self, value: Value<'_>) -> bool {
        self.referred_into.contains(&value.id())
    }
}

/// The keywords that negate their subschemas, or that constrain a value together with others.
const INTERACTING: &[&str] = &[
    "not",
    "if",
    "contains",
    "dependentSchemas",
    "dependentRequired",
    "dependencies",
    "patternProperties",
    "propertyNames",
    "minProperties",
    "maxProperties",
    "unevaluatedProperties",
    "uniqueItems",
];
/// Each of these describes the whole value.
const WHOLE_DESCRIPTIONS: &[&str] = &["$ref", "anyOf", "oneOf", "enum", "const"];
/// These together make one description of the value.
const OWN_DESCRIPTION: &[&str] = &["properties", "required", "additionalProperties", "items"];

/// Whether `schema` negates a subschema, or describes its value more than once.
fn combines(schema: Value<'_>) -> bool {
    let count = |names: &[&str]| names.iter().filter(|name| schema.get(name).is_some()).count();
    let descriptions =
        items(schema, "allOf").count() + count(WHOLE_DESCRIPTIONS) + count(OWN_DESCRIPTION).min(1);
    count(INTERACTING) > 0 || descriptions > 1
}

/// The schemas that [combine](combines) others, and all that they lead to. A `oneOf` negates its
/// branches, unless it `is_disjoint`.
fn combined<'d>(
    graph: &DiGraph<Value<'d>, Application>,
    is_disjoint: impl Fn(Value<'d>) -> bool,
) -> FxHashSet<u32> {
    let has_overlap = |schema: Value<'d>| schema.get("oneOf").is_some() && !is_disjoint(schema);
    let is_start = |&node: &NodeIndex| combines(graph[node]) || has_overlap(graph[node]);
    let mut search = Dfs::empty(graph);
    search.stack.extend(graph.node_indices().filter(is_start));
    let mut ids = FxHashSet::default();
    while let Some(node) = search.next(graph) {
        ids.insert(graph[node].id());
    }
    ids
}

/// The schemas that `$anchor` and `$id` name, by the text of a reference to them.
fn anchors<'d>(schemas: impl Iterator<Item = Value<'d>>) -> FxHashMap<String, Value<'d>> {
    let mut anchors = FxHashMap::default();
    for schema in schemas {
        for (keyword, prefix) in [("$anchor", "#"), ("$id", ""), ("id", "")] {
            if let Some(name) = text_field(schema, keyword) {
                anchors.insert(format!("{prefix}{name}"), schema);
            }
        }
    }
    anchors
}

fn resolve<'d>(
    root: Value<'d>,
    anchors: &FxHashMap<String, Value<'d>>,
    reference: &str,
) -> Option<Value<'d>> {
    if let Some(&target) = anchors.get(reference) {
        return Some(target);
    }
    let (id, pointer) = reference.split_once('#').unwrap_or((reference, ""));
    let base = if id.is_empty() { root } else { *anchors.get(id)? };
    base.find(&uri::decode(pointer))
}

/// The levels of objects from the root down. The root is the graph's first node.
fn levels(graph: &DiGraph<Value<'_>, Application>) -> usize {
    let mut levels = vec![0; graph.node_count()];
    // A component comes after all those that it leads to.
    for component in kosaraju_scc(graph) {
        let below = component.iter().flat_map(|&node| graph.neighbors(node));
        let levels_below = below.map(|node| levels[node.index()]).max().unwrap_or(0);
        let has_object = component.iter().any(|&node| is_object(graph[node]));
        for node in component {
            levels[node.index()] = levels_below + usize::from(has_object);
        }
    }
    levels.first().copied().unwrap_or(0)
}

fn on_cycles(graph: &DiGraph<Value<'_>, Application>) -> FxHashSet<u32> {
    let mut ids = FxHashSet::default();
    for component in kosaraju_scc(graph) {
        if component.len() > 1 || graph.contains_edge(component[0], component[0]) {
            ids.extend(component.into_iter().map(|node| graph[node].id()));
        }
    }
    ids
}
