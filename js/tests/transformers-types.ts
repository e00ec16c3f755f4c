// This file is only type-checked.

import { LogitsProcessorList, pipeline } from "@huggingface/transformers";
import type { Grammar } from "sgc";
import { logitsProcessor } from "sgc/transformers";

declare const grammar: Grammar<{ city: string }>;
const generator = await pipeline("text-generation", "a/model");
const processor = logitsProcessor(grammar, generator.tokenizer);
const processors = new LogitsProcessorList();
processors.push(processor);
await generator("Hello", { logits_processor: processors });
export const city: string = processor.result().city;
