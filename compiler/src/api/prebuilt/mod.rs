//! The grammars of a deployment's artifacts, found by the sources that they were built from.
//!
//! They are kept apart from the compile cache, because only they may answer a caller with other
//! values than the defaults for the options that the caller does not give.

mod likeness;
#[cfg(test)]
mod tests;

use crate::api::cache::Cache;
use crate::api::compiler::{Compiled, Compiler};
use crate::api::record;
use crate::api::report::escape_controls;
use crate::base::{Allowance, Diagnostic, Interrupt, Options};
use crate::frontend::source::Source;
use crate::frontend::translate::bare;
use likeness::Likeness;
use sgc_runtime::Grammar;

/// The share of their facts that two sources have in common, from which they are a near miss.
const NEAR: f64 = 0.6;

/// A source, with the options that a caller has given for it.
#[derive(Clone)]
pub struct Wanted {
    source: Source,
    /// The name and value of each option that was given.
    given: Vec<(String, String)>,
    /// The defaults, with those set.
    options: Options,
}

/// Grammars that were built ahead of time.
#[derive(Default)]
pub struct Prebuilt {
    groups: Vec<Group>,
}

/// The grammars that have one set of options.
struct Group {
    options: Options,
    /// Those of the options that the sources set for themselves, as a request can. They were one
    /// client's wish and not the deployment's, so a caller has to ask for them.
    own_options: Vec<(String, String)>,
    grammars: Cache,
    /// The name and source of each grammar.
    likenesses: Vec<(String, Likeness)>,
}

impl Wanted {
    /// Fails if `given` has an unknown name or a bad value.
    pub fn new(source: Source, given: Vec<(String, String)>) -> Result<Self, Diagnostic> {
        let options = Options::default().with_all(&given)?;
        Ok(Self { source, given, options })
    }

    /// What is to be compiled.
    pub fn source(&self) -> &Source {
        &self.source
    }

    /// The name and value of each option that was given. A later one overrides an earlier one.
    pub fn given(&self) -> &[(String, String)] {
        &self.given
    }

    /// The options to compile it with.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// The constraint of a request by itself, with the options that the request sets as given
    /// ones. Any other source stays as it is.
    pub fn bare(&self, interrupt: &Interrupt) -> Result<Self, Diagnostic> {
        match bare::of(&self.source, &self.options, interrupt)? {
            Some(bare) => Self::new(bare.source, [self.given.clone(), bare.options].concat()),
            None => Ok(self.clone()),
        }
    }
}

impl Prebuilt {
    /// Makes `grammar` answer for the source that it records, and for the bare form of that.
    pub fn add(&mut self, grammar: &Grammar) -> Result<(), Diagnostic> {
        let mut info = grammar.info()?;
        let (source, options) = Source::recorded(&info)?;
        let interrupt = &Interrupt::default();
        let allowance = Allowance::new(&options.limits, interrupt);
        let bare = bare::of(&source, &options, interrupt)?;
        let Some(bare) = bare.filter(|bare| bare.has_grammar_of_request(allowance)) else {
            return self.group(options, Vec::new()).add(grammar.clone(), &source);
        };
        let bare_options = options.with_all(&bare.options)?;
        self.group(options, Vec::new()).grammars.preload_grammar(grammar.clone())?;
        record::restate(&mut info, &bare.source, &bare_options);
        self.group(bare_options, bare.options).add(grammar.with_info(info), &bare.source)
    }

    fn group(&mut self, options: Options, own_options: Vec<(String, String)>) -> &mut Group {
        let is_same = |group: &Group| group.options == options && group.own_options == own_options;
        let index = self.groups.iter().position(is_same).unwrap_or(self.groups.len());
        if index == self.groups.len() {
            let (grammars, likenesses) = (Cache::new(), Vec::new());
            self.groups.push(Group { options, own_options, grammars, likenesses });
        }
        &mut self.groups[index]
    }

    /// A grammar of this source that agrees with every option that was given, and by preference
    /// has the defaults for the others.
    pub fn find(&self, compiler: &Compiler, wanted: &Wanted) -> Option<Compiled> {
        // An artifact records what each `auto` stood for.
        let settled = compiler.settled(&wanted.options).ok();
        let is_exact = |group: &Group| settled.as_deref() == Some(&group.options);
        let mut groups: Vec<_> =
            self.groups.iter().filter(|group| is_exact(group) || group.suits(wanted)).collect();
        groups.sort_by_key(|group| !is_exact(group));
        let look_in = |group: &Group| group.grammars.get(compiler, &wanted.source, &group.options);
        groups.into_iter().find_map(look_in)
    }

    /// For a source that no grammar answers: why the most similar one does not, if any is similar.
    pub fn near_miss(&self, wanted: &Wanted) -> Option<String> {
        if self.groups.is_empty() {
            return None;
        }
        let asked = Likeness::of(&wanted.source);
        let mut nearest = None;
        let mut best_share = NEAR;
        for group in &self.groups {
            for (name, built) in &group.likenesses {
                let share = asked.share_in_common(built);
                if share >= best_share {
                    (nearest, best_share) = (Some((group, name, built)), share);
                }
            }
        }
        let (group, name, built) = nearest?;
        let reason = match asked.difference_from(built) {
            Some(difference) => difference,
            None if group.suits(wanted) => return None,
            None => format!("it wants `{}`, and that has `{}`", wanted.options, group.options),
        };
        let message = format!("it is close to the prebuilt grammar `{name}`, but {reason}");
        Some(escape_controls(&message).to_string())
    }
}

impl Group {
    fn add(&mut self, grammar: Grammar, source: &Source) -> Result<(), Diagnostic> {
        self.likenesses.push((grammar.name().into(), Likeness::of(source)));
        self.grammars.preload_grammar(grammar)
    }

    fn suits(&self, wanted: &Wanted) -> bool {
        self.options.agree_with(&wanted.given) && wanted.options.agree_with(&self.own_options)
    }
}
