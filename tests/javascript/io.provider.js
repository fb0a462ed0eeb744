// The standard streams in Node, so that the conformance suite can run there.

/** @param {string} text */
export function stdio$Write(text) {
  process.stdout.write(text);
}

/** @param {string} text */
export function stdio$WriteErr(text) {
  process.stderr.write(text);
}

export async function stdio$ReadStdin() {
  let text = "";
  for await (const chunk of process.stdin.setEncoding("utf8")) text += chunk;
  return text;
}

export function stdio$Flush() {}
