// Greets every request, and prints its port.
import { createServer } from "node:http";

const server = createServer((request, response) => {
  response.sendDate = false;
  response.setHeader("Content-Type", "text/plain; charset=utf-8");
  response.end(`Hello, ${request.url}\n`);
});
server.listen(0, "127.0.0.1", () => console.log(`${/** @type {import("node:net").AddressInfo} */ (server.address()).port}`));
