// ES modules: values at the boundary, declarations, source maps, and what `heff compile` refuses.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import test from "node:test";
import { attempt, heff, load, repository, tag, work } from "./support.js";

const exported = await load("exported");
const read = (name) => readFileSync(join(work, name), "utf8");
const pair = (a, b) => tag("MkPair", a, b);

test("records are plain objects, whatever their fields are called", () => {
  assert.deepEqual(exported.origin, { x: 0n, y: 0.5, ["__proto__"]: "é", "class'": true });
  assert.deepEqual(exported.moved(2, exported.origin), { x: 2n, y: 0.5, ["__proto__"]: "é", "class'": false });
  assert.deepEqual(exported.longer({ name: "a" }, tag("Meters", 1)), pair({ name: "a!" }, tag("Meters", 2n)));
});

test("tags are converted at any depth, and a value of a type variable is left alone", () => {
  const [leaf, item] = [tag("Leaf"), new Date()];
  const mirrored = exported.mirrored(tag("Node", tag("Node", leaf, 1, leaf), item, leaf));
  assert.deepEqual(mirrored, tag("Node", leaf, item, tag("Node", leaf, 1, leaf)));
  assert.deepEqual(exported.deeper(1), tag("Deeper", tag("Flat", pair(1n, 2n))));
});

test("numbers", () => {
  assert.deepEqual(exported.squares([-0, 3, 2n ** 40n]), [0n, 9n, 2n ** 80n]);
  assert.equal(exported.squares(Array(300_000).fill(2)).length, 300_000);
  assert.deepEqual(exported.widths(255, 2n ** 63n - 1n, 0.1), pair(0, pair(-(2n ** 63n), Math.fround(0.1))));
});

test("text and bytes", () => {
  assert.deepEqual(exported.encoded("é\ud800"), Uint8Array.of(0xc3, 0xa9, 0xef, 0xbf, 0xbd));
  assert.equal(exported.decoded(Uint8Array.of(0xef, 0xbb, 0xbf, 0xff, 65)), "\ufeff\ufffdA");
  assert.equal(exported.kept("한\udc00😀\ud800"), "한\udc00😀\ud800");
  assert.deepEqual(exported.mended("한\udc00"), new TextEncoder().encode("한\ufffd"));
});

test("functions cross both ways", () => {
  assert.equal(exported.twice((n, text) => n + BigInt(text.codePointAt(0)), 1).a[0](1000), 1331n);
});

test("a value of the wrong type is refused", () => {
  assert.throws(() => exported.squares([1.5]), /expected a BigInt or a safe integer, not 1.5/);
  assert.throws(() => exported.squares([2 ** 53]), TypeError);
  assert.throws(() => exported.encoded(), /expected a value of type string, not undefined/);
  assert.throws(() => exported.widths(256, 0, 0), /256 is not between 0 and 255/);
  assert.throws(() => exported.mirrored(tag("Branch")), /one of Leaf, Node/);
  assert.throws(() => exported.mirrored(tag("Node")), /the 3 fields of Node/);
});

test("no name or string breaks the code", () => {
  assert.equal(exported.undefined(2), 12n);
  assert.equal(exported["<+>>"](3, 1), 2n);
  assert.equal(exported.markup, '</script><!-- \u2028 " \\ ` ${x} \r\n');
  assert.doesNotMatch(read("exported.out.mjs"), /<\/script|<!--|[^\n -~]/);
});

test("a computation in a provided world gives a promise", async () => {
  assert.ok(exported.elapsed(1) instanceof Promise);
  assert.equal(await exported.elapsed(1), 2n);
  assert.equal(typeof exported.unprovided, "object");
});

test("old versions of an array stay right, and a million updates do not copy it each time", () => {
  assert.deepEqual(exported.versions(1_000_000), [3_000_000n, 2_500_000n, 2_000_000n, 1_500_000n, 1_000_000n]);
});

test("a failure points at its line of heff", () => {
  const script = "(await import('./exported.out.mjs')).checked(-1)";
  const { stderr } = spawnSync("node", ["--enable-source-maps", "--input-type=module", "-e", script], { cwd: work });
  const line = read("exported.hf").split("\n").findIndex((text) => text.includes("panic")) + 1;
  assert.match(String(stderr), new RegExp(`heff: négative: -1[^]*exported.hf:${line}:`));
});

test("tsc accepts the declarations, and checks calls by them", () => {
  assert.equal(read("exported.out.d.ts"), read("exported.out.d.mts"));
  const flags = "--strict --noEmit --target es2022 --module nodenext typed.mts".split(" ");
  const { status, stdout } = spawnSync(join(repository, "node_modules/.bin/tsc"), flags, { cwd: work, encoding: "utf8" });
  assert.deepEqual({ status, stdout }, { status: 0, stdout: "" });
});

test("a long constant loads on a small stack", () => {
  const items = Array.from({ length: 20_000 }, (_, at) => at).join(", ");
  writeFileSync(join(work, "long.hf"), `module long\n\nitems : List Int\nitems = [${items}]\n`);
  heff("compile long.hf long.mjs --backend=esm");
  const script = "console.log((await import('./long.mjs')).items.join(', '))";
  const { stdout } = spawnSync("node", ["--stack-size=120", "--input-type=module", "-e", script], { cwd: work });
  assert.equal(String(stdout), items + "\n");
});

test("refusals", () => {
  const write = (name, text) => writeFileSync(join(work, `${name}.hf`), `module ${name}\n\n${text}\n`);
  write("paged", "import browser.dom");
  write("served", "import std.file");
  write("outer", "import served");
  write("lacking", "import co\nimport state\n\nmain : Co (state Int) Unit\nmain = put 1");
  for (const [line, words] of [
    ["exported.hf out.js -b esm --name origin", /takes no --name/],
    ["exported.hf out.js -b page", /has no `main`/],
    ["exported.hf out.js -b page -n origin", /E0360/],
    ["exported.hf nowhere/out.js -b esm", /no directory nowhere/],
    ["exported.hf exported.hf -b esm", /would be overwritten/],
    ["lacking.hf out.js -b page", /`state.state` is not provided here/],
    ["paged.hf out.js -b c", /E0351[^]*paged.hf:3:8/],
    ["outer.hf out.js -b esm", /E0352[^]*served.hf:3:8[^]*imports `std.filesystem`/],
  ]) {
    const { status, stderr } = attempt(`compile ${line}`);
    assert.match(stderr, words);
    assert.equal(status, 1);
  }
  assert.ok(!existsSync(join(work, "out.js")));
  heff("compile paged.hf out.js -b esm");
});
