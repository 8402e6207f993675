// Shows each draft as a thread of VS Code's Comments API, and offers the gutter in which new ones begin.
import { setTimeout as sleep } from "node:timers/promises";
import {
  type Comment,
  type CommentController,
  CommentMode,
  type CommentThread,
  CommentThreadCollapsibleState,
  commands,
  comments,
  Range as EditorRange,
  type TextDocument,
  Uri,
  window,
  workspace,
} from "vscode";
import type { Range } from "../../core/text/hunks.ts";
import type { Model } from "../model/model.ts";
import { locate } from "./anchor.ts";
import { isInWorkspace, textLinesOf } from "./documents.ts";
import type { Draft, Drafts } from "./drafts.ts";

const TYPING_PAUSE_MS = 300;

/** How long a new comment waits for VS Code to ask for the gutter of a file that has just opened, and then to draw it. */
const [GUTTER_ASKED_MS, GUTTER_DRAWN_MS] = [3000, 100];

/** VS Code hands this object back to the commands of a comment, with `body` as the user has edited it. */
export interface DraftComment extends Comment {
  draft: Draft;
  body: string;
  contextValue: string;
}

/** A thread's range includes its last line. */
const threadRange = ({ start, end }: Range) => new EditorRange(start, 0, Math.max(start, end - 1), 0);

export class Threads {
  readonly #model: Model;
  readonly #drafts: Drafts;
  readonly #shown = new Map<string, CommentThread>();
  readonly #editing = new Set<string>();
  readonly #edited = new Set<TextDocument>();
  #controller: CommentController | undefined;
  /** The workspace whose files have the gutter. */
  #workspace: string | undefined;
  #onGutterAsked = (_: Uri) => {};
  #timer: NodeJS.Timeout | undefined;

  constructor(model: Model, drafts: Drafts) {
    this.#model = model;
    this.#drafts = drafts;
  }

  get isEditing(): boolean {
    return this.#editing.size > 0;
  }

  /** It is made on first need, so that a window in which Pi has never run shows no trace of comments. */
  get #comments(): CommentController {
    if (!this.#controller) {
      this.#controller = comments.createCommentController("piTimeline", "Pi Timeline");
      this.#controller.options = { prompt: "Comment for Pi", placeHolder: "Comment for Pi. Nothing is sent yet." };
    }
    return this.#controller;
  }

  /** Gives the gutter to the files of the session on show. Setting the provider makes VS Code ask it again. */
  updateGutter(): void {
    if (this.#workspace === this.#model.current?.workspace) return;
    this.#workspace = this.#model.current?.workspace;
    this.#comments.commentingRangeProvider = {
      provideCommentingRanges: ({ uri, lineCount }) => {
        this.#onGutterAsked(uri);
        return isInWorkspace(this.#model.current, uri) ? [threadRange({ start: 0, end: lineCount })] : [];
      },
    };
  }

  /** Opens an empty comment box. Only VS Code's own command puts the cursor in it, and that needs the gutter. */
  async begin(uri: Uri, lines: Range): Promise<void> {
    const range = threadRange(lines);
    if (window.activeTextEditor?.document.uri.toString() !== uri.toString()) await this.#open(uri, range);
    if (isInWorkspace(this.#model.current, uri)) {
      const [startLineNumber, endLineNumber] = [range.start.line + 1, range.end.line + 1];
      const oneBased = { startLineNumber, startColumn: 1, endLineNumber, endColumn: 1 };
      await commands.executeCommand("workbench.action.addComment", { range: oneBased });
    } else this.#comments.createCommentThread(uri, range, []).collapsibleState = CommentThreadCollapsibleState.Expanded;
  }

  /** Shows some lines, and waits until their editor has the gutter. One that is in sight has it already. */
  async #open(uri: Uri, { start }: EditorRange): Promise<void> {
    const isSame = (other: Uri) => other.toString() === uri.toString();
    const shown = window.visibleTextEditors.find(({ document, viewColumn }) => viewColumn && isSame(document.uri));
    const asked = new Promise<void>((resolve) => {
      this.#onGutterAsked = (other) => isSame(other) && resolve();
    });
    await window.showTextDocument(uri, { selection: new EditorRange(start, start), viewColumn: shown?.viewColumn });
    if (!shown) await Promise.race([asked.then(() => sleep(GUTTER_DRAWN_MS)), sleep(GUTTER_ASKED_MS)]);
  }

  setEditing({ id }: Draft, isEditing: boolean): void {
    if (isEditing) this.#editing.add(id);
    else this.#editing.delete(id);
    this.update();
  }

  /** Brings the threads in step with the drafts. */
  update(): void {
    const addresses = new Map(this.#drafts.all.map(({ id, uri }) => [id, uri]));
    for (const [id, thread] of this.#shown) {
      if (addresses.get(id) === thread.uri.toString()) continue;
      thread.dispose();
      this.#shown.delete(id);
      this.#editing.delete(id);
    }
    for (const draft of this.#drafts.all) {
      const comment = this.#commentOf(draft);
      const thread = this.#shown.get(draft.id) ?? this.#create(comment);
      if (thread.comments[0]?.mode !== comment.mode || thread.comments[0].label !== comment.label)
        thread.comments = [comment];
      thread.contextValue = comment.contextValue;
    }
  }

  /** A body that is a string is shown as it is, and not as Markdown. */
  #commentOf(draft: Draft): DraftComment {
    const label = this.#drafts.isQueued(draft) ? "Queued" : "Draft";
    const mode = this.#editing.has(draft.id) ? CommentMode.Editing : CommentMode.Preview;
    return { draft, body: draft.text, mode, label, author: { name: "You" }, contextValue: label.toLowerCase() };
  }

  #create(comment: DraftComment): CommentThread {
    const { draft } = comment;
    const thread = this.#comments.createCommentThread(Uri.parse(draft.uri), threadRange(draft.anchor.lines), [comment]);
    thread.canReply = false;
    thread.label = "Comment for Pi";
    thread.collapsibleState = CommentThreadCollapsibleState.Expanded;
    this.#shown.set(draft.id, thread);
    const document = workspace.textDocuments.find(({ uri }) => uri.toString() === draft.uri);
    if (document) this.followSoon(document);
    return thread;
  }

  /** Moves a document's threads to where their lines now are, once the typing has paused. */
  followSoon(document: TextDocument): void {
    if (!this.#drafts.all.some(({ uri }) => uri === document.uri.toString())) return;
    this.#edited.add(document);
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      for (const edited of this.#edited) this.#follow(edited);
      this.#edited.clear();
    }, TYPING_PAUSE_MS);
  }

  #follow(document: TextDocument): void {
    const text = textLinesOf(document);
    for (const { id, uri, anchor } of this.#drafts.all) {
      const thread = this.#shown.get(id);
      if (!thread || uri !== document.uri.toString()) continue;
      const { lines, code } = locate(anchor, text);
      thread.range = threadRange({
        start: Math.min(lines.start, text.length - 1),
        end: Math.min(lines.end, text.length),
      });
      thread.label = code === undefined ? "Comment for Pi, on lines that are gone" : "Comment for Pi";
    }
  }

  dispose(): void {
    clearTimeout(this.#timer);
    this.#controller?.dispose();
  }
}
