// Operations that finish later, and fuel and domains across them.
import assert from "node:assert/strict";
import test from "node:test";
import { load, tag } from "./support.js";

const waiting = await load("waiting");
const nothing = tag("Nothing");

test("a program's own provider", async () => {
  assert.deepEqual(await waiting.tallied(4), tag("Just", 10n));
  await assert.rejects(waiting.tallied(-1), /negative/);
});

test("a million operations take no stack, sleeping or not", async () => {
  assert.equal(await waiting.looped(false, 1_000_000), 1_000_000n);
  assert.equal(await waiting.looped(true, 1_000_000), 1_000_000n);
  assert.equal(await waiting.rally(1_100_000), 7n);
});

test("handlers and callers go on after a wait", async () => {
  assert.equal(await waiting.nested(50_000), 50_000n);
  assert.deepEqual(await waiting.thrown(20), tag("MkPair", tag("Left", "ten"), 55n));
  await assert.rejects(waiting.failing(), { message: "heff: after a sleep" });
});

test("a limit holds across a sleep", async () => {
  assert.deepEqual(await Promise.all([waiting.stoppedAfterSleep(), waiting.pieces(1000)]), [nothing, nothing]);
  assert.deepEqual(await waiting.nestedLimits(100_000, 1000), tag("Just", nothing));
  assert.deepEqual(await waiting.nestedLimits(1000, 100_000), nothing);
});

test("other domains run on counts of their own", async () => {
  assert.deepEqual(await waiting.beside(200_000), tag("MkPair", tag("Just", 100_000n), 100_000n));
  assert.equal(await waiting.polled(), 9n);
});
