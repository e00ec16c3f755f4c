import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { test } from "node:test";
import { checkout, compileNatively, smallTokenizer } from "./common.js";

const TYPES = { html: "text/html", js: "text/javascript" };

/** Serves this folder and the checkout's public files, and emits what the page posts. */
function serve() {
  const server = createServer(async (request, response) => {
    if (request.method === "POST") server.emit("report", await json(request));
    const { pathname } = new URL(request.url, "http://localhost");
    const path = (/^\/(fixtures|grammars)\//.test(pathname) ? checkout : ".") + pathname;
    const type = TYPES[path.split(".").at(-1)] ?? "application/octet-stream";
    response.writeHead(existsSync(path) ? 200 : 404, { "content-type": type });
    response.end(existsSync(path) ? readFileSync(path) : "");
  });
  return server.listen(0, "127.0.0.1");
}

function openInChromium(url) {
  const flags = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    `--user-data-dir=${mkdtempSync("profile-")}`,
    // Chromium does not start as root with its sandbox on.
    ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
  ];
  return spawn(process.env.CHROMIUM ?? "chromium", [...flags, url], { stdio: "ignore" });
}

test("Chromium has the golden masks and the native bytes", { timeout: 300_000 }, async (t) => {
  const server = serve();
  t.after(() => server.close());
  await once(server, "listening");
  const browser = openInChromium(`http://127.0.0.1:${server.address().port}/page.html`);
  const exit = once(browser, "exit");
  const [report] = await Promise.race([once(server, "report"), exit]);
  browser.kill();
  await exit;

  assert.equal(report.error, undefined);
  assert.ok(report.masks > 100 && report.turns > 3);
  const native = compileNatively(`${checkout}/grammars/order.schema.json`, smallTokenizer);
  assert.equal(report.digest, createHash("sha256").update(native).digest("base64"));
  t.diagnostic(`${report.masks} masks in ${report.browser}`);
});
