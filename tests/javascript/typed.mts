import * as heff from "./exported.out.mjs";

const point: heff.Point = heff.moved(1, { x: 2, y: 0.5, __proto__: "", "class'": true });
const tree: heff.Tree<string> = heff.mirrored<string>({ $: "Leaf", a: [] });
const numbers: bigint[] = heff.squares([1, 2n]);
const later: Promise<bigint> = heff.elapsed(heff.class(1));
const bytes: Uint8Array = heff.encoded(heff.markup);
heff.twice((n, text) => n + BigInt(text.length), heff["<+>>"](1, 2));
// @ts-expect-error An Int is no string.
heff.squares(["1"]);
// @ts-expect-error An Int comes back as a BigInt.
const small: number = heff.checked(1);
