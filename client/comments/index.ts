// This folder lets the user write comments on lines and send them to Pi as one prompt. A comment stays a draft until that
// prompt is in the conversation. This file holds the commands.
import {
  type CommentReply,
  commands,
  Disposable,
  type Range as EditorRange,
  type Memento,
  StatusBarAlignment,
  type TextDocument,
  Uri,
  window,
  workspace,
} from "vscode";
import type { Range } from "../../core/text/hunks.ts";
import { count } from "../../core/words.ts";
import { selectedLines } from "../diff/revert-hunk.ts";
import type { Model } from "../model/model.ts";
import type { Session } from "../model/session.ts";
import { sessionOf } from "../model/targets.ts";
import { ask, inform, registerCommand } from "../shared/messages.ts";
import { anchorAt } from "./anchor.ts";
import { commentOf, textLinesOf, workingFileOf } from "./documents.ts";
import { type Draft, Drafts, hasArrived, newDraft } from "./drafts.ts";
import { openInPi, send } from "./send.ts";
import { type Revert, takeOutComments } from "./take-out.ts";
import { type DraftComment, Threads } from "./threads.ts";

/** The lines that a command was given, or else the selected ones. A menu passes a URI and no range. */
async function chosenLines(uri?: Uri, range?: EditorRange): Promise<{ document: TextDocument; lines: Range }> {
  const editor = window.activeTextEditor;
  const isGiven = uri instanceof Uri && range?.start !== undefined;
  const document = isGiven ? await workspace.openTextDocument(uri) : editor?.document;
  const chosen = isGiven ? range : editor?.selection;
  if (!document || !chosen || !workingFileOf(document.uri)) throw new Error("select lines in a file or a diff first");
  return { document, lines: selectedLines(document.validateRange(chosen)) };
}

const placeIn = (document: TextDocument, lines: Range) => ({
  uri: document.uri.toString(),
  anchor: anchorAt(textLinesOf(document), lines),
});

function registerStatus(drafts: Drafts): Disposable {
  const item = window.createStatusBarItem("piTimeline.comments", StatusBarAlignment.Left);
  item.name = "Pi Timeline Comments";
  const update = () => {
    const { length } = drafts.unsent;
    const queued = `${count(drafts.all.length, "comment")} queued for Pi`;
    item.text = `$(comment) ${length > 0 ? `Send ${count(length, "comment")} to Pi` : queued}`;
    item.command = length > 0 ? "piTimeline.sendReview" : undefined;
    if (drafts.all.length > 0) item.show();
    else item.hide();
    void commands.executeCommand("setContext", "piTimeline.hasComments", length > 0);
  };
  update();
  return Disposable.from(item, drafts.onDidChange(update));
}

export function registerComments(model: Model, storage: Memento): Disposable {
  const drafts = new Drafts(storage);
  const threads = new Threads(model, drafts);
  let isSending = false;

  async function settleDeliveries(): Promise<void> {
    for (const delivery of drafts.deliveries) {
      // Only a session that is in memory is looked at, unless a queue that may be gone is still being waited for.
      const loaded = [model.current, ...model.sessions.running].find((session) => session?.id === delivery.session);
      if (loaded || delivery.isQueued) drafts.settle(delivery, loaded ?? (await model.open(delivery.session)));
    }
  }

  const sendDrafts = async (session: Session, chosen: Draft[]) =>
    send(model, session, await Promise.all(chosen.map((draft) => commentOf(session, draft))));

  async function sendReview(): Promise<void> {
    if (isSending) return;
    if (drafts.unsent.length === 0) return inform("There are no comments to send.");
    if (threads.isEditing) throw new Error("a comment is being edited. Save or cancel that first");
    isSending = true;
    try {
      const session = await openInPi(model, await sessionOf(model));
      // The drafts are read only now, as the user may have changed them while Pi was starting.
      const chosen = drafts.unsent;
      const delivery = session && (await sendDrafts(session, chosen));
      if (delivery) drafts.handOver(chosen, delivery);
      await settleDeliveries();
    } finally {
      isSending = false;
    }
  }

  async function askAboutSelection(): Promise<void> {
    const { document, lines } = await chosenLines();
    const place = placeIn(document, lines);
    const session = await sessionOf(model);
    const title = `Ask Pi about ${count(lines.end - lines.start, "line")}`;
    const text = await window.showInputBox({
      title,
      prompt: "This is sent to Pi with the lines.",
      ignoreFocusOut: true,
    });
    if (!text?.trim()) return;
    const draft = newDraft({ ...place, text });
    let delivery: Awaited<ReturnType<typeof send>>;
    try {
      const open = await openInPi(model, session);
      delivery = open && (await sendDrafts(open, [draft]));
    } finally {
      // A question that Pi does not have yet is kept like any other comment.
      if (!delivery) drafts.add(draft);
      else if (!hasArrived(session, delivery)) drafts.handOver([draft], delivery);
    }
  }

  async function askToTakeOut(id: string, revert: Revert, conflicting: string[]): Promise<void> {
    const session = await sessionOf(model, { session: id });
    const comments = await takeOutComments(session, revert, conflicting);
    const open = await openInPi(model, session);
    if (open) await send(model, open, comments);
  }

  async function saveNew({ thread, text }: CommentReply): Promise<void> {
    if (!text.trim()) return;
    const document = await workspace.openTextDocument(thread.uri);
    const { start, end } = thread.range ?? document.lineAt(0).range;
    drafts.add(newDraft({ ...placeIn(document, { start: start.line, end: end.line + 1 }), text }));
    thread.dispose();
  }

  async function discardAll(): Promise<void> {
    const ids = drafts.unsent.map(({ id }) => id);
    if (await ask(`Discard ${count(ids.length, "comment")}?`, ["This cannot be undone."], "Discard"))
      drafts.remove(ids);
  }

  const followModel = () => {
    threads.updateGutter();
    void settleDeliveries();
  };
  threads.update();
  void model.ready.then(followModel);
  const [cannotComment, cannotSend] = ["Cannot comment", "Cannot send to Pi"];
  return Disposable.from(
    threads,
    registerStatus(drafts),
    drafts.onDidChange(() => threads.update()),
    model.onDidChange(followModel),
    workspace.onDidOpenTextDocument((document) => threads.followSoon(document)),
    workspace.onDidChangeTextDocument(({ document }) => threads.followSoon(document)),
    workspace.onDidRenameFiles(({ files }) => {
      for (const { oldUri, newUri } of files) drafts.move(oldUri.toString(), newUri.toString());
    }),
    registerCommand("comment", cannotComment, async (uri?: Uri, range?: EditorRange) => {
      const { document, lines } = await chosenLines(uri, range);
      await threads.begin(document.uri, lines);
    }),
    registerCommand("addComment", cannotComment, saveNew),
    registerCommand("cancelNewComment", cannotComment, ({ thread }: CommentReply) => thread.dispose()),
    registerCommand("editComment", cannotComment, ({ draft }: DraftComment) => threads.setEditing(draft, true)),
    registerCommand("cancelCommentEdit", cannotComment, ({ draft }: DraftComment) => threads.setEditing(draft, false)),
    registerCommand("saveComment", cannotComment, ({ draft, body }: DraftComment) => drafts.reword(draft.id, body)),
    registerCommand("deleteComment", cannotComment, ({ draft }: DraftComment) => drafts.remove([draft.id])),
    registerCommand("discardComments", "Cannot discard the comments", discardAll),
    registerCommand("sendReview", cannotSend, sendReview),
    registerCommand("askAboutSelection", cannotSend, askAboutSelection),
    registerCommand("askToTakeOut", cannotSend, askToTakeOut),
  );
}
