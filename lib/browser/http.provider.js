// Requests through `fetch`.
// heff: separable

/** @typedef {{$: "MkPair", a: [string, string]}} Header */

/** @param {{url: string, method: string, headers: Header[], body: Uint8Array<ArrayBuffer>, timeout: bigint}} request */
export async function http$Send({ url, method, headers, body, timeout }) {
  try {
    const response = await fetch(url, {
      method,
      headers: headers.map((header) => header.a),
      body: body.length > 0 ? body : null,
      signal: timeout > 0 ? AbortSignal.timeout(Math.min(Number(timeout), 2 ** 31 - 1)) : null,
    });
    const answer = {
      status: response.status,
      headers: Array.from(response.headers, (header) => ({ $: "MkPair", a: header })),
      body: new Uint8Array(await response.arrayBuffer()),
    };
    return { $: "Right", a: [answer] };
  } catch (error) {
    return { $: "Left", a: [{ message: error instanceof Error ? error.message : String(error), url }] };
  }
}
