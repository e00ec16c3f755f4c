//! `sgc_compiler`, and writing artifacts.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use sgc_compiler::{Diagnostic, Format, Options, Report, Source};
use sgc_runtime::ArtifactWriter;
use sgc_vocabulary::internal::{LoadedTokenizer, LocalFiles, MemoryFiles, ModelFiles};

use crate::arguments::{self, Bytes, array, give, optional_string, required};
use crate::grammar::Grammar;
use crate::status::{Failure, Result, Status, guard};
use crate::vocabulary::Vocabulary;

/// Compiles sources for one tokenizer. Making one takes longer than most compiles, so keep it.
pub struct Compiler(sgc_compiler::Compiler);

/// One of a tokenizer's files, such as "tokenizer.json".
#[repr(C)]
pub struct File {
    pub name: *const c_char,
    pub bytes: *const c_char,
    pub length: usize,
}

/// A compile option, named as the command's flag is, such as {"whitespace", "compact"}. A flag with
/// no value takes "true" or "false".
#[repr(C)]
pub struct CompileOption {
    pub name: *const c_char,
    pub value: *const c_char,
}

fn compiler_for(files: &dyn ModelFiles) -> Result<Box<Compiler>> {
    let LoadedTokenizer { definition, vocabulary, .. } =
        LoadedTokenizer::from_files(files, None).map_err(bad_tokenizer)?;
    let template = definition.template_for_tools();
    let compiler = sgc_compiler::Compiler::new(&vocabulary).with_chat_template(template);
    Ok(Box::new(Compiler(compiler)))
}

fn bad_tokenizer(error: sgc_vocabulary::Error) -> Failure {
    Failure::new(Status::SgcTokenizer, error)
}

/// A compiler for a model's folder, a GGUF file or a tokenizer file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sgc_compiler_open(
    path: *const c_char,
    out: Option<&mut MaybeUninit<Box<Compiler>>>,
) -> Status {
    guard(|| {
        // SAFETY: the header's rule for pointers.
        let path = required(unsafe { optional_string(path, "path") }?, "path")?;
        give(out, || compiler_for(&LocalFiles::new(path.as_ref()).map_err(bad_tokenizer)?))
    })
}

/// A compiler for the files of a model's folder, which are in memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sgc_compiler_from_files(
    files: *const File,
    count: usize,
    out: Option<&mut MaybeUninit<Box<Compiler>>>,
) -> Status {
    guard(|| {
        let mut contents = Vec::new();
        // SAFETY: the header's rule for pointers, which holds for those inside a file too.
        unsafe {
            for file in array(files, count, "files")? {
                let name = required(optional_string(file.name, "name")?, "name")?;
                contents.push((name, array(file.bytes.cast::<u8>(), file.length, "bytes")?));
            }
        }
        give(out, || compiler_for(&MemoryFiles(&contents)))
    })
}

/// The vocabulary that it compiles for.
#[unsafe(no_mangle)]
pub extern "C" fn sgc_compiler_vocabulary(
    compiler: Option<&Compiler>,
    out: Option<&mut MaybeUninit<Box<Vocabulary>>>,
) -> Status {
    guard(|| {
        let vocabulary = required(compiler, "compiler")?.0.vocabulary();
        give(out, || Ok(Box::new(Vocabulary(vocabulary.clone()))))
    })
}

/// Compiles a source to a grammar called `name`. `format` is one of the command's, such as
/// "json-schema", "gbnf" or "regex", or NULL to tell it from the text. Unless `warnings` is NULL, it
/// gets the text of any warnings. Give the calling thread 2 MiB of stack or more.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sgc_compiler_compile(
    compiler: Option<&Compiler>,
    name: *const c_char,
    format: *const c_char,
    text: *const c_char,
    length: usize,
    options: *const CompileOption,
    option_count: usize,
    out: Option<&mut MaybeUninit<Box<Grammar>>>,
    warnings: Option<&mut MaybeUninit<Bytes>>,
) -> Status {
    guard(|| {
        let (compiler, out) = (&required(compiler, "compiler")?.0, required(out, "out")?);
        // SAFETY: the header's rule for pointers.
        let (name, format, text, options) = unsafe {
            let name = required(optional_string(name, "name")?, "name")?;
            let text = arguments::text(text, length, "text")?;
            (name, optional_string(format, "format")?, text, read_options(options, option_count)?)
        };
        let failed =
            |report: Report| Failure::new(Status::SgcCompile, report.to_string().trim_end());
        let source = match format.map(str::parse::<Format>).transpose().map_err(Failure::invalid)? {
            Some(format) => Source::new(name, format, text),
            None => Source::detect(name, text).map_err(|error| failed(error.into()))?,
        };
        let report = |diagnostic: &Diagnostic| diagnostic.report(&source, name);
        let compiled =
            compiler.compile(&source, &options).map_err(|error| failed(report(&error)))?;
        if let Some(warnings) = warnings {
            let reports =
                compiled.warnings().iter().map(|it| report(it).into_warning().to_string());
            warnings.write(Bytes::new(reports.collect::<Vec<_>>().join("\n")));
        }
        out.write(Box::new(Grammar(compiled.into_grammar())));
        Ok(())
    })
}

/// # Safety
///
/// `given` points to `count` options, whose strings are NULL or end with NUL.
unsafe fn read_options(given: *const CompileOption, count: usize) -> Result<Options> {
    let mut options = Options::default();
    // SAFETY: the caller promises it.
    unsafe {
        for option in array(given, count, "options")? {
            let name = required(optional_string(option.name, "name")?, "name")?;
            let value = required(optional_string(option.value, "value")?, "value")?;
            options.set(name, value).map_err(Failure::invalid)?;
        }
    }
    Ok(options)
}

#[unsafe(no_mangle)]
pub extern "C" fn sgc_compiler_free(compiler: Option<Box<Compiler>>) {
    drop(compiler);
}

/// The bytes of a .sgc file with these grammars, which differ in name. A thin file leaves the
/// vocabulary out.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sgc_artifact_write(
    vocabulary: Option<&Vocabulary>,
    grammars: *const Option<&Grammar>,
    count: usize,
    thin: bool,
    out: Option<&mut MaybeUninit<Bytes>>,
) -> Status {
    guard(|| {
        let mut writer = ArtifactWriter::new(&required(vocabulary, "vocabulary")?.0).thin(thin);
        // SAFETY: the header's rule for pointers.
        for &grammar in unsafe { array(grammars, count, "grammars") }? {
            writer.add(&required(grammar, "grammar")?.0)?;
        }
        give(out, || Ok(Bytes::new(writer.to_bytes())))
    })
}
