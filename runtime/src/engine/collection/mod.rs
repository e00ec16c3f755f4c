//! Collections: objects and arrays whose frame remembers what they hold.
//!
//! Keys in any order would take a state for every set of keys. A collection has one loop instead,
//! which takes any member at any time, and some of its edges carry a [`Mark`]:
//!
//! ```text
//! {  ──>  "a" :  value  ──>  }         { opens the collection
//!     ↑   "b" :  value   │             : adds the member a, or the member b
//!     └────────  ,  ─────┘             , and } are its punctuation
//! ```
//!
//! The frame holds the collection's [`contents`], and its [`rules`] say which *goals* those admit:
//! which members may be added, and whether a separator or the closing bracket may come. A goal is
//! admitted only if the collection can still be finished after it. Each state has an [`Outlook`],
//! which lists the goals that it can reach next. A frame lives while one of those is admitted, so
//! there is no dead end: once `a` is there, the state after `"a` is dead.
//!
//! An undeclared key, or an item under `uniqueItems`, is a *distinct* member. It may be added any
//! number of times, and [`distinct`](super::distinct) sees to it that its texts differ.

pub mod contents;
mod diagram;
mod records;
pub mod rules;

pub use diagram::MAX_DIAGRAM_WORK;
pub use records::{
    Collection, CollectionId, DiagramEdge, Goal, Mark, MarkId, Member, Outlook, OutlookId, Route,
    Span,
};

use crate::format::buffer::{IdSlice, SharedSlice};
use crate::format::{Flaw, arrays, ensure};
use crate::ids::{Id, IdVec};
use rules::Rules;
use zerocopy::IntoBytes;

/// The arrays of the collections of an automaton that is being written.
#[derive(Default)]
pub struct CollectionArrays {
    pub collections: IdVec<CollectionId, Collection>,
    pub members: Vec<Member>,
    pub diagram_edges: Vec<DiagramEdge>,
    pub marks: IdVec<MarkId, Mark>,
    pub outlooks: IdVec<OutlookId, Outlook>,
    pub routes: Vec<Route>,
}

/// The checked arrays of [`CollectionArrays`]. An automaton with no collection has empty ones.
#[derive(Clone)]
pub struct Collections {
    /// The bytes that the arrays lie in.
    pub(crate) section: SharedSlice<u8>,
    collections: IdSlice<CollectionId, Collection>,
    members: SharedSlice<Member>,
    diagram_edges: SharedSlice<DiagramEdge>,
    pub(crate) marks: IdSlice<MarkId, Mark>,
    pub(crate) outlooks: IdSlice<OutlookId, Outlook>,
    routes: SharedSlice<Route>,
    has_distinct_members: bool,
}

impl Collections {
    /// Lays the arrays out as in a file, and checks them as loading does.
    pub fn new(arrays: &CollectionArrays) -> Result<Self, Flaw> {
        Self::load(arrays::write(&[
            arrays.collections.as_bytes(),
            arrays.members.as_bytes(),
            arrays.diagram_edges.as_bytes(),
            arrays.marks.as_bytes(),
            arrays.outlooks.as_bytes(),
            arrays.routes.as_bytes(),
        ]))
    }

    /// No collections.
    pub(crate) fn none() -> Self {
        /// Six arrays, each of which is only its length.
        static EMPTY_SECTION: [u64; 6] = [0; 6];
        Self::load(SharedSlice::from_static(EMPTY_SECTION.as_bytes())).expect("nothing is valid")
    }

    pub(crate) fn load(section: SharedSlice<u8>) -> Result<Self, Flaw> {
        let mut reader = arrays::ArrayReader::new(&section);
        let collections: SharedSlice<Collection> = reader.array()?;
        let loaded = Self {
            has_distinct_members: collections.iter().any(Collection::has_distinct_members),
            collections: collections.into(),
            members: reader.array()?,
            diagram_edges: reader.array()?,
            marks: reader.array()?.into(),
            outlooks: reader.array()?.into(),
            routes: reader.array()?,
            section,
        };
        loaded.validate()?;
        Ok(loaded)
    }

    /// A goal needs no check, because contents admit only those that their collection has.
    fn validate(&self) -> Result<(), Flaw> {
        for collection in self.collections.iter() {
            let members = collection.members.of(&self.members);
            let diagram = collection.diagram.of(&self.diagram_edges);
            let (members, diagram) = members.zip(diagram).ok_or("has a list that does not fit")?;
            ensure(Rules { collection, members, diagram }.are_valid(), "has bad rules")?;
        }
        for mark in self.marks.iter() {
            ensure(self.collections.try_get(mark.collection).is_some(), "has a bad mark")?;
        }
        for outlook in self.outlooks.iter() {
            ensure(outlook.routes.of(&self.routes).is_some(), "has a bad outlook")?;
        }
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.collections.is_empty()
    }

    pub fn ids(&self) -> impl Iterator<Item = CollectionId> + use<> {
        CollectionId::all(self.collections.len())
    }

    /// Whether a matcher has to keep its text, to tell keys or items apart.
    #[inline]
    pub fn has_distinct_members(&self) -> bool {
        self.has_distinct_members
    }

    #[inline]
    pub fn collection(&self, id: CollectionId) -> &Collection {
        &self.collections[id]
    }

    #[inline]
    pub fn rules(&self, id: CollectionId) -> Rules<'_> {
        let collection = &self.collections[id];
        Rules {
            collection,
            members: collection.members.of(&self.members).unwrap_or_default(),
            diagram: collection.diagram.of(&self.diagram_edges).unwrap_or_default(),
        }
    }

    #[inline]
    pub fn mark(&self, id: MarkId) -> &Mark {
        &self.marks[id]
    }

    #[inline]
    pub fn outlook(&self, id: OutlookId) -> &Outlook {
        &self.outlooks[id]
    }

    #[inline]
    pub fn routes(&self, id: OutlookId) -> &[Route] {
        self.outlooks[id].routes.of(&self.routes).unwrap_or_default()
    }
}
