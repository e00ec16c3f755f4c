//! Prints the collections of an automaton, and what its states and edges say of them.

use super::automaton::shown_cost;
use crate::engine::collection::rules::Rules;
use crate::engine::collection::{Collections, DiagramEdge, Goal, Mark, OutlookId};
use std::fmt::{self, Display, Formatter};

pub(super) fn shown_goal(goal: Goal) -> impl Display {
    fmt::from_fn(move |out| match goal.member_position() {
        Some(position) => write!(out, "member {position}"),
        None if goal == Goal::SEPARATOR => write!(out, "separator"),
        None => write!(out, "close"),
    })
}

/// Writes each collection on a line, and below it a line for each member and edge of its diagram.
pub(super) fn write_collections(out: &mut Formatter<'_>, all: &Collections) -> fmt::Result {
    for id in all.ids() {
        let Rules { collection, members, diagram } = all.rules(id);
        let size = shown_range(collection.min_size, collection.max_size);
        writeln!(out, "collection {id}: size {size}")?;
        for (position, member) in (0..).zip(members) {
            write!(out, "  member {position}: cost {}", shown_cost(member.weight))?;
            if position < collection.required {
                write!(out, ", required")?;
            }
            if member.is_distinct() {
                write!(out, ", distinct")?;
            }
            if !diagram.is_empty() {
                write!(out, ", slot {}, rank {}", member.slot, member.rank)?;
            }
            writeln!(out)?;
        }
        for &DiagramEdge { from, to, slot, member, least, most } in diagram {
            write!(out, "  node {from} -> {to}: slot {slot} has {}", shown_range(least, most))?;
            if member != Goal::NONE {
                write!(out, " of {}", shown_goal(member))?;
            }
            writeln!(out)?;
        }
    }
    Ok(())
}

fn shown_range(least: u32, most: u32) -> impl Display {
    fmt::from_fn(move |out| match most {
        u32::MAX => write!(out, "{least} or more"),
        _ if least == most => write!(out, "{least}"),
        _ => write!(out, "{least} to {most}"),
    })
}

pub(super) fn write_outlook(
    out: &mut Formatter<'_>,
    all: &Collections,
    outlook: OutlookId,
) -> fmt::Result {
    let mut separator = "cost to ";
    for route in all.routes(outlook) {
        write!(out, "{separator}{}: {}", shown_goal(route.goal), shown_cost(route.cost))?;
        separator = ", to ";
    }
    Ok(())
}

pub(super) fn write_mark(out: &mut Formatter<'_>, mark: &Mark) -> fmt::Result {
    if mark.opens() {
        write!(out, "open collection {} ", mark.collection)?;
    }
    for goal in [mark.member, mark.punctuation] {
        if goal != Goal::NONE {
            write!(out, "{} ", shown_goal(goal))?;
        }
    }
    write!(out, "-> {}", mark.target)
}
