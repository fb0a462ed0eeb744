// The server of examples/notes, against Chromium, curl, rival clients and `kill -9`.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, statSync } from "node:fs";
import { join } from "node:path";
import test from "node:test";
import { open, photograph } from "./browser.js";
import { heff, repository, work } from "./support.js";

const project = join(work, "notes");
cpSync(join(repository, "examples/notes"), project, { recursive: true });
heff("test", project);
heff("build", project);

async function start(context, file) {
  const server = spawn(join(project, ".heff/bin/server"), ["0", file], { cwd: project, stdio: ["ignore", "pipe", "inherit"] });
  context.after(() => server.kill("SIGKILL"));
  const url = String(await once(server.stdout, "data")).trim();
  const stored = async () => (await (await fetch(url + "notes")).json()).map((note) => note.text);
  return { server, url, stored };
}

test("`lift` under `attempt` does not multiply the server's code", () => {
  heff("compile app/server/main.hf server.c --backend=c", project);
  assert.ok(statSync(join(project, "server.c")).size < 5e6);
});

test("two pages that edit one note lose neither text", async (context) => {
  const { url, stored } = await start(context, "pages.json");
  const added = execFileSync("curl", ["--silent", "--noproxy", "*", "--data-binary", "thé", url + "notes"]);
  assert.deepEqual(JSON.parse(added), { id: 1, version: 1, text: "thé" });
  const [mine, yours] = [await open(url), await open(url)];
  async function act(page, row, text, button, status) {
    await page.bringToFront();
    await (await page.waitForSelector(`${row} textarea`)).click();
    await page.keyboard.press("End");
    await page.keyboard.type(text);
    await page.click(`${row} button::-p-text(${button})`);
    await page.waitForSelector(`p::-p-text(${status})`);
  }
  await act(mine, "div > section", " vert", "Save", "Saved");
  await act(yours, "div > section", " noir", "Save", "yours is a new one");
  await act(yours, "main > section", "<b>milk", "Add", "Added");
  assert.deepEqual(await stored(), ["thé vert", "thé noir", "<b>milk"]);
  assert.deepEqual(await yours.$$eval("div textarea", (fields) => fields.map((field) => field.value)), await stored());
  await photograph(yours, "notes");
  await act(yours, "div > section", "", "Remove", "Removed");
  await act(mine, "div > section", "!", "Save", "removed that note");
  assert.deepEqual([await stored(), mine.errors, yours.errors], [["thé noir", "<b>milk", "thé vert!"], [], []]);
});

test("neither rivals nor a kill lose a note that was accepted", async (context) => {
  const { server, url } = await start(context, "rivals.json");
  const accepted = [];
  async function client(name) {
    for (let number = 0; ; number++) {
      const body = `${name} ${number} `.padEnd(2000, ".");
      const response = await fetch(url + "notes", { method: "POST", body }).catch(() => null);
      if (response === null) return;
      assert.equal(response.status, 201);
      if (accepted.push(body) === 60) server.kill("SIGKILL");
    }
  }
  await Promise.all(["a", "b", "c", "d"].map(client));
  const texts = await (await start(context, "rivals.json")).stored();
  assert.ok(accepted.length >= 60);
  assert.deepEqual(texts.filter((text) => accepted.includes(text)).sort(), accepted.sort());
});
