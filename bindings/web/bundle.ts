// Puts the page, its worker and the engine into one file.

import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { buildSync } from "esbuild";

const LIMIT = 2_800_000;

function bundle(entry: string, define: Record<string, string> = {}): string {
  return buildSync({ entryPoints: [entry], bundle: true, minify: true, write: false, define }).outputFiles[0]
    .text;
}

const engine = gzipSync(readFileSync("generated/rnc_web_bg.wasm"), { level: 9 }).toString("base64");
const script = bundle("page/main.ts", {
  ENGINE_GZIP: JSON.stringify(engine),
  WORKER_SOURCE: JSON.stringify(bundle("page/worker.ts")),
});
const page = readFileSync("page/index.html", "utf8")
  .replace("<!-- style -->", () => `<style>${bundle("page/style.css")}</style>`)
  .replace("<!-- script -->", () => `<script>${script}</script>`);
const size = Buffer.byteLength(page);
if (size >= LIMIT) throw new Error(`the page has ${size} bytes, and must stay under ${LIMIT}`);
mkdirSync("dist", { recursive: true });
writeFileSync("dist/index.html", page);
console.log(`dist/index.html: ${size} bytes`);
