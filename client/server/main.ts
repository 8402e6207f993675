import {
  CodeActionKind,
  CodeActionTriggerKind,
  createConnection,
  TextDocumentSyncKind,
  TextDocuments,
} from "vscode-languageserver/node";
import { TextDocument } from "vscode-languageserver-textdocument";
import { messageOf } from "../../core/words.ts";
import { fullTime } from "../shared/format.ts";
import { Authors } from "./authors.ts";
import { describeLine } from "./markdown.ts";
import { BRANCH, type BranchMessage, COMMANDS, WORKS, type WorkMessage } from "./messages.ts";

const connection = createConnection();
const documents = new TextDocuments(TextDocument);
const authors = new Authors();

const report = (error: unknown) => connection.console.warn(`A line's prompt cannot be found: ${messageOf(error)}`);
const prepare = (document: TextDocument) => void authors.prepare(document).catch(report);

function authorAt(uri: string, line: number) {
  const document = documents.get(uri);
  try {
    return document && authors.of(document, line);
  } catch (error) {
    report(error);
    return undefined;
  }
}

connection.onInitialize(() => ({
  capabilities: {
    textDocumentSync: TextDocumentSyncKind.Incremental,
    hoverProvider: true,
    codeActionProvider: { codeActionKinds: [CodeActionKind.RefactorRewrite] },
  },
}));
// The first date that a process formats is slow, and should not be a hover's.
connection.onInitialized(() => void fullTime(0));

connection.onNotification(WORKS, ({ works }: { works: WorkMessage[] }) => authors.receive(works));
connection.onNotification(BRANCH, ({ branch }: { branch: BranchMessage | null }) => {
  authors.setBranch(branch);
  documents.all().forEach(prepare);
});
documents.onDidOpen(({ document }) => prepare(document));

connection.onHover(({ textDocument, position: { line } }) => {
  const author = authorAt(textDocument.uri, line);
  if (!author) return null;
  // Without a range, the hover stays at the word, where the file's own language puts its part.
  return { contents: { kind: "markdown", value: describeLine(author) } };
});

connection.onCodeAction(({ textDocument, range, context }) => {
  // Only when asked: a light bulb on each of Pi's lines would bury those of the file's own language.
  if (context.triggerKind === CodeActionTriggerKind.Automatic) return [];
  const author = authorAt(textDocument.uri, range.start.line);
  if (!author?.canRevert) return [];
  const title = `Revert Pi's change from prompt ${author.prompt.number}`;
  const command = { title, command: COMMANDS.revert, arguments: [author.target] };
  return [{ title, kind: CodeActionKind.RefactorRewrite, command }];
});

documents.listen(connection);
connection.listen();
