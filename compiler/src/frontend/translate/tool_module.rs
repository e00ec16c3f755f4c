//! Makes a module of each tool, so that a list with one new tool compiles only that one.
//!
//! The module begins as early in the call as it can: where the tool's name has become unlike all the
//! others. Before that, the calls have to be told apart in one automaton.

use crate::base::Diagnostic;
use crate::base::grammar::module::{Contract, Module};
use crate::frontend::context::Context;
use crate::frontend::modules::KnownModule;
use crate::frontend::spell::{Spelled, Spelling};
use sgc_spec::Meaning;
use sgc_spec::json::Value;
use sgc_spec::request::Tool;

/// A tool's arguments, and the text that its module has around them.
pub(super) struct ToolText<'t> {
    pub spelling: &'t Spelling,
    /// The tool's name, which the rules of its arguments are named after.
    pub name: &'t str,
    pub parameters: Option<Value<'t>>,
    pub extent: Extent<'t>,
}

/// How much of a call a module has.
#[derive(Clone, Copy)]
pub(super) enum Extent<'t> {
    Arguments,
    /// From this end of the name through the arguments, in the options' tool format.
    FromName(&'t str),
    /// From this end of the name to the end of a call with no tool format.
    RestOfBareCall(&'t str),
}

impl ToolText<'_> {
    /// What `spell` gives, as a module if `cx` has modules. `spell` may depend on nothing but this
    /// text and the options.
    pub fn translate(
        &self,
        cx: &mut Context<'_>,
        spell: impl Fn(&mut Context<'_>) -> Result<Spelled, Diagnostic>,
    ) -> Result<Spelled, Diagnostic> {
        let Some(modules) = cx.modules() else { return spell(cx) };
        let name = self.module_name(cx);
        let known = match modules.find(&name) {
            Some(known) => known,
            None => {
                let mut alone = Context::new(cx.source, cx.options, cx.vocabulary, cx.interrupt);
                alone.is_only_compiled = true;
                alone.module_cache = cx.module_cache;
                alone.may_be_followed = cx.may_be_followed;
                let Spelled { expr, shapes } = spell(&mut alone)?;
                // The name does not say what other files hold.
                if alone.has_sought_files {
                    return spell(cx);
                }
                alone.grammar.start = expr;
                let has_remarks = !alone.warnings.is_empty() || !alone.unenforced.is_empty();
                let contract = Contract { is_common: false, ..Contract::common() };
                let module = Module::new(alone.grammar, contract);
                modules.add(name, KnownModule { module, shapes: shapes.into(), has_remarks })
            }
        };
        if known.has_remarks {
            spell(cx)?;
        }
        let expr = cx.grammar.import(&known.module);
        Ok(Spelled { expr, shapes: known.shapes.to_vec() })
    }

    fn module_name(&self, cx: &Context<'_>) -> String {
        let Spelling { notation, is_strict, is_object } = self.spelling;
        let mut name = Meaning::default();
        name.add_word("tool");
        name.add_text(&cx.options.to_string());
        name.add_text(notation.identity());
        for flag in [*is_strict, *is_object, cx.may_be_followed] {
            name.add_word(if flag { "yes" } else { "no" });
        }
        let (extent, end_of_name) = match self.extent {
            Extent::Arguments => ("arguments", ""),
            Extent::FromName(end) => ("from-name", end),
            Extent::RestOfBareCall(end) => ("bare", end),
        };
        name.add_word(extent);
        name.add_text(self.name);
        name.add_text(end_of_name);
        if let Some(parameters) = self.parameters {
            // OpenAPI's `discriminator` takes a schema's key for its name.
            name.add_text(parameters.key().unwrap_or_default());
            name.add_schema(parameters);
        }
        name.into_text()
    }
}

/// The names of a list of tools, sorted.
pub(super) struct ToolNames<'t>(Vec<&'t str>);

impl<'t> ToolNames<'t> {
    pub fn new(tools: &'t [Tool<'_>]) -> Self {
        let mut names: Vec<&str> = tools.iter().map(|tool| &*tool.name).collect();
        names.sort_unstable();
        Self(names)
    }

    /// Cuts one of the names after the first character that no other name has in that place.
    pub fn split<'n>(&self, name: &'n str) -> (&'n str, &'n str) {
        let position = self.0.partition_point(|&other| other < name);
        let neighbours = [position.checked_sub(1), Some(position + 1)].into_iter().flatten();
        let shared_bytes =
            |other: &&str| name.bytes().zip(other.bytes()).take_while(|(a, b)| a == b).count();
        let shared = neighbours.filter_map(|at| self.0.get(at)).map(shared_bytes).max();
        name.split_at(name.ceil_char_boundary(shared.unwrap_or(0) + 1))
    }
}
