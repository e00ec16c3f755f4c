//! Prints automata and mask tables for people to read. [`LEGEND`] describes the notation.
//!
//! A [`Listing`] shows each state with its edges, and then with its entries in the mask table. An
//! [`Automaton`] alone is printed through `Display`. Printing relies only on what loading has
//! checked, so it works for every file that loads.

mod automaton;
mod collections;
mod table;
mod tokens;

use crate::engine::automaton::{Automaton, StateId};
use crate::grammar::CompiledParts;
use crate::{Artifact, Error, Grammar};
use std::fmt::{self, Formatter};
use std::iter;
use std::sync::Arc;
use table::TablePrinter;

/// How to read a [`Listing`].
pub const LEGEND: &str = "\
How to read this
  state 3: returns, cost 2    A place in a rule. Rules begin at `start` or an `entry`, and may end
                              where one `returns`. The cost is how many tokens surely finish it.
  [a-z] -> 4                  Take one of these bytes, and go to state 4. A <class> is whole tokens.
  [0-9] call 7, then 4        On these bytes, run the rule at state 7. Then go on from state 4.
  tick, call 7 {1,5}          An edge that ticks adds one to its rule's count of characters or
                              items. This call of the rule must tick from 1 to 5 times.
  (or another way)            Another edge may take the same bytes, here or after the rule ends.
  cost by ticks: 1 (2)+1      The cost of ending after 0, 1, 2... more ticks: here 1, 2, 3...
  [:] member 1 -> 9           In a collection, an edge may open it, add a member, write a separator
                              or close it. It is taken only if the members so far admit that.
  mask                        The tokens that fit from here without running past the rule's end.
                              If the rule may end here, its caller's mask is added.
  hand down overhang 5        Some tokens do run past the end, and are called overhang 5. The
                              caller's `mask for overhang 5` says which of them fit.
  if ...:                     A guard on the rule's count or members. The line needs it to hold.
  check for duplicates        These tokens begin another member, which has to be new.
  cost after: at most 2       The most that finishing the rule costs after one of these tokens.
";

/// The automaton of a grammar and, if it can be read, its mask table.
pub struct Listing(ListingParts);

enum ListingParts {
    Whole(Arc<CompiledParts>),
    /// A table is made of token ids, so it cannot be read without the vocabulary.
    WithoutVocabulary(Box<Automaton>),
}

impl Listing {
    /// The listing of a grammar that has been compiled or loaded.
    pub fn of_grammar(grammar: &Grammar) -> Self {
        Self(ListingParts::Whole(Arc::clone(&grammar.parts)))
    }

    /// The listing of the grammar of this name. The artifact may lack its vocabulary.
    pub fn of_stored(artifact: &Artifact, name: &str) -> Result<Self, Error> {
        if artifact.vocabulary().is_some() {
            Ok(Self::of_grammar(&artifact.grammar(name)?))
        } else {
            Ok(Self(ListingParts::WithoutVocabulary(artifact.automaton(name)?.into())))
        }
    }

    /// The text, in pieces that end with a line break: first a summary, and then each state. It
    /// can be far larger than the grammar, so each piece is made only when it is asked for.
    pub fn pieces(&self) -> impl Iterator<Item = String> {
        let summary = fmt::from_fn(|out| self.write_summary(out)).to_string();
        let states = self.automaton().state_ids();
        let states = states.map(|id| fmt::from_fn(|out| self.write_state(out, id)).to_string());
        iter::once(summary).chain(states)
    }

    fn automaton(&self) -> &Automaton {
        match &self.0 {
            ListingParts::Whole(parts) => &parts.automaton,
            ListingParts::WithoutVocabulary(automaton) => automaton,
        }
    }

    /// The printer of the table, or the reason why there is none.
    fn table_printer(&self) -> Result<TablePrinter<'_>, &'static str> {
        let ListingParts::Whole(parts) = &self.0 else {
            return Err("The mask table is not shown, because it needs the tokenizer.");
        };
        match &parts.table {
            Some(table) => Ok(TablePrinter { table, vocabulary: &parts.vocabulary }),
            None => Err("The file has no mask table, so every mask is computed while decoding."),
        }
    }

    fn write_summary(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self.table_printer() {
            Ok(printer) => printer.write_summary(out)?,
            Err(reason) => writeln!(out, "{reason}")?,
        }
        automaton::write_token_classes(out, self.automaton())?;
        collections::write_collections(out, self.automaton().collections())
    }

    fn write_state(&self, out: &mut Formatter<'_>, id: StateId) -> fmt::Result {
        writeln!(out)?;
        automaton::write_state(out, self.automaton(), id)?;
        if let Ok(printer) = self.table_printer() {
            printer.write_entries(out, id)?;
        }
        Ok(())
    }
}
