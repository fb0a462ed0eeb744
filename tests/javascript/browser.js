// Headless Chromium, and a server for the files of one directory.
import { createServer } from "node:http";
import { readFile } from "node:fs/promises";
import { extname, join } from "node:path";
import { after } from "node:test";
import puppeteer from "puppeteer-core";

const browser = await puppeteer.launch({
  executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium",
  pipe: true,
  // Chromium cannot sandbox itself as root. It resolves no name, so it reaches only the tests' own servers.
  args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", ...(process.getuid() === 0 ? ["--no-sandbox"] : [])],
});
after(() => browser.close());

/** Gives the server's URL. */
export async function serve(directory) {
  const types = { ".html": "text/html", ".css": "text/css" };
  const server = createServer(async (request, response) => {
    const body = await readFile(join(directory, request.url)).catch(() => null);
    response.writeHead(body ? 200 : 404, { "Content-Type": types[extname(request.url)] ?? "text/plain" }).end(body);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve).unref());
  return `http://127.0.0.1:${server.address().port}`;
}

/** A tab, whose `errors` are the messages of those that nothing caught. */
export async function open(url) {
  const page = await browser.newPage();
  page.errors = [];
  page.on("pageerror", (error) => page.errors.push(error.message));
  await page.goto(url);
  return page;
}

export function texts(page, selector) {
  return page.$$eval(selector, (elements) => elements.map((element) => element.textContent));
}

/** Keeps a picture of the page, if `SCREENSHOTS` names a directory. */
export async function photograph(page, name) {
  if (process.env.SCREENSHOTS) await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`) });
}
