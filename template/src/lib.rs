//! Renders a model's chat template as transformers does, and finds out what the model would write.
//!
//! A chat template is a Jinja program that comes with a tokenizer. A model was trained on what
//! Python made of it, so [`ChatTemplate::render`] aims at the same bytes. A template also writes the
//! assistant's earlier turns, which shows how the model calls tools: see [`ChatTemplate::turn`].
//!
//! ```
//! use serde_json::json;
//! use sgc_template::ChatTemplate;
//!
//! let template = ChatTemplate::new("{{ tools | tojson }} {{ ready }}")?;
//! let variables = json!({"tools": [{"name": "<é>"}], "ready": true});
//! assert_eq!(template.render(&variables, None)?, r#"[{"name": "<é>"}] True"#);
//! # Ok::<(), sgc_template::Error>(())
//! ```
//!
//! `sgc-compiler` and `sgc-decode` share this crate. It is not part of sgc's API: anything here may
//! change in any release.

mod clock;
mod environment;
mod error;
mod habits;
mod history;
mod python;
mod source;
mod template;
mod turn;

pub use clock::Clock;
pub use error::Error;
pub use python::json::to_json;
pub use template::ChatTemplate;
pub use turn::{Call, Reply, Turn};
