// The page's document, its elements and their events.
// heff: separable
import { sleepFor } from "heff";

export function dom$Open() {
  return document;
}

/** @param {Document} owner @param {string} tag */
export function dom$Create(owner, tag) {
  return owner.createElement(tag);
}

/** @param {Element} element @param {string} text */
export function dom$Text(element, text) {
  element.textContent = text;
}

/** @param {Element} element @param {string} name @param {string} value */
export function dom$Attr(element, name, value) {
  element.setAttribute(name, value);
  // Once a field has been typed in, its attribute no longer says what it shows.
  const isField = element instanceof HTMLTextAreaElement || (element instanceof HTMLInputElement && element.type !== "file");
  if (name === "value" && isField) element.value = value;
}

/** @param {Element} parent @param {Element} child */
export function dom$Append(parent, child) {
  parent.append(child);
}

/** @param {Element} element */
export function dom$Clear(element) {
  element.replaceChildren();
}

/** @param {EventTarget | null} target */
export function dom$Value(target) {
  return target !== null && "value" in target && typeof target.value === "string" ? target.value : "";
}

/** @param {Element} element @param {string} name @param {(value: string) => unknown} listener */
export function dom$On(element, name, listener) {
  element.addEventListener(name, (event) => listener(dom$Value(event.target)));
}

/** @param {Element} one @param {Element} other */
export function dom$Same(one, other) {
  return one === other;
}

/** @param {Node | null} node */
function ifElement(node) {
  return node instanceof Element ? { $: "Just", a: [node] } : { $: "Nothing", a: [] };
}

/** @param {Document} owner @param {string} selector */
export function dom$Select(owner, selector) {
  return ifElement(owner.querySelector(selector));
}

/** @param {Document} owner @param {string} path */
export function dom$XPath(owner, path) {
  return ifElement(owner.evaluate(path, owner, null, XPathResult.FIRST_ORDERED_NODE_TYPE).singleNodeValue);
}

/** @param {bigint} milliseconds */
export async function dom$Sleep(milliseconds) {
  await sleepFor(milliseconds);
}
