//! A parsed template, and rendering it within bounds.

use crate::environment::environment;
use crate::habits::Habits;
use crate::python::{self, json};
use crate::{Clock, Error, source};
use minijinja::{Environment, Value};
use serde_json::Value as Json;
use std::sync::OnceLock;

/// The template's name in its environment.
const NAME: &str = "chat template";

/// A render has this much fuel, and more for each byte of its variables. A unit of fuel pays for
/// one step or for 64 bytes of text, so it bounds both time and memory.
const BASE_FUEL: u64 = 1_000_000;
const FUEL_PER_BYTE: u64 = 200;
const MAX_FUEL: u64 = 32_000_000;

/// A model's chat template.
pub struct ChatTemplate {
    environment: Environment<'static>,
    pub(crate) habits: OnceLock<Habits>,
}

impl ChatTemplate {
    /// Parses the Jinja text of a template.
    pub fn new(source: &str) -> Result<Self, Error> {
        let mut environment = environment().map_err(Error::from_jinja)?;
        environment.add_template_owned(NAME, source::rewrite(source)).map_err(Error::from_jinja)?;
        Ok(Self { environment, habits: OnceLock::new() })
    }

    /// Renders the template with the members of the object `variables`. As in transformers, `tools`
    /// and `documents` are none unless they are given. With no clock, `strftime_now` is undefined.
    pub fn render(&self, variables: &Json, clock: Option<Clock>) -> Result<String, Error> {
        let mut context = vec![("tools".into(), ().into()), ("documents".into(), ().into())];
        if let Some(clock) = clock {
            let strftime_now = Value::from_function(move |pattern: &str| clock.format(pattern));
            context.push((Value::from("strftime_now"), strftime_now));
        }
        context.extend(python::members(&json::to_value(variables)));

        let bytes = variables.to_string().len() as u64;
        // A clone shares the parsed template.
        let mut environment = self.environment.clone();
        environment.set_fuel(Some(MAX_FUEL.min(BASE_FUEL + FUEL_PER_BYTE * bytes)));
        let template = environment.get_template(NAME).map_err(Error::from_jinja)?;
        template.render(Value::from_pairs(context)).map_err(Error::from_jinja)
    }
}
