//! Checks and times one device, with no files and no network. `tools/gpu-kit` packs it to go.

mod draws;
mod random_model;
mod steps;

use std::ops::ControlFlow;
use std::time::Instant;

use serde_json::{Value, json};
use sgc_compiler::{Compiler, Format, Options, Source};
use sgc_decode::candle::{DType, Device};
use sgc_decode::{Decoder, Model, Request, SamplingParams, Transformer};
use sgc_runtime::Grammar;
use sgc_tokenizer::{Repository, Tokenizer};

use crate::{Result, masks, speed};

const DTYPES: [DType; 3] = [DType::F32, DType::F16, DType::BF16];
const PROMPT: &str = "Describe a cat named Tom, aged 3.\n- name (string)\n- age (integer)\n";

#[derive(clap::Args)]
pub struct Args {
    /// The parts to run; all by default
    parts: Vec<Part>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Part {
    Steps,
    Masks,
    Draws,
    Logits,
    Outputs,
}

/// What the parts share.
struct Kit<'a> {
    device: &'a Device,
    files: Repository,
    tokenizer: Tokenizer,
    prompt: Vec<u32>,
    /// Each schema with its grammar.
    schemas: Vec<(Value, Grammar)>,
}

/// Runs every part, even after one has failed.
pub fn run(args: &Args, device: &Device) -> Result<()> {
    let started = Instant::now();
    let folder = tempfile::tempdir()?;
    random_model::write(folder.path())?;
    let kit = Kit::new(Repository::from_path(folder.path())?, device)?;

    // The steps are timed first, before anything else can warm the device up.
    type Check = fn(&Kit) -> Result<()>;
    let parts: [(Part, &str, Check); 5] = [
        (Part::Steps, "The first step and later ones", time_steps),
        (Part::Masks, "Masks against a plain loop", |kit| masks::run(kit.device)),
        (Part::Draws, "Draws against a plain sort", |kit| draws::check(kit.device, &kit.tokenizer)),
        (Part::Logits, "Logits against the CPU's", compare_logits),
        (Part::Outputs, "Outputs against their schemas", validate_outputs),
    ];
    let mut failures = 0;
    for (part, title, check) in parts {
        if args.parts.is_empty() || args.parts.contains(&part) {
            println!("\n## {title}\n");
            if let Err(error) = check(&kit) {
                println!("FAILED: {error}");
                failures += 1;
            }
        }
    }
    let seconds = started.elapsed().as_secs_f64();
    if failures > 0 {
        return Err(format!("{failures} of the parts failed on {:?}", device.location()).into());
    }
    println!("\nAll passed on {:?}, in {seconds:.0} s.", device.location());
    Ok(())
}

impl<'a> Kit<'a> {
    fn new(files: Repository, device: &'a Device) -> Result<Self> {
        let tokenizer = Tokenizer::from_repository(&files)?;
        let compiler = Compiler::new(tokenizer.vocabulary());
        let mut schemas = Vec::new();
        for schema in example_schemas() {
            let source = Source::new("kit", Format::JsonSchema, schema.to_string());
            schemas.push((schema, compiler.compile(&source, &Options::default())?.into_grammar()));
        }
        Ok(Self { device, files, prompt: tokenizer.encode(PROMPT)?, tokenizer, schemas })
    }
}

/// The first has no short text, so that every output of a batch lasts while its steps are timed.
fn example_schemas() -> [Value; 3] {
    let pet = json!({
        "type": "object",
        "properties": {
            "name": {"type": "string", "maxLength": 12},
            "age": {"type": "integer", "minimum": 0, "maximum": 30},
            "kind": {"enum": ["cat", "dog", "goldfish"]},
        },
        "required": ["name", "age", "kind"],
        "additionalProperties": false,
    });
    let code = json!({"type": "string", "pattern": "^[A-Z]{2}-[0-9]{3}$"});
    let item = json!({"anyOf": [code, {"type": "string", "format": "date"}, {"type": "boolean"}]});
    [pet, json!({"type": "array", "items": item, "minItems": 2}), json!({"type": "object"})]
}

fn time_steps(kit: &Kit) -> Result<()> {
    let started = Instant::now();
    let model = Transformer::load(&kit.files, kit.device, None)?;
    println!(
        "The model loaded in {:.2} s, as {:?}.\n",
        started.elapsed().as_secs_f64(),
        model.dtype()
    );
    steps::time(&model, &kit.tokenizer, &kit.prompt, &kit.schemas[0].1)?;
    println!("\n{}", speed::pass_costs(&model)?);
    Ok(())
}

fn compare_logits(kit: &Kit) -> Result<()> {
    let logits = |device, dtype| -> Result<Vec<f32>> {
        let model = Transformer::load(&kit.files, device, Some(dtype))?;
        let (known, last) = kit.prompt.split_at(kit.prompt.len() - 5);
        let mut cache = model.new_cache();
        model.forward(known, &mut cache)?;
        let logits = model.forward_each(last, &mut cache)?.to_device(&Device::Cpu)?;
        Ok(logits.to_dtype(DType::F32)?.flatten_all()?.to_vec1()?)
    };
    let expected = logits(&Device::Cpu, DType::F32)?;
    // The logits spread over about 1 to either side.
    for (dtype, tolerance) in DTYPES.into_iter().zip([0.01, 0.05, 0.3]) {
        let found = logits(kit.device, dtype)?;
        let gaps = found.iter().zip(&expected).map(|(found, expected)| (found - expected).abs());
        let widest = gaps.max_by(f32::total_cmp).unwrap_or(f32::NAN);
        println!("{dtype:?} is within {widest:.5} of F32 on the CPU.");
        if widest.is_nan() || widest > tolerance {
            return Err(format!("that is more than {tolerance}").into());
        }
    }
    Ok(())
}

fn validate_outputs(kit: &Kit) -> Result<()> {
    let settings = [
        json!({"temperature": 0}),
        json!({"temperature": 0.8, "n": 4}),
        json!({"top_k": 20, "top_p": 0.9, "min_p": 0.01, "n": 4}),
        json!({"frequency_penalty": 1, "logprobs": 1}),
        json!({"beam_width": 2}),
    ];
    let mut cases = Vec::new();
    for (schema, grammar) in &kit.schemas {
        for settings in &settings {
            let mut params: SamplingParams = serde_json::from_value(settings.clone())?;
            (params.max_tokens, params.seed) = (Some(48), Some(cases.len() as i64));
            cases.push((schema, grammar, params));
        }
    }
    for dtype in DTYPES {
        let model = Transformer::load(&kit.files, kit.device, Some(dtype))?;
        let requests = cases
            .iter()
            .map(|(_, grammar, params)| Request::new(&kit.prompt, Some(grammar), params));
        let mut results = Vec::new();
        Decoder::new(&model, &kit.tokenizer).generate_all(requests, 8, |_, result| {
            results.push(result);
            ControlFlow::Continue(())
        })?;

        let (mut outputs, mut accepted) = (0, 0);
        for ((schema, ..), result) in cases.iter().zip(results) {
            let validator = jsonschema::options().should_validate_formats(true).build(schema)?;
            let generation = result?;
            accepted += generation.stats.accepted_tokens;
            for output in generation.completions {
                if !serde_json::from_str(&output.text).is_ok_and(|value| validator.is_valid(&value))
                {
                    return Err(format!("{dtype:?} gave {:?} for {schema}", output.text).into());
                }
                outputs += 1;
            }
        }
        println!(
            "{dtype:?}: all {outputs} outputs are valid, with {accepted} drafted tokens in them."
        );
    }
    Ok(())
}
