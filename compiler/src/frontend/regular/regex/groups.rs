//! Parses what stands in parentheses: groups, look-around, flags and comments.
//!
//! Nothing is captured, so a named group is the same as any other.

use super::parse::RegexParser;
use super::tree::{Lookaround, RegexNode};
use crate::base::{Code, Diagnostic};
use crate::frontend::regular::Result;

/// The deepest nesting of groups, whatever the limits say. The passes over a pattern recurse, and
/// this keeps them from overflowing the stack.
pub(super) const MAX_NESTING: usize = 128;

/// What the opening of a group says that it is.
enum GroupOpening {
    Plain,
    Look(Lookaround),
    /// A comment or a setting of flags, which has been read up to and past its `)`.
    Complete,
}

impl RegexParser<'_> {
    /// Reads the rest of a group whose `(` is at `start`. One that holds no pattern gives `None`.
    pub fn group(&mut self, start: usize) -> Result<Option<RegexNode>> {
        let outer_flags = self.flags;
        let lookaround = match self.group_opening(start)? {
            GroupOpening::Plain => None,
            GroupOpening::Look(kind) => Some(kind),
            // Flags that are set this way last to the end of the enclosing group.
            GroupOpening::Complete => return Ok(None),
        };
        self.allowance.interrupt.check()?;
        let limit = self.allowance.limits.nesting.min(MAX_NESTING);
        if self.depth >= limit {
            let message = format!("groups are nested more than {limit} deep");
            return Err(Diagnostic::new(Code::TooDeep, message).at(start..self.position));
        }

        self.depth += 1;
        let inner = self.alternatives()?;
        self.depth -= 1;
        self.flags = outer_flags;
        if !self.eat(")") {
            return Err(self.unclosed(start, '(', ')'));
        }
        Ok(Some(match lookaround {
            Some(kind) => kind.of(inner),
            None => inner,
        }))
    }

    fn group_opening(&mut self, start: usize) -> Result<GroupOpening> {
        if !self.eat("?") {
            return Ok(GroupOpening::Plain);
        }
        for (sign, kind) in [
            ("=", Lookaround::Ahead),
            ("!", Lookaround::NotAhead),
            ("<=", Lookaround::Behind),
            ("<!", Lookaround::NotBehind),
        ] {
            if self.eat(sign) {
                return Ok(GroupOpening::Look(kind));
            }
        }
        if self.eat("#") {
            return match self.take_until(')') {
                Some(_) => Ok(GroupOpening::Complete),
                None => Err(self.unclosed(start, '(', ')')),
            };
        }
        if self.eat("P=") {
            self.take_until(')');
            return Err(self.unsupported_backreference(start));
        }
        if self.eat("<") || self.eat("P<") {
            return match self.take_until('>') {
                Some(name) if is_group_name(name) => Ok(GroupOpening::Plain),
                _ => Err(self.invalid(start, "a named group starts with `(?<name>`")),
            };
        }
        self.group_flags(start)
    }

    /// Reads and applies flags such as `i-s`, up to and past the `:` or `)` that ends them.
    fn group_flags(&mut self, start: usize) -> Result<GroupOpening> {
        let mut enable = true;
        loop {
            let Some(flag) = self.take_char() else { return Err(self.unclosed(start, '(', ')')) };
            match flag {
                ':' => return Ok(GroupOpening::Plain),
                ')' => return Ok(GroupOpening::Complete),
                '-' if enable => enable = false,
                'i' => self.flags.ignore_case = enable,
                'm' => self.flags.multiline = enable,
                's' => self.flags.dot_all = enable,
                'x' => self.flags.verbose = enable,
                'U' => self.flags.swap_greed = enable,
                'u' => self.flags.unicode = enable,
                'a' => self.flags.unicode = !enable,
                _ => return Err(self.unknown_flag(start, flag)),
            }
        }
    }

    fn unknown_flag(&self, start: usize, flag: char) -> Diagnostic {
        match flag {
            '>' => self.unsupported(start, "atomic group").with_help("write `(?:`"),
            '(' => self.unsupported(start, "conditional group"),
            'R' | 'P' | '&' | '0'..='9' => self.unsupported(start, "recursive group"),
            _ => self.invalid(start, format!("`{flag}` is not a flag or a kind of group")),
        }
    }
}

fn is_group_name(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_$.".contains(c))
}
