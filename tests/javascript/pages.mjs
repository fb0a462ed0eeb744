// The pages of examples/pages, and browser.dom, in Chromium.
import assert from "node:assert/strict";
import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import test from "node:test";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import { open, photograph, serve, texts } from "./browser.js";
import { heff, repository, work } from "./support.js";

const project = join(work, "pages");
cpSync(join(repository, "examples/pages"), project, { recursive: true });
heff("build", project);
const openFile = (path) => open(pathToFileURL(path).href);

test("the counter counts, from a file, and adds no global", async () => {
  const page = await openFile(join(project, "counter.html"));
  const [less, more] = await page.$$("button");
  for (const button of [more, more, more, less]) await button.click();
  assert.deepEqual([await texts(page, "output"), page.errors], [["2"], []]);
  await photograph(page, "counter");
  const globals = () => Object.keys(window);
  assert.deepEqual(await page.evaluate(globals), await (await openFile(join(project, "style.css"))).evaluate(globals));
});

test("the counter's script is under 5 KB gzipped", () => {
  assert.ok(gzipSync(readFileSync(join(project, ".heff/bin/counter.js"))).length < 5000);
});

test("the clock ticks", async () => {
  const page = await openFile(join(project, "clock.html"));
  const [first] = await texts(page, "output");
  assert.match(first, /^\d\d:\d\d:\d\d$/);
  await page.waitForFunction((old) => document.querySelector("output").textContent !== old, {}, first);
  assert.deepEqual(page.errors, []);
  await photograph(page, "clock");
});

test("the to-do list fetches its items, and takes new ones as text", async () => {
  const url = (await serve(project)) + "/todo.html";
  const page = await open(url);
  await page.waitForSelector("li");
  await page.type("main > input", " <b>naïve</b> ");
  await page.click("button");
  await page.click("button");
  await page.click("li input");
  assert.deepEqual(await texts(page, "li"), ["Water the plants", "Book the café", "<b>naïve</b>"]);
  assert.deepEqual([await page.$eval("main > input", (field) => field.value), page.errors], ["", []]);
  await photograph(page, "todo");
  rmSync(join(project, "todo.json"));
  await (await open(url)).waitForSelector("p::-p-text(the server says 404)");
});

test("Sprig runs a generator and catches an error, and shows one that is not caught", async () => {
  const sprig = join(work, "sprig");
  cpSync(join(repository, "examples/sprig"), sprig, { recursive: true });
  heff("compile app/playground/main.hf playground.js --backend=page", sprig);
  const html = join(sprig, "index.html");
  writeFileSync(html, readFileSync(html, "utf8").replace(".heff/bin/", ""));
  const page = await openFile(html);
  await page.click("button");
  assert.deepEqual(await texts(page, "output div"), ["1", "4", "9", "caught: `/` cannot take (1 0)"]);
  await photograph(page, "sprig");
  await page.$eval("textarea", (area) => (area.value = "(nope)"));
  await page.click("button");
  assert.deepEqual([await texts(page, "output > *"), page.errors], [["line 1: `nope` is not defined"], []]);
});

test("each event runs under its handlers, and a failure ends only its own run", async () => {
  heff("compile listening.hf listening.js --backend=page");
  const script = readFileSync(join(work, "listening.js"), "utf8");
  writeFileSync(join(work, "listening.html"), `<body><script>${script}</script>`);
  const page = await openFile(join(work, "listening.html"));
  await page.waitForSelector("b::-p-text(fetch)");
  await page.click("button");
  await page.type("input", "aé");
  await page.waitForSelector("p + p");
  assert.deepEqual(await texts(page, "p"), ["a 2\ufffd", "aé 2\ufffd"]);
  assert.equal(await page.$eval("body", (body) => body.dataset.same), "MkPair (True) (False)");
  assert.match((await texts(page, "b"))[0], /^unknown:: fetch: ./);
  assert.match(page.errors.join("|"), /^[^|]*heff: pressed$/);
});
