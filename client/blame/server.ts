// The language server, which runs in a process of its own. It gives the line hover and the "Revert" code action.
import {
  CodeActionKind,
  CodeActionTriggerKind,
  createConnection,
  TextDocumentSyncKind,
  TextDocuments,
} from "vscode-languageserver/node";
import { TextDocument } from "vscode-languageserver-textdocument";
import { changedWhile, messageOf } from "../../core/words.ts";
import { COMMANDS, chatLink, diffLink, plainMarkdown, revertLink } from "../diff/hover-links.ts";
import { capitalised, fullTime, joined } from "../shared/format.ts";
import { type AskWindow, Authors, type LineAuthor } from "./authors.ts";
import type { Notifications } from "./language-client.ts";

const connection = createConnection();
const documents = new TextDocuments(TextDocument);
const authors = new Authors();

const report = (error: unknown) => connection.console.warn(`A line's prompt cannot be found: ${messageOf(error)}`);
const askWindow: AskWindow = (path, known) => connection.sendRequest("piTimeline/fileItems", { path, known });

/** The documents whose history in other sessions has been prepared. That is done once, and not at each of Pi's changes. */
const prepared = new WeakSet<TextDocument>();
let hasBranch = false;

function prepare(document: TextDocument): void {
  authors.prepare(document).catch(report);
  if (!hasBranch || prepared.has(document)) return;
  prepared.add(document);
  authors.prepare(document, askWindow).catch(report);
}

function authorAt(uri: string, line: number) {
  const document = documents.get(uri);
  try {
    return document && authors.of(document, line);
  } catch (error) {
    report(error);
    return undefined;
  }
}

function describeLine({ prompt: { number, text, time, where }, target, canRevert, unsure }: LineAuthor): string {
  const who = unsure === undefined ? "Changed by Pi" : plainMarkdown(capitalised(changedWhile(unsure)));
  const heading = `**${who} in prompt ${number}** · ${plainMarkdown(joined(" · ", where, fullTime(time)))}`;
  const links = [diffLink(target), chatLink(target), ...(canRevert ? [revertLink(target)] : [])];
  return [heading, plainMarkdown(text), links.join(" · ")].filter(Boolean).join("\n\n");
}

const on = <K extends keyof Notifications>(method: K, handler: (params: Notifications[K]) => void) =>
  connection.onNotification(method, handler);

connection.onInitialize(() => ({
  capabilities: {
    textDocumentSync: TextDocumentSyncKind.Incremental,
    hoverProvider: true,
    codeActionProvider: { codeActionKinds: [CodeActionKind.RefactorRewrite] },
  },
}));
// Formatting the first date in a process is slow, so it is done before the first hover.
connection.onInitialized(() => void fullTime(0));

on("piTimeline/items", ({ items }) => authors.receive(items));
on("piTimeline/branch", ({ branch }) => {
  authors.setBranch(branch);
  hasBranch = branch !== null;
  documents.all().forEach(prepare);
});
documents.onDidOpen(({ document }) => prepare(document));

connection.onHover(async ({ textDocument: { uri }, position: { line } }) => {
  const document = documents.get(uri);
  const author =
    authorAt(uri, line) ?? (document && (await authors.ofAnySession(document, line, askWindow).catch(report)));
  if (!author) return null;
  // Without a range, the hover stays at the word, where the file's own language puts its part.
  return { contents: { kind: "markdown", value: describeLine(author) } };
});

connection.onCodeAction(({ textDocument, range, context }) => {
  // The action is offered only on request. A light bulb on each of Pi's lines would hide those of the file's own
  // language.
  if (context.triggerKind === CodeActionTriggerKind.Automatic) return [];
  const author = authorAt(textDocument.uri, range.start.line);
  if (!author?.canRevert) return [];
  const title = `Revert ${author.unsure === undefined ? "Pi's" : "the"} change from prompt ${author.prompt.number}`;
  const command = { title, command: COMMANDS.revert, arguments: [author.target] };
  return [{ title, kind: CodeActionKind.RefactorRewrite, command }];
});

documents.listen(connection);
connection.listen();
