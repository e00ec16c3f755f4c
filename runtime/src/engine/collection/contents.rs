//! What each open collection holds so far.
//!
//! A frame names its contents by an id in an arena. Like stacks, contents never change and refer
//! only to earlier ones: adding a member makes new contents, and going back is truncating.
//!
//! To tell distinct members apart, the arena also keeps the text. A step that is made for many texts
//! at once is *blind*: it has no position in the text, and takes every distinct member to be new.

use super::records::{CollectionId, Goal, Mark, OutlookId, Route};
use super::rules::Totals;
use super::{Collection, Collections};
use crate::engine::cost::{NEVER, add_costs};
use crate::engine::distinct::values::{ValueSet, ValueStore, ValueStoreEnd};
use crate::ids::{Id, IdVec};
use crate::{bitset, define_id};
use rustc_hash::FxHashMap;

/// How many more entries than twice the nodes [`ContentsStore::interned`] may hold before it is
/// cleared. More would keep more stale entries, and fewer would clear a small map more often.
const STALE_ENTRY_SLACK: usize = 4096;

define_id! {
    /// The contents of a collection at some point.
    pub struct ContentsId;
}

impl ContentsId {
    /// What a frame holds if it is not inside a collection.
    pub const NONE: Self = Self(u32::MAX);
}

/// The offset of a byte in the text, unless the step is blind.
pub type TextPosition = Option<u32>;

/// How some contents came to be. Equal origins give equal contents.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Origin {
    Opened(CollectionId, TextPosition),
    Reached(ContentsId, Goal, TextPosition),
    Joined(ContentsId, ContentsId),
    Unknown,
    Probe,
}

#[derive(Clone, Copy, PartialEq)]
enum Knowledge {
    Known,
    /// They stand for any contents, admit every goal, and only record which were reached. The
    /// compiler tabulates masks from these.
    Unknown,
    /// They admit one member for ever. The compiler measures that member with these.
    Probe,
}

#[derive(Clone, Copy)]
struct Contents {
    origin: Origin,
    knowledge: Knowledge,
    collection: CollectionId,
    totals: Totals,
    /// Where their words begin and end.
    first_word: u32,
    end_word: u32,
    /// The contents before the last member, and that member's slot.
    before_last_member: ContentsId,
    last_slot: u32,
    /// The keys or values of the distinct members.
    values: ValueSet,
    /// Where the text of the next member begins, until that member is added.
    member_start: TextPosition,
    /// How long the other arenas were once these contents were made.
    end_of_words: u32,
    end_of_values: ValueStoreEnd,
}

/// A key or item that is being written, and that has to differ from `values`.
#[derive(Clone, Copy)]
pub struct OpenMember {
    pub collection: CollectionId,
    pub start: u32,
    pub values: ValueSet,
}

/// How long a [`ContentsStore`] is.
#[derive(Clone, Copy, Default)]
pub struct ContentsEnd {
    nodes: u32,
    text: u32,
}

/// The arena of contents.
#[derive(Default)]
pub struct ContentsStore {
    nodes: IdVec<ContentsId, Contents>,
    words: Vec<u32>,
    pub values: ValueStore,
    /// The text so far, if the grammar has distinct members.
    pub text: Vec<u8>,
    /// How many members have been refused as duplicates. Only its changes mean anything.
    pub duplicates_refused: u32,
    /// Where each node was last seen. This is only a hint, because truncating leaves stale ids.
    interned: FxHashMap<Origin, ContentsId>,
}

impl Clone for ContentsStore {
    fn clone(&self) -> Self {
        Self {
            nodes: self.nodes.clone(),
            words: self.words.clone(),
            values: self.values.clone(),
            text: self.text.clone(),
            ..Self::default()
        }
    }
}

impl ContentsStore {
    #[inline]
    pub fn end(&self) -> ContentsEnd {
        ContentsEnd { nodes: self.nodes.len() as u32, text: self.text.len() as u32 }
    }

    /// Forgets all that has been added since the store had this `end`.
    #[inline]
    pub fn truncate(&mut self, end: ContentsEnd) {
        self.text.truncate(end.text as usize);
        if self.nodes.len() > end.nodes as usize {
            self.truncate_nodes(end.nodes as usize);
        }
    }

    fn truncate_nodes(&mut self, count: usize) {
        self.nodes.as_mut_vec().truncate(count);
        let last = self.nodes.last();
        self.words.truncate(last.map_or(0, |last| last.end_of_words as usize));
        self.values.truncate(last.map(|last| last.end_of_values).unwrap_or_default());
        if self.interned.len() > 2 * count + STALE_ENTRY_SLACK {
            self.interned.clear();
        }
    }

    #[inline]
    fn words_of(&self, contents: &Contents) -> &[u32] {
        &self.words[contents.first_word as usize..contents.end_word as usize]
    }

    #[inline]
    pub fn admits(&self, collections: &Collections, id: ContentsId, goal: Goal) -> bool {
        let Some(contents) = self.nodes.try_get(id) else { return false };
        if contents.knowledge == Knowledge::Unknown {
            return true;
        }
        // The words after the admitted goals mean something else.
        let goals = &self.words_of(contents)[..collections.rules(contents.collection).goal_words()];
        bitset::contains(goals, goal.bit())
    }

    /// The route that a frame with these contents and this outlook would take to finish. That is the
    /// one to the planned goal if there is one, and otherwise the first that is admitted. So a frame
    /// that follows its route keeps it.
    #[inline]
    pub fn route(
        &self,
        collections: &Collections,
        id: ContentsId,
        outlook: OutlookId,
    ) -> Option<Route> {
        let contents = self.nodes.try_get(id)?;
        let routes = collections.routes(outlook);
        if contents.knowledge == Knowledge::Unknown {
            return routes.first().copied();
        }
        if let Ok(found) = routes.binary_search_by_key(&contents.totals.plan, |route| route.goal) {
            return Some(routes[found]);
        }
        let goals = &self.words_of(contents)[..collections.rules(contents.collection).goal_words()];
        routes.iter().copied().find(|route| bitset::contains(goals, route.goal.bit()))
    }

    /// Whether the planned goal is a member that has to be there, and `outlook` has a route to it.
    pub fn leads_to_required(
        &self,
        collections: &Collections,
        id: ContentsId,
        outlook: OutlookId,
    ) -> bool {
        let Some(contents) = self.nodes.try_get(id) else { return false };
        let Some(route) = self.route(collections, id, outlook) else { return false };
        let rules = collections.rules(contents.collection);
        let is_member = rules.member(route.goal).is_some();
        route.goal == contents.totals.plan && is_member && rules.is_required(route.goal)
    }

    /// The tokens that suffice to close the collection, if its distinct members turn out to be new.
    /// For unknown contents it leaves out the members that they need.
    pub fn cost(&self, collections: &Collections, id: ContentsId, outlook: OutlookId) -> u32 {
        let Some(route) = self.route(collections, id, outlook) else { return NEVER };
        let contents = &self.nodes[id];
        match contents.knowledge {
            Knowledge::Unknown => collections.outlook(outlook).worst_cost,
            Knowledge::Probe => route.cost,
            Knowledge::Known => {
                let rules = collections.rules(contents.collection);
                let words = self.words_of(contents);
                add_costs(route.cost, rules.rest_cost_after(&contents.totals, words, route.goal))
            }
        }
    }

    /// The most that the members which are still needed can cost, after any further ones.
    pub fn cost_ceiling(&self, collections: &Collections, id: ContentsId) -> u32 {
        let Some(contents) = self.nodes.try_get(id) else { return 0 };
        collections.rules(contents.collection).cost_ceiling(&contents.totals)
    }

    /// The member that is being written, if it could be a duplicate.
    #[inline]
    pub fn open_member(&self, id: ContentsId) -> Option<OpenMember> {
        let contents = self.nodes.try_get(id)?;
        let start = contents.member_start.filter(|_| !contents.values.is_empty())?;
        Some(OpenMember { collection: contents.collection, start, values: contents.values })
    }

    /// The collection, and how many distinct members it has, counting one that is being written.
    #[inline]
    pub fn distinct_count<'c>(
        &self,
        collections: &'c Collections,
        id: ContentsId,
    ) -> Option<(&'c Collection, u32)> {
        let contents = self.nodes.try_get(id)?;
        let count = contents.values.len() + u32::from(contents.member_start.is_some());
        Some((collections.collection(contents.collection), count))
    }

    /// The contents after an edge with `mark`, if they allow it. `unread` is how many bytes of the
    /// text lie from the edge's own on, or 0 if the step is blind.
    pub fn after_mark(
        &mut self,
        collections: &Collections,
        mut id: ContentsId,
        mark: &Mark,
        unread: usize,
    ) -> Option<ContentsId> {
        let reads_text =
            unread > 0 && collections.collection(mark.collection).has_distinct_members();
        let position = self.text.len().checked_sub(unread).filter(|_| reads_text);
        let position = position.map(|position| position as u32);
        if mark.opens() {
            return Some(self.opened(collections, mark.collection, position));
        }
        for goal in [mark.member, mark.punctuation] {
            if goal != Goal::NONE {
                id = self.after_goal(collections, id, goal, position)?;
            }
        }
        Some(id)
    }

    /// The contents after `goal`, if they admit it.
    pub fn after_goal(
        &mut self,
        collections: &Collections,
        id: ContentsId,
        goal: Goal,
        position: TextPosition,
    ) -> Option<ContentsId> {
        if !self.admits(collections, id, goal) {
            return None;
        }
        let is_unknown = self.nodes[id].knowledge == Knowledge::Unknown;
        match goal {
            Goal::CLOSE if !is_unknown => return Some(ContentsId::NONE),
            Goal::SEPARATOR if !is_unknown && position.is_none() => return Some(id),
            _ => {}
        }
        let origin = Origin::Reached(id, goal, position);
        if let Some(known) = self.find(origin) {
            return Some(known);
        }
        let mut contents = Contents { origin, ..self.nodes[id] };
        if goal == Goal::SEPARATOR {
            contents.member_start = position.map(|separator| separator + 1);
        } else if !is_unknown {
            contents.before_last_member = id;
            self.add_member(collections, &mut contents, goal, position)?;
        }
        Some(self.push(contents))
    }

    /// Gives `None` if the member is a duplicate.
    fn add_member(
        &mut self,
        collections: &Collections,
        contents: &mut Contents,
        goal: Goal,
        position: TextPosition,
    ) -> Option<()> {
        let rules = collections.rules(contents.collection);
        let member = rules.member(goal)?;
        if let Some((start, end)) = contents.member_start.take().zip(position)
            && member.is_distinct()
        {
            let text = self.text.get(start as usize..end as usize)?;
            let Some(values) = self.values.with_value(contents.values, text) else {
                self.duplicates_refused = self.duplicates_refused.wrapping_add(1);
                return None;
            };
            contents.values = values;
        }
        contents.last_slot = member.slot;
        if contents.knowledge == Knowledge::Known {
            let words = self.copy_words(contents);
            contents.totals = rules.add(contents.totals, words, goal);
        }
        Some(())
    }

    /// Gives `contents` a copy of their words that no others share, and returns it.
    fn copy_words(&mut self, contents: &mut Contents) -> &mut [u32] {
        let first_word = self.words.len();
        self.words.extend_from_within(contents.first_word as usize..contents.end_word as usize);
        contents.first_word = first_word as u32;
        contents.end_word = self.words.len() as u32;
        &mut self.words[first_word..]
    }

    fn opened(
        &mut self,
        collections: &Collections,
        collection: CollectionId,
        position: TextPosition,
    ) -> ContentsId {
        let origin = Origin::Opened(collection, position);
        if let Some(known) = self.find(origin) {
            return known;
        }
        let rules = collections.rules(collection);
        let mut contents = self.blank(origin, collection, rules.word_count());
        contents.totals = rules.start(&mut self.words[contents.first_word as usize..]);
        contents.member_start = position.map(|bracket| bracket + 1);
        self.push(contents)
    }

    /// The contents that stand for both `first` and `second`, if those took the same text for two
    /// members of one slot. Without this, each such key would multiply the heads.
    pub fn joined(
        &mut self,
        collections: &Collections,
        first: ContentsId,
        second: ContentsId,
    ) -> Option<ContentsId> {
        let mut contents = *self.nodes.try_get(first)?;
        let other = *self.nodes.try_get(second)?;
        let rules = collections.rules(contents.collection);
        let are_alike = contents.before_last_member == other.before_last_member
            && contents.before_last_member != ContentsId::NONE
            && contents.last_slot == other.last_slot
            && contents.member_start == other.member_start;
        if !are_alike || contents.knowledge != Knowledge::Known || rules.diagram.is_empty() {
            return None;
        }
        contents.origin = Origin::Joined(first, second);
        if let Some(known) = self.find(contents.origin) {
            return Some(known);
        }
        let other_words = self.words_of(&other).to_vec();
        let words = self.copy_words(&mut contents);
        contents.totals = rules.join(contents.totals, words, &other_words);
        Some(self.push(contents))
    }

    /// Contents that stand for any. See [`goals_reached`](Self::goals_reached).
    pub fn unknown(&mut self) -> ContentsId {
        self.find(Origin::Unknown).unwrap_or_else(|| {
            let blank = self.blank(Origin::Unknown, CollectionId::default(), 0);
            self.push(Contents { knowledge: Knowledge::Unknown, ..blank })
        })
    }

    /// The goals that have been reached since the contents were [`unknown`](Self::unknown), in
    /// order, or `None` if they never were.
    pub fn goals_reached(&self, mut id: ContentsId) -> Option<Vec<Goal>> {
        self.nodes.try_get(id).filter(|contents| contents.knowledge == Knowledge::Unknown)?;
        let mut goals = Vec::new();
        while let Origin::Reached(before, goal, _) = self.nodes[id].origin {
            goals.push(goal);
            id = before;
        }
        goals.reverse();
        Some(goals)
    }

    /// Contents that admit only `member`, which begins at the end of the text. It has to differ
    /// from the members of `earlier`.
    pub fn probe(
        &mut self,
        collections: &Collections,
        collection: CollectionId,
        member: Goal,
        earlier: ValueSet,
    ) -> ContentsId {
        let word_count = collections.rules(collection).word_count();
        let mut contents = self.blank(Origin::Probe, collection, word_count);
        for goal in [Goal::CLOSE, Goal::SEPARATOR, member] {
            bitset::insert(&mut self.words[contents.first_word as usize..], goal.bit());
        }
        contents.knowledge = Knowledge::Probe;
        contents.totals.plan = member;
        contents.values = earlier;
        contents.member_start = Some(self.text.len() as u32);
        self.push(contents)
    }

    /// The values that the newest contents hold, if those have come from `probe` by one member.
    pub fn values_after(&self, probe: ContentsId) -> Option<ValueSet> {
        let later = self.nodes.range_from(probe.plus(1));
        let added = later.iter().rev().find(|contents| {
            contents.before_last_member == probe
                && contents.values.len() > self.nodes[probe].values.len()
        })?;
        Some(added.values)
    }

    /// Empty contents, with new words that are all 0.
    fn blank(&mut self, origin: Origin, collection: CollectionId, word_count: usize) -> Contents {
        let first_word = self.words.len();
        self.words.resize(first_word + word_count, 0);
        Contents {
            origin,
            knowledge: Knowledge::Known,
            collection,
            totals: Totals::default(),
            first_word: first_word as u32,
            end_word: self.words.len() as u32,
            before_last_member: ContentsId::NONE,
            last_slot: 0,
            values: ValueSet::EMPTY,
            member_start: None,
            end_of_words: 0,
            end_of_values: ValueStoreEnd::default(),
        }
    }

    fn find(&self, origin: Origin) -> Option<ContentsId> {
        let id = *self.interned.get(&origin)?;
        self.nodes.try_get(id).filter(|contents| contents.origin == origin).map(|_| id)
    }

    fn push(&mut self, contents: Contents) -> ContentsId {
        let end_of_words = self.words.len() as u32;
        let end_of_values = self.values.end();
        let id = self.nodes.push(Contents { end_of_words, end_of_values, ..contents });
        self.interned.insert(contents.origin, id);
        id
    }
}
