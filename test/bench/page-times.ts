// Reads times inside the editor's page, and from the probe in its extension host.
import { join } from "node:path";
import { until } from "../support/wait.ts";

/** Starts to watch a document. The function returned tells when `text` showed in `selector`, and the last click. */
export async function watchFor(frame, selector, text) {
  const watcher = await frame.locator("body").evaluateHandle(
    (body, [selector, text]) => {
      const { promise, resolve } = Promise.withResolvers();
      let clickedAt = Number.NaN;
      const onClick = () => {
        clickedAt = Date.now();
      };
      addEventListener("pointerdown", onClick, { capture: true, once: true });
      const hasText = (element) => element.textContent.replace(/\s+/g, " ").includes(text);
      const look = () => {
        if (![...body.querySelectorAll(selector)].some(hasText)) return;
        observer.disconnect();
        resolve({ shownAt: Date.now(), clickedAt });
      };
      const observer = new MutationObserver(look);
      observer.observe(body, { subtree: true, childList: true, characterData: true });
      look();
      setTimeout(resolve, 120_000);
      return { promise };
    },
    [selector, text],
  );
  return async () => {
    const times = await watcher.evaluate(({ promise }) => promise);
    if (!times) throw new Error(`"${text}" never showed in ${selector}`);
    return times;
  };
}

export async function timeClick(run, row, target, ...watched) {
  await run.pause();
  const seen = await watchFor(...watched);
  await target.click();
  const { shownAt, clickedAt } = await seen();
  run.add(`${row}, ms`, shownAt - clickedAt);
}

export async function probe({ project }, editor, name) {
  const file = join(project.root, name.toLowerCase());
  project.write({ [file]: "" });
  await editor.command(`Probe: ${name}`);
  return until(() => JSON.parse(project.read(file)));
}
