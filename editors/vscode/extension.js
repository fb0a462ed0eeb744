// Starts `heff lsp`, and gives an empty file its module claim.

import * as vscode from "vscode";
import { LanguageClient } from "vscode-languageclient/node.js";

const FILES = { scheme: "file", language: "heff" };

/** The client once it has started, or nothing if it could not. @type {Promise<LanguageClient | undefined>} */
let running = Promise.resolve(undefined);

/** @param {vscode.OutputChannel} outputChannel */
async function start(outputChannel) {
  const command = vscode.workspace.getConfiguration("heff").get("path", "heff");
  const documentSelector = [FILES, { ...FILES, scheme: "untitled" }];
  const client = new LanguageClient("heff", { command, args: ["lsp"] }, { documentSelector, outputChannel });
  try {
    await client.start();
    return client;
  } catch {
    void vscode.window.showErrorMessage(`Cannot run "${command} lsp". Put heff on PATH, or set heff.path.`);
    return undefined;
  }
}

/** @param {vscode.TextDocument} document */
async function claim(document) {
  const isEmpty = () => !document.isClosed && document.getText() === "";
  if (!vscode.languages.match(FILES, document) || !isEmpty()) return;
  const textDocument = { uri: document.uri.toString() };
  /** @type {string | null | undefined} */
  const name = await (await running)?.sendRequest("heff/moduleName", { textDocument });
  // The user may have begun to type meanwhile.
  if (name && isEmpty()) {
    const edit = new vscode.WorkspaceEdit();
    edit.replace(document.uri, new vscode.Range(0, 0, 0, 0), `module ${name}\n\n`);
    await vscode.workspace.applyEdit(edit);
  }
}

/** @param {vscode.ExtensionContext} context */
export function activate(context) {
  const log = vscode.window.createOutputChannel("heff");
  const restart = () => (running = deactivate().then(() => start(log)));
  context.subscriptions.push(
    log,
    vscode.commands.registerCommand("heff.restart", async () => void (await restart())),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("heff.path") && restart()),
    vscode.workspace.onDidOpenTextDocument(claim),
  );
  restart();
  vscode.workspace.textDocuments.forEach(claim);
}

export async function deactivate() {
  // A server that has died cannot be stopped.
  await (await running)?.dispose().catch(() => {});
}
