//! A YAML text as a graph of nodes, in which an alias is its anchor's node.
//!
//! An anchor is known only once its node is complete, so the graph has no cycle.

use super::invalid;
use super::scalar::scalar_value;
use crate::Fault;
use crate::json::{BYTE_ORDER_MARK, Document, DocumentBuilder, ValueKind};
use rustc_hash::{FxHashMap, FxHashSet};
use saphyr_parser::{Event, Marker, Parser, ScalarStyle};
use std::ops::{Index, IndexMut, Range};
use std::rc::Rc;

/// Aliases and merges may make a document this many times the size of its text. The value leaves
/// room for ordinary reuse, and keeps the memory in proportion to the text.
const MAX_EXPANSION_FACTOR: usize = 32;
/// A short text may grow to this many bytes all the same.
const MIN_SIZE_LIMIT: usize = 1 << 22;
/// The bytes that a node counts for beside its text, so that empty ones are not free.
const NODE_SIZE: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
struct YamlNodeId(u32);

const ROOT: YamlNodeId = YamlNodeId(0);

struct YamlNode {
    content: Rc<Content>,
    span: Range<usize>,
    /// A sequence's items, or a mapping's keys and values in turn.
    children: Vec<YamlNodeId>,
}

/// What a node is, apart from its place and its children. Nodes that are alike share one.
#[derive(PartialEq, Eq, Hash)]
struct Content {
    kind: ValueKind,
    /// A scalar as written, which is what counts in a key.
    text: Box<str>,
    /// Whether this is `<<` with no quotes.
    is_merge_key: bool,
}

pub(super) struct YamlGraph {
    nodes: Vec<YamlNode>,
    contents: FxHashSet<Rc<Content>>,
    /// The bytes that merging and copying may still handle.
    size_left: usize,
}

/// A sequence or mapping whose end has not been read.
struct OpenNode {
    id: YamlNodeId,
    /// The parser's number for its anchor.
    anchor: usize,
}

/// What is left to do in copying the graph out as a tree.
#[derive(Clone, Copy)]
enum CopyTask {
    Key(YamlNodeId),
    Value(YamlNodeId),
    Close(YamlNodeId),
}

impl YamlGraph {
    pub fn read(text: &str) -> Result<Self, Fault> {
        let size_left = MIN_SIZE_LIMIT.max(text.len() * MAX_EXPANSION_FACTOR);
        let mut reader = EventReader {
            text,
            graph: Self { nodes: Vec::new(), contents: FxHashSet::default(), size_left },
            open: Vec::new(),
            anchors: FxHashMap::default(),
        };
        let body = text.trim_start_matches(BYTE_ORDER_MARK);
        let body_start = text.len() - body.len();
        let mut cursor = Cursor { body, characters: 0, bytes: 0 };
        let mut offset_of = |marker: Marker| body_start + cursor.offset_of(marker.index());
        for event in Parser::new_from_str(body) {
            let (event, span) = event.map_err(|error| {
                let offset = offset_of(*error.marker());
                invalid(format!("invalid YAML: {}", error.info()), offset..offset)
            })?;
            let start = offset_of(span.start);
            let end = offset_of(span.end).max(start);
            reader.read_event(event, start..end)?;
        }
        reader.graph.contents = FxHashSet::default();
        reader.graph.nodes.shrink_to_fit();
        Ok(reader.graph)
    }

    /// The kind of the outermost value, unless the text has none.
    pub fn root_kind(&self) -> Option<&ValueKind> {
        self.nodes.first().map(|root| &root.content.kind)
    }

    fn add(&mut self, content: Content, span: Range<usize>) -> YamlNodeId {
        let content = self.contents.get(&content).cloned().unwrap_or_else(|| {
            let content = Rc::new(content);
            self.contents.insert(Rc::clone(&content));
            content
        });
        self.nodes.push(YamlNode { content, span, children: Vec::new() });
        YamlNodeId(self.nodes.len() as u32 - 1)
    }

    /// Counts one more use of a node against the limit on the size.
    fn count_use(&mut self, id: YamlNodeId) -> Result<(), Fault> {
        let size = NODE_SIZE + self[id].content.text.len();
        if size > self.size_left {
            let fault = invalid("aliases make this document too large", self[id].span.clone());
            return Err(fault.with_help("use `$ref`"));
        }
        self.size_left -= size;
        Ok(())
    }

    /// Replaces each `<<` of a mapping by the members of its value that the mapping lacks.
    fn merge(&mut self, mapping: YamlNodeId) -> Result<(), Fault> {
        let keys = self[mapping].children.iter().step_by(2).map(|&key| &self[key]);
        if self[mapping].content.kind != ValueKind::Object
            || !keys.clone().any(|key| key.content.is_merge_key)
        {
            return Ok(());
        }
        let own_keys = keys.filter(|key| !key.content.is_merge_key);
        let mut present: FxHashSet<Box<str>> =
            own_keys.map(|key| key.content.text.clone()).collect();
        let written = std::mem::take(&mut self[mapping].children);
        for &[key, value] in members(&written) {
            if !self[key].content.is_merge_key {
                self[mapping].children.extend([key, value]);
                continue;
            }
            let sources = match self[value].content.kind {
                ValueKind::Array => self[value].children.clone(),
                _ => vec![value],
            };
            for source in sources {
                if self[source].content.kind != ValueKind::Object {
                    return Err(invalid("`<<` takes mappings", self[key].span.clone()));
                }
                self.add_missing_members(mapping, source, &mut present)?;
            }
        }
        Ok(())
    }

    /// Gives `mapping` each member of `source` whose key is not `present` yet.
    fn add_missing_members(
        &mut self,
        mapping: YamlNodeId,
        source: YamlNodeId,
        present: &mut FxHashSet<Box<str>>,
    ) -> Result<(), Fault> {
        self.count_use(source)?;
        let offered = self[source].children.clone();
        for &[key, value] in members(&offered) {
            self.count_use(key)?;
            if present.insert(self[key].content.text.clone()) {
                self[mapping].children.extend([key, value]);
            }
        }
        Ok(())
    }

    /// Copies the graph out as a tree that nests at most `nesting` levels deep.
    pub fn into_document(mut self, nesting: usize) -> Result<Document, Fault> {
        let mut tree = DocumentBuilder::new(nesting);
        let mut tasks = vec![CopyTask::Value(ROOT)];
        while let Some(task) = tasks.pop() {
            let (CopyTask::Key(id) | CopyTask::Value(id) | CopyTask::Close(id)) = task;
            self.count_use(id)?;
            let node = &self[id];
            match task {
                CopyTask::Close(_) => tree.close(node.span.end)?,
                CopyTask::Key(_) if node.content.kind.is_container() => {
                    return Err(invalid("a key has to be a string", node.span.clone()));
                }
                CopyTask::Key(_) => tree.key(&*node.content.text, node.span.clone()),
                CopyTask::Value(_) => {
                    tree.push(node.content.kind.clone(), node.span.clone())?;
                    if node.content.text.contains('.') {
                        tree.mark_point();
                    }
                    if node.content.kind.is_container() {
                        tasks.push(CopyTask::Close(id));
                        tasks.extend(node.child_tasks().rev());
                    }
                }
            }
        }
        tree.finish().ok_or_else(|| invalid("the document is empty", 0..0))
    }
}

/// The parser counts characters, and spans count bytes. Each place is near the one before it.
struct Cursor<'t> {
    body: &'t str,
    characters: usize,
    bytes: usize,
}

impl Cursor<'_> {
    fn offset_of(&mut self, characters: usize) -> usize {
        while self.characters < characters && self.bytes < self.body.len() {
            self.bytes = self.body.ceil_char_boundary(self.bytes + 1);
            self.characters += 1;
        }
        while self.characters > characters {
            self.bytes = self.body.floor_char_boundary(self.bytes - 1);
            self.characters -= 1;
        }
        self.bytes
    }
}

impl YamlNode {
    fn child_tasks(&self) -> impl DoubleEndedIterator<Item = CopyTask> {
        self.children.iter().enumerate().map(|(position, &child)| {
            let is_key = self.content.kind == ValueKind::Object && position % 2 == 0;
            if is_key { CopyTask::Key(child) } else { CopyTask::Value(child) }
        })
    }
}

/// A mapping's children as pairs of a key and a value.
fn members(children: &[YamlNodeId]) -> &[[YamlNodeId; 2]] {
    let (pairs, _) = children.as_chunks();
    pairs
}

impl Index<YamlNodeId> for YamlGraph {
    type Output = YamlNode;

    fn index(&self, id: YamlNodeId) -> &YamlNode {
        &self.nodes[id.0 as usize]
    }
}

impl IndexMut<YamlNodeId> for YamlGraph {
    fn index_mut(&mut self, id: YamlNodeId) -> &mut YamlNode {
        &mut self.nodes[id.0 as usize]
    }
}

/// Adds the parser's events to a graph.
struct EventReader<'t> {
    text: &'t str,
    graph: YamlGraph,
    /// Outermost first.
    open: Vec<OpenNode>,
    /// The complete nodes, by the parser's number for their anchors. It gives 0 to a node with no
    /// anchor, and no alias has that number.
    anchors: FxHashMap<usize, YamlNodeId>,
}

impl EventReader<'_> {
    fn read_event(&mut self, event: Event<'_>, span: Range<usize>) -> Result<(), Fault> {
        match event {
            Event::Scalar(text, style, anchor, tag) => {
                let kind = scalar_value(&text, style, tag.as_deref(), &span)?;
                let is_merge_key = text == "<<" && style == ScalarStyle::Plain;
                let id = self.graph.add(Content { kind, text: text.into(), is_merge_key }, span);
                self.anchors.insert(anchor, id);
                self.attach(id)?;
            }
            Event::SequenceStart(anchor, _) => self.start(ValueKind::Array, anchor, span),
            Event::MappingStart(anchor, _) => self.start(ValueKind::Object, anchor, span),
            Event::SequenceEnd | Event::MappingEnd => self.end(span.end)?,
            Event::Alias(anchor) => {
                let Some(&id) = self.anchors.get(&anchor) else {
                    let fault = invalid("this alias is inside its own anchor", span);
                    return Err(fault.with_help("use `$ref`"));
                };
                self.attach(id)?;
            }
            _ => {}
        }
        Ok(())
    }

    fn start(&mut self, kind: ValueKind, anchor: usize, span: Range<usize>) {
        let id = self.graph.add(Content { kind, text: "".into(), is_merge_key: false }, span);
        self.open.push(OpenNode { id, anchor });
    }

    /// Ends the innermost sequence or mapping at the last visible character before `offset`.
    fn end(&mut self, offset: usize) -> Result<(), Fault> {
        let Some(OpenNode { id, anchor }) = self.open.pop() else { return Ok(()) };
        let span = &mut self.graph[id].span;
        span.end = self.text[..offset].trim_end().len().max(span.start);
        self.graph.merge(id)?;
        self.anchors.insert(anchor, id);
        self.attach(id)
    }

    /// Makes a complete node the next child of the innermost open one.
    fn attach(&mut self, id: YamlNodeId) -> Result<(), Fault> {
        if let Some(parent) = self.open.last() {
            self.graph[parent.id].children.push(id);
            return Ok(());
        }
        // A `---` at the end of the text starts an empty document, which does no harm.
        if id == ROOT || self.graph[id].content.kind == ValueKind::Null {
            return Ok(());
        }
        let fault = invalid("a second YAML document", self.graph[id].span.clone());
        Err(fault.with_help("keep one schema in a file"))
    }
}
