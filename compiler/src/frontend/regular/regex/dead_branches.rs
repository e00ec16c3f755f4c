//! Finds an alternative that a backtracking engine never takes, such as the second of `<|<=`.
//!
//! An alternative is dead if the pattern describes fewer texts without it, but the engine consumes
//! the same ones. That test builds two automata of the whole pattern, so it is made only for the
//! alternatives that have a text which loses to an earlier one.

use super::Regex;
use super::tree::RegexNode;
use crate::base::Allowance;
use crate::frontend::regular::Dfa;

/// How many alternatives get the full test. A warning is not worth quadratic time.
const MAX_SUSPECTS: usize = 16;

/// An alternative that may be dead, and the shortest of its texts that loses.
struct Suspect<'a> {
    branch: &'a RegexNode,
    example: String,
}

impl Regex {
    /// A text of the first dead alternative, where `consumed` is what [`Self::preferred`] gives.
    pub fn dead_branch_example(&self, consumed: &Dfa, allowance: Allowance) -> Option<String> {
        let described = self.whole(allowance).ok()?;
        let mut suspects = Vec::new();
        self.root.find_suspects(&mut suspects, allowance);
        let is_dead = |suspect: &Suspect<'_>| {
            let rest = Self { root: self.root.without(suspect.branch) };
            rest.preferred(allowance).is_ok_and(|texts| texts == *consumed)
                && rest.whole(allowance).is_ok_and(|texts| texts != described)
        };
        suspects.into_iter().take(MAX_SUSPECTS).find(is_dead).map(|suspect| suspect.example)
    }
}

impl RegexNode {
    fn find_suspects<'a>(&'a self, suspects: &mut Vec<Suspect<'a>>, allowance: Allowance) {
        let operands = match self {
            Self::Chars(_) | Self::Look { .. } => return,
            Self::Seq(items) | Self::Alt(items) => &items[..],
            Self::Repeat { item, .. } => std::slice::from_ref(&**item),
        };
        let alone = |node: &Self| Regex { root: node.clone() };
        if matches!(self, Self::Alt(_))
            && let Ok(consumed) = alone(self).preferred(allowance)
        {
            for branch in &operands[1..] {
                let texts = alone(branch).whole(allowance);
                let lost = texts.and_then(|texts| texts.minus(&consumed, allowance));
                let losing = lost.ok().and_then(|texts| texts.shortest());
                suspects.extend(losing.map(|example| Suspect { branch, example }));
            }
        }
        for operand in operands {
            operand.find_suspects(suspects, allowance);
        }
    }

    /// A copy that lacks the alternative at the address `branch`.
    fn without(&self, branch: &Self) -> Self {
        let others = |items: &[Self]| {
            let kept = items.iter().filter(|&item| !std::ptr::eq(item, branch));
            kept.map(|item| item.without(branch)).collect()
        };
        match self {
            Self::Chars(_) | Self::Look { .. } => self.clone(),
            Self::Seq(items) => Self::Seq(others(items)),
            Self::Alt(items) => Self::Alt(others(items)),
            Self::Repeat { item, bounds, lazy } => {
                Self::Repeat { item: Box::new(item.without(branch)), bounds: *bounds, lazy: *lazy }
            }
        }
    }
}
