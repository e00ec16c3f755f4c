// What browser.test.js has Chromium run.

import { replayGolden } from "./golden.js";

async function readText(url) {
  return (await fetch(url)).text();
}

async function run() {
  const sgc = await import("./node_modules/sgc/dist/index.js");
  const counts = await replayGolden(sgc, new URL("fixtures/golden/", location.href), readText);

  const { Compiler } = await import("./node_modules/sgc/dist/compiler.js");
  const compiler = await Compiler.load("fixtures/tokenizers/byte-level");
  const source = await readText("grammars/order.schema.json");
  const bytes = compiler.compileToBytes(source, { name: "order.schema" });
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", bytes));
  return { ...counts, digest: btoa(String.fromCharCode(...digest)), browser: navigator.userAgent };
}

const report = await run().catch((error) => ({ error: error.stack }));
await fetch("report", { method: "POST", body: JSON.stringify(report) });
