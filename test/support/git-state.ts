// What tests of git's state share.
import { createProject } from "./project.ts";
import { SAMPLE } from "./timeline.ts";

export const shell = (project, script) => project.run("sh", "-ec", script);

/** All of git's state that a restore puts back, as text. */
export const gitState = (project) =>
  shell(
    project,
    `git symbolic-ref -q HEAD || git rev-parse HEAD; git for-each-ref refs/heads; git stash list --format='%H %gs'
     git ls-files -sv; git --no-optional-locks status --porcelain=v2 -uno | grep ' \\.A ' || true
     cd "$(git rev-parse --git-dir)"
     for f in MERGE_HEAD MERGE_MSG CHERRY_PICK_HEAD REVERT_HEAD REBASE_HEAD sequencer rebase-merge rebase-apply; do
       if [ -e $f ]; then find $f | sort; find $f -type f | sort | xargs -r cat; fi
     done`,
  );

/** A project on `main`, with a branch `other` that changes a.txt and then adds feature.txt. */
export function createBranchedProject(t) {
  const project = createProject(t, SAMPLE);
  project.commit("First");
  shell(
    project,
    `git checkout -qb other; echo other > a.txt; git commit -qam Other
     echo f > feature.txt; git add -A; git commit -qm Feature; git checkout -q main`,
  );
  return project;
}

export const DIVERGE = "echo main > a.txt; git commit -qam Main";
export const ADD_REMOTE = "git init -q --bare ../origin; git remote add origin ../origin; git push -qu origin main";
export const PRUNE = "git reflog expire --expire=now --expire-unreachable=now HEAD main; git gc -q --prune=now";
