// What a restore does to git's state, given the user's answer, and what it says about that.
import { invertGitChanges, isUnsureInverse } from "../../../core/git/effects.ts";
import { listGitChanges } from "../../../core/git/wording.ts";
import type { Choice } from "../../../core/protocol.ts";
import { count, firstLine, listNames, messageOf } from "../../../core/words.ts";
import { withRemainingCopies } from "../git/object-copies.ts";
import { type GitPlan, movesRefs, NO_GIT_PLAN, planGit, withoutChanges } from "../git/restore-plan.ts";
import type { Workspace } from "../working-copy/workspace.ts";
import type { Intent } from "./intent.ts";

/** All that could be done to git. If git cannot be read, the files can still be restored. */
export async function planGitPart({ git, store }: Workspace, intent: Intent): Promise<GitPlan> {
  // A call that names .git has it covered like any other folder.
  const isCovered = intent.wanted.some(({ path }) => path === ".git");
  const effects = intent.git.filter(({ changes }) => !isCovered || changes[0]?.part !== "repository");
  try {
    return await planGit(
      git,
      effects.map((effect) => withRemainingCopies(effect, store)),
    );
  } catch (error) {
    return { ...NO_GIT_PLAN, staying: [`git stays as it is, because it cannot be read (${messageOf(error)}).`] };
  }
}

/** What is done to git with this answer. No ref moves unless the user was asked about that. */
export function chosenGitPart(plan: GitPlan, { filesOnly, movesRefs: mayMoveRefs }: Choice = {}): GitPlan {
  return filesOnly || (movesRefs(plan) && !mayMoveRefs) ? withoutChanges(plan) : plan;
}

/** The effects that the plan takes back though they may not be Pi's, with what each of them did. */
export function unsureGitChanges({ git }: Intent, plan: GitPlan): { command: string; what: string }[] {
  const planned = new Set(plan.changes.map(({ part, name }) => `${part} ${name}`));
  return git.filter(isUnsureInverse).flatMap((effect) => {
    const taken = effect.changes.filter(({ part, name }) => planned.has(`${part} ${name}`));
    const what = listGitChanges(invertGitChanges(taken));
    return taken.length > 0 ? [{ command: effect.unsure ?? "", what }] : [];
  });
}

/** Clauses that name Pi's commits by their subjects, as an id tells the user little. */
function commitsMoved({ git }: Intent): string[] {
  const madeBy = (isInverse: boolean) =>
    git.flatMap((effect) => (Boolean(effect.isInverse) === isInverse ? effect.created : []));
  const clause = (verb: string, isInverse: boolean) => {
    const cancelled = new Set(madeBy(!isInverse).map(({ id }) => id));
    const subjects = madeBy(isInverse).flatMap(({ id, subject }) =>
      cancelled.has(id) ? [] : `"${firstLine(subject, 50)}"`,
    );
    if (subjects.length === 0) return [];
    return [
      subjects.length === 1
        ? `${verb} the commit ${subjects}`
        : `${verb} ${count(subjects.length, "commit")} (${listNames(subjects, 3)})`,
    ];
  };
  return [...clause("takes back", true), ...clause("brings back", false)];
}

export function gitCautions(intent: Intent, plan: GitPlan): string[] {
  const left = `leaves git with ${listGitChanges(plan.changes.filter(({ part }) => part !== "index"))}`;
  const moved = `This ${[...commitsMoved(intent), left].join(", and ")}.`;
  return [...(movesRefs(plan) ? [moved] : []), ...plan.staying];
}
