//! `sgc parse`: a finished output as JSON. It takes the same arguments as `sgc check`.

use crate::check::{Args, Checker, Text};
use crate::error::{Code, Error, Result, Status};
use crate::output::Output;
use serde_json::json;

pub fn run(args: Args, out: &Output) -> Result<Status> {
    args.for_each_text(out, |checker, text| parse(checker, text, out))
}

fn parse(checker: &Checker<'_>, text: &Text<'_>, out: &Output) -> Result<Status> {
    let output = str::from_utf8(&text.bytes[text.part.clone()]);
    let output =
        output.map_err(|error| Error::new(Code::InvalidEncoding, error).in_file(text.name))?;
    let mut parsed = checker.grammar.parse(output);
    if let Err(sgc_runtime::Error::TextRefused { .. }) = parsed {
        // An editor or `echo` adds what the model did not write.
        let bare = output.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']);
        parsed = checker.grammar.parse(bare);
    }
    match parsed {
        Ok(parsed) => out.line(parsed.to_json()).map(|()| Status::Success),
        Err(error @ sgc_runtime::Error::Unfinished) => {
            let error = Error::new(Code::Unfinished, error).in_file(text.name);
            let error = error.with_help("it may have been cut off by a limit on tokens");
            out.finding(&error.into_report(), json!({})).map(|()| Status::Finding)
        }
        Err(_) if checker.report_rejection(text)? => Ok(Status::Finding),
        Err(error) => Err(Error::new(Code::Rejected, error).in_file(text.name)),
    }
}
