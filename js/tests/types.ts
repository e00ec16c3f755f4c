// This file is only type-checked.

import { Artifact, type Message } from "sgc";
import type { Compiler } from "sgc/compiler";
import { z } from "zod";

declare const compiler: Compiler;
const Trip = z.object({ stops: z.array(z.object({ on: z.iso.date().transform(Date.parse) })) });

export const whole: number | undefined = compiler.typed(Trip).parse("").stops[0]?.on;
export const part: string | undefined = compiler.typed(Trip).parsePartial("")?.stops?.[0]?.on;
export const message: Message = compiler.tools([]).parse("");
const loaded = Artifact.fromBytes(new Uint8Array()).grammar().withSchema(Trip);
// @ts-expect-error: a partial result may lack any key.
export const stops: object[] = loaded.parsePartial("").stops;
// @ts-expect-error: the schema has no such key.
export const missing = loaded.parse("").driver;
