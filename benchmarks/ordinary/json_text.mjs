/** @param {number} n */
export function measure(n) {
  let text = "[null";
  for (let i = 1; i <= n; i++) text += `,{"id":${i},"name":"item\\n${i % 97}","tags":[true,false,2.5]}`;
  return JSON.stringify(JSON.parse(text + "]")).length;
}
