// Compiles the modules beside this file, in a temporary copy of the directory.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

export const repository = fileURLToPath(new URL("../..", import.meta.url));
export const work = mkdtempSync(join(tmpdir(), "heff é "));
cpSync(join(repository, "tests/javascript"), work, { recursive: true });
process.on("exit", () => rmSync(work, { recursive: true }));

export function attempt(line, cwd = work) {
  return spawnSync(process.env.HEFF ?? join(repository, "target/debug/heff"), line.split(" "), { cwd, encoding: "utf8" });
}

export function heff(line, cwd = work) {
  const { status, stderr } = attempt(line, cwd);
  assert.deepEqual({ status, stderr }, { status: 0, stderr: "" });
}

export function load(name) {
  heff(`compile ${name}.hf ${name}.out.mjs --backend=esm`);
  return import(pathToFileURL(join(work, `${name}.out.mjs`)));
}

export const tag = ($, ...a) => ({ $, a });
