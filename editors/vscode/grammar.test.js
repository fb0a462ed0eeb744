// The grammar, run by the engine that VS Code runs it with.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import oniguruma from "vscode-oniguruma";
import textmate from "vscode-textmate";

const read = (path) => readFileSync(new URL(path, import.meta.url));
await oniguruma.loadWASM(read(import.meta.resolve("vscode-oniguruma/release/onig.wasm")));
const grammar = await new textmate.Registry({
  onigLib: Promise.resolve(oniguruma),
  loadGrammar: async () => JSON.parse(read("grammar.json")),
}).loadGrammar("source.heff");

// The text, with the second word of the scope after each piece that has one.
function coloured(line) {
  const show = ({ startIndex, endIndex, scopes }) => {
    const text = line.slice(startIndex, endIndex);
    return scopes.length > 1 ? `«${text} ${scopes.at(-1).split(".")[1]}»` : text;
  };
  return grammar.tokenizeLine(line, textmate.INITIAL).tokens.map(show).join("");
}

test("lines are coloured as heff reads them", () => {
  for (const expected of [
    "«import other» «std.with-do name» «as other» «M name»",
    "«price name» «: operator» «Item name» «-> operator» «Int type»",
    "a «--> operator» done «-- if line»",
    "x1' y' «'x' quoted» «1.0e-3 numeric» «`M.f` operator»",
    "«{- block»«{- block»«-} block»«if block»«-} block» «if control»",
    '«" quoted»«\\" character»«-- quoted»«\\d illegal»«" quoted»',
    "«-- | >>> line» f «1 numeric»",
    "«infixl other» «<+ operator» «above other» «+ operator»",
    "«test other» sums",
    "test above module «= operator» «0xFF numeric»",
  ]) {
    assert.equal(coloured(expected.replace(/«(.*?) \w+»/g, "$1")), expected);
  }
});

test("every keyword and built-in type of the lexer is coloured", () => {
  const lexer = read("../../crates/syntax/src/token.rs").toString();
  const words = lexer.match(/(?<=")[A-Za-z0-9]+(?=",)/g);
  assert.ok(words.includes("while") && words.includes("UInt64"));
  for (const word of words) assert.match(coloured(` ${word}`), /^ «\w+ (control|other|type)»$/);
});
