// Works out which commands of a script are sure to have run, from the one thing that is known: how the script ended.
import type { SyntaxNode } from "unbash";

/** A command that only "ran" may have failed. One that may have been skipped has no outcome. */
export type Outcome = "ran" | "succeeded";

/** Notes the outcome of `node`, and all that follows from it for the commands inside. */
export function noteOutcomes(node: SyntaxNode, outcome: Outcome, outcomes: Map<SyntaxNode, Outcome>): void {
  const note = (inner: SyntaxNode | undefined, known = outcome) => inner && noteOutcomes(inner, known, outcomes);
  outcomes.set(node, outcome);
  switch (node.type) {
    case "Script":
    case "CompoundList":
    case "Pipeline": {
      const isNegated = node.type === "Pipeline" && node.prefixes.some(({ type }) => type !== "Time");
      for (const command of node.commands)
        note(command, command === node.commands.at(-1) && !isNegated ? outcome : "ran");
      break;
    }
    case "AndOr":
      if (outcome === "ran" || node.operators.includes("||")) note(node.commands[0], "ran");
      else for (const command of node.commands) note(command);
      break;
    case "Statement":
      note(node.command, node.background ? "ran" : outcome);
      break;
    case "Redirected":
      note(node.command);
      break;
    case "Subshell":
    case "BraceGroup":
      note(node.body);
      break;
    case "If":
    case "While":
      note(node.clause, "ran");
      break;
  }
}
