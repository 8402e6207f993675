// The window's answers to the language server on lines that the current branch did not write.
import { fileHistory, type UserRename } from "../../core/history/file-history.ts";
import type { PromptIndex } from "../../core/history/search.ts";
import { clip } from "../../core/words.ts";
import type { Session } from "../model/session.ts";
import { whereFrom } from "../shared/format.ts";
import type { BlameItem } from "./line-history.ts";

/** How many characters of a prompt a hover shows. */
export const PROMPT_LENGTH = 240;

/** A file's history in all sessions, oldest first. The `items` are left out if the server has this `version`. */
export interface FileItems {
  version: number;
  items?: BlameItem[];
}

export class OtherSessions {
  #version = 0;
  #inputs: { items: PromptIndex["items"]; moves: readonly UserRename[] } | undefined;

  async itemsOf(session: Session, moves: readonly UserRename[], path: string, known?: number): Promise<FileItems> {
    const index = await session.promptIndex();
    if (this.#inputs?.items !== index.items || this.#inputs.moves !== moves) this.#version++;
    this.#inputs = { items: index.items, moves };
    const version = this.#version;
    if (known === version) return { version };
    const items = (await fileHistory(index, path, moves)).reverse().map(({ item, sequence }) => {
      const { kind, key, time, number } = item;
      const text = clip(item.text.trim(), PROMPT_LENGTH);
      return { kind, key, time, sequence, number, text, session: item.session.id, where: whereFrom(item, session.id) };
    });
    return { version, items };
  }
}
