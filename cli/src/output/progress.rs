//! Progress bars. They are drawn only on a terminal, and not with `--quiet`.

use super::{Output, VERB_WIDTH, printable, size};
use crate::batch::JobProgress;
use indicatif::{ProgressBar, ProgressStyle};
use sgc_tokenizer::Progress;
use std::sync::Mutex;

impl Output {
    /// A bar of `steps` steps. `counter` is an indicatif template for the text beside it.
    pub fn progress_bar(&self, verb: &'static str, steps: u64, counter: &str) -> ProgressBar {
        let template =
            format!("{{prefix:>{VERB_WIDTH}.cyan.bold}} [{{bar:25}}] {counter} {{wide_msg}}");
        let style = ProgressStyle::with_template(&template).expect("the templates are valid");
        let bar = if self.quiet { ProgressBar::hidden() } else { ProgressBar::new(steps) };
        bar.with_style(style.progress_chars("=> ")).with_prefix(verb)
    }

    /// A bar for a batch of `jobs` compiles.
    pub fn compile_bar(&self, jobs: usize) -> Box<dyn JobProgress> {
        Box::new(CompileBar(self.progress_bar("Compiling", jobs as u64, "{pos}/{len}")))
    }

    /// A callback that gives each file that is downloaded a status line and a bar.
    pub fn download_bar(&self) -> impl Fn(Progress<'_>) + Send + Sync + use<> {
        let out = self.clone();
        let current_bar = Mutex::new(None);
        move |progress| {
            let Ok(mut current_bar) = current_bar.lock() else { return };
            let bar = current_bar.get_or_insert_with(|| {
                let size = size(progress.total as usize);
                out.status("Downloading", format!("{} ({size})", progress.file));
                out.progress_bar("", progress.total, "{bytes} at {bytes_per_sec}, {eta} left")
            });
            bar.set_position(progress.done);
            if progress.done >= progress.total {
                bar.finish_and_clear();
                *current_bar = None;
            }
        }
    }
}

struct CompileBar(ProgressBar);

impl JobProgress for CompileBar {
    fn started(&self, grammar_name: &str) {
        self.0.set_message(printable(grammar_name));
    }

    fn finished(&self) {
        self.0.inc(1);
    }
}

impl Drop for CompileBar {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}
