// Tools inherit Pi's environment. A variable in it tells any Pi that they start which prompts it works for.
import { Check } from "bundled-typebox/value";
import { PARENTS_VARIABLE, type ParentPrompt, ParentPrompts } from "../../core/protocol.ts";

/** The prompts that started this process, and those that are running in it. */
export function parentPrompts(): ParentPrompt[] {
  try {
    const parents: unknown = JSON.parse(process.env[PARENTS_VARIABLE] ?? "[]");
    return Check(ParentPrompts, parents) ? parents : [];
  } catch {
    return [];
  }
}

function setParents(parents: ParentPrompt[]): void {
  if (parents.length > 0) process.env[PARENTS_VARIABLE] = JSON.stringify(parents);
  else delete process.env[PARENTS_VARIABLE];
}

const allBut = (key: string) => parentPrompts().filter(({ prompt }) => prompt !== key);

/** A Pi that is started from now on works for this prompt, as part of this call. */
export const becomeParent = (parent: ParentPrompt) => setParents([...allBut(parent.prompt), parent]);

export const stopBeingParent = (prompt: string) => setParents(allBut(prompt));
