//! A schema as it is written, with the facts about its references that the checks need.
//!
//! The subschemas form a graph, with an edge to each one that applies to the value or to a part of
//! it. A reference is recursive if it lies on a cycle.

use super::tables::lists;
use crate::frontend::request::{inner, subschemas};
use crate::frontend::schema::uri;
use crate::json::Value;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::Dfs;
use rustc_hash::{FxHashMap, FxHashSet};

pub(super) struct Outline<'d> {
    pub root: Value<'d>,
    /// In the order written, then any that only a reference shows to be a schema.
    pub schemas: Vec<Value<'d>>,
    /// The most objects inside one another, each recursion counted once.
    pub levels: usize,
    targets: FxHashMap<u32, Value<'d>>,
    recursive: FxHashSet<u32>,
    required_recursive: FxHashSet<u32>,
    combined: FxHashSet<u32>,
    referred_into: FxHashSet<u32>,
}

impl<'d> Outline<'d> {
    pub fn new(root: Value<'d>) -> Self {
        let mut schemas: Vec<_> = subschemas(root).collect();
        let mut nodes: FxHashMap<_, _> =
            schemas.iter().map(|s| s.id()).zip((0..).map(NodeIndex::new)).collect();
        let anchors = anchors(&schemas);
        // An edge is `true` if it leads to a property that need not be present.
        let (mut edges, mut targets, mut at) = (Vec::new(), FxHashMap::default(), 0);
        while let Some(&schema) = schemas.get(at) {
            let required = required(schema);
            let applied =
                inner(schema).filter(|(keyword, _)| !lists("$defs defs definitions", keyword));
            edges.extend(applied.map(|(keyword, part)| {
                (schema.id(), part.id(), keyword == "properties" && !required.contains(&part.key()))
            }));
            let reference = schema.get("$ref").and_then(Value::as_str);
            if let Some(target) = reference.and_then(|text| resolve(root, &anchors, text)) {
                let is_new = !nodes.contains_key(&target.id());
                for found in subschemas(target).take_while(|_| is_new) {
                    nodes.entry(found.id()).or_insert_with(|| {
                        schemas.push(found);
                        NodeIndex::new(schemas.len() - 1)
                    });
                }
                edges.extend(target.is_object().then_some((schema.id(), target.id(), false)));
                targets.insert(schema.id(), target);
            }
            at += 1;
        }
        let mut graph = DiGraph::new();
        schemas.iter().for_each(|&schema| _ = graph.add_node(schema));
        edges.iter().for_each(|e| _ = graph.add_edge(nodes[&e.0], nodes[&e.1], e.2));

        let mut combined = Dfs::empty(&graph);
        combined.stack.extend(graph.node_indices().filter(|&node| combines(graph[node])));
        let holders = targets
            .values()
            .flat_map(|&target| std::iter::successors(Some(target), |v| v.parent()));
        Self {
            root,
            levels: levels(&graph),
            recursive: on_cycles(&graph),
            required_recursive: on_cycles(
                &graph.filter_map(|_, &s| Some(s), |_, &optional| (!optional).then_some(false)),
            ),
            combined: std::iter::from_fn(|| combined.next(&graph))
                .map(|node| graph[node].id())
                .collect(),
            referred_into: holders.map(Value::id).collect(),
            schemas,
            targets,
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

    /// Whether a reference points at `value` or into it.
    pub fn is_referred_into(&self, value: Value<'_>) -> bool {
        self.referred_into.contains(&value.id())
    }
}

/// The names in `required`, in the form that [`Value::key`] gives.
pub(super) fn required(schema: Value<'_>) -> FxHashSet<Option<&str>> {
    items(schema, "required").map(Value::as_str).collect()
}

/// The items or members under `keyword`.
pub(super) fn items<'d>(
    schema: Value<'d>,
    keyword: &str,
) -> impl Iterator<Item = Value<'d>> + Clone + use<'d> {
    schema.get(keyword).into_iter().flat_map(Value::children)
}

pub(super) fn types(schema: Value<'_>) -> impl Iterator<Item = &str> + Clone {
    schema.get("type").into_iter().chain(items(schema, "type")).filter_map(Value::as_str)
}

pub(super) fn is_object(schema: Value<'_>) -> bool {
    types(schema).any(|name| name == "object") || schema.get("properties").is_some()
}

fn combines(schema: Value<'_>) -> bool {
    let count = |names| schema.members().filter(|(keyword, _)| lists(names, keyword)).count();
    let interacting = "not if oneOf contains dependentSchemas dependentRequired dependencies \
        patternProperties propertyNames minProperties maxProperties unevaluatedProperties uniqueItems";
    let descriptions = items(schema, "allOf").count()
        + count("$ref anyOf enum const")
        + count("properties required additionalProperties items").min(1);
    count(interacting) > 0 || descriptions > 1
}

/// The schemas that `$anchor` and `$id` name, by the text of a reference to them.
fn anchors<'d>(schemas: &[Value<'d>]) -> FxHashMap<String, Value<'d>> {
    let names = schemas.iter().flat_map(|&schema| {
        [("$anchor", "#"), ("$id", ""), ("id", "")].into_iter().filter_map(
            move |(keyword, prefix)| {
                Some((format!("{prefix}{}", schema.get(keyword)?.as_str()?), schema))
            },
        )
    });
    names.collect()
}

fn resolve<'d>(
    root: Value<'d>,
    anchors: &FxHashMap<String, Value<'d>>,
    reference: &str,
) -> Option<Value<'d>> {
    let (file, pointer) = reference.split_once('#').unwrap_or((reference, ""));
    let base = if file.is_empty() { Some(&root) } else { anchors.get(file) };
    anchors.get(reference).copied().or_else(|| base?.find(&uri::decode(pointer)))
}

fn levels(graph: &DiGraph<Value<'_>, bool>) -> usize {
    // Components come after all that they lead to.
    let mut levels = vec![0; graph.node_count()];
    for component in petgraph::algo::kosaraju_scc(graph) {
        let below =
            component.iter().flat_map(|&node| graph.neighbors(node)).map(|to| levels[to.index()]);
        let here = below.max().unwrap_or(0)
            + usize::from(component.iter().any(|&node| is_object(graph[node])));
        component.iter().for_each(|node| levels[node.index()] = here);
    }
    levels.first().copied().unwrap_or(0)
}

fn on_cycles(graph: &DiGraph<Value<'_>, bool>) -> FxHashSet<u32> {
    let components = petgraph::algo::kosaraju_scc(graph).into_iter();
    let cycles =
        components.filter(|nodes| nodes.len() > 1 || graph.contains_edge(nodes[0], nodes[0]));
    cycles.flatten().map(|node| graph[node].id()).collect()
}
