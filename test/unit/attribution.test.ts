// Whose change it is, rule by rule. Times are in milliseconds, and each scene has one call unless it says otherwise.
import assert from "node:assert/strict";
import { test } from "node:test";
import { attribute, namedSet } from "../../bridge/engine/capture/attribution.ts";

const text = (letter) => `file:644:${letter.repeat(40)}`;
const [A, B, C, D] = ["a", "b", "c", "d"].map(text);
const named = (...paths) =>
  namedSet(paths.map((path) => ({ path: path.replace(/\/$/, ""), deep: path.endsWith("/") })));

/** A call that was looked after 5 ms past its end. A path that ends in a slash is named with all that is in it. */
const call = (started, ended, isOpenEnded, ...paths) => ({
  started,
  ended,
  checked: ended && ended + 5,
  isOpenEnded,
  named: named(...paths),
});
const script = (started, ended, ...paths) => call(started, ended, true, ...paths);
const write = (started, ended, ...paths) => call(started, ended, false, ...paths);
const otherPi = (activity, claims = {}, isSubAgent = false) => ({
  ...activity,
  isSubAgent,
  changes: new Map(Object.entries(claims)),
});
/** A write to src/f at `time`, which a look saw at `seen`. */
const change = (time, seen, more) => ({
  path: "src/f",
  before: A,
  after: B,
  since: 0,
  earliest: time,
  latest: time,
  seen,
  ...more,
});

const QUICK = script(1000, 1100);
const SLOW = script(1000, 5000);
const [IN_QUICK, IN_SLOW] = [change(1050, 1102), change(3000, 5002)];
const EARLIER = { call: write(100, 110, "src/f"), change: change(105, 112, { before: D, after: A }) };
const AFTER_EARLIER = { calls: [EARLIER.call] };
const CLAIM = { "src/f": { before: A, after: B } };
const saved = (time, letter) => [{ path: "src/f", time, content: letter.repeat(40) }];

const SCENES = [
  ["saved in an editor during a quick call", [IN_QUICK], { calls: [QUICK], editorActions: saved(1050, "b") }, "not Pi"],
  [
    "saved in an editor, though the call names it",
    [IN_QUICK],
    { calls: [write(1000, 1100, "src/f")], editorActions: saved(1050, "b") },
    "not Pi",
  ],
  [
    "deleted by a quick call, though a slow sweep saw it",
    [change(1050, 1900, { after: "absent", earliest: 0, stamp: 1050 })],
    { calls: [{ ...QUICK, checked: 1901 }] },
    "Pi",
  ],
  [
    "deleted from a folder that changed during the slow sweep after a quick call",
    [change(1500, 1900, { after: "absent", earliest: 0, stamp: 1500 })],
    { calls: [{ ...QUICK, checked: 1901 }] },
    "unsure",
  ],
  ["saved in an editor with other bytes", [IN_QUICK], { calls: [QUICK], editorActions: saved(1050, "c") }, "Pi"],
  ["saved unchanged, long after Pi wrote it", [IN_QUICK], { calls: [QUICK], editorActions: saved(9000, "b") }, "Pi"],
  [
    "created in an editor",
    [{ ...IN_SLOW, before: "absent" }],
    { calls: [SLOW], editorActions: [{ path: "src/f", time: 3010 }] },
    "not Pi",
  ],
  [
    "deleted with its folder in an editor",
    [{ ...IN_SLOW, after: "absent" }],
    { calls: [SLOW], editorActions: [{ path: "src", time: 3010 }] },
    "not Pi",
  ],
  [
    "edited in a folder that was made in an editor",
    [IN_SLOW],
    { calls: [SLOW], editorActions: [{ path: "src", time: 3010 }] },
    "unsure",
  ],
  [
    "made while a dialog waits",
    [change(2000, 4000)],
    { calls: [script(1000, 5000, "src/f")], dialogs: [{ started: 1000, ended: 4000 }] },
    "not Pi",
  ],
  [
    "made after a long dialog by a quick call",
    [change(4900, 5002)],
    { calls: [SLOW], dialogs: [{ started: 1000, ended: 4800 }] },
    "Pi",
  ],
  [
    "made by a call that did not wait for its sibling's dialog",
    [IN_QUICK],
    { calls: [write(1000, 1100, "src/f")], dialogs: [{ started: 1000, ended: 4000 }] },
    "Pi",
  ],

  [
    "made by a sub-agent during a long call",
    [IN_SLOW],
    { calls: [SLOW], otherPis: [otherPi(write(2990, 3010), CLAIM, true)] },
    "Pi",
  ],
  [
    "made by a sub-agent between calls",
    [change(3000, 3050)],
    { calls: [QUICK], otherPis: [otherPi(write(2990, 3010), CLAIM, true)] },
    "Pi",
  ],
  [
    "a sub-agent's own unsure change",
    [change(3000, 9000)],
    { calls: [QUICK], otherPis: [otherPi(script(2000, 8000), { "src/f": { ...CLAIM["src/f"], unsure: "" } }, true)] },
    "unsure",
  ],

  ["named", [IN_QUICK], { calls: [write(1000, 1100, "src/f")] }, "Pi"],
  ["in a folder that is named with its contents", [IN_QUICK], { calls: [write(1000, 1100, "src/")] }, "Pi"],
  ["in a folder that is named alone", [IN_QUICK], { calls: [write(1000, 1100, "src")] }, "not Pi"],
  ["a new folder above a named path", [{ ...IN_QUICK, path: "src" }], { calls: [write(1000, 1100, "src/f")] }, "Pi"],
  ["named, on a disk whose clock is wrong", [change(1102, 1102)], { calls: [write(1000, 1100, "src/f")] }, "Pi"],
  ["named by a long call", [IN_SLOW], { calls: [script(1000, 5000, "src/f")] }, "Pi, and perhaps the user"],
  ["named, and live", [IN_QUICK], { calls: [write(1000, 1100, "src/f")], live: new Set(["src/f"]) }, "Pi"],
  [
    "named, and claimed",
    [IN_QUICK],
    { calls: [write(1000, 1100, "src/f")], otherPis: [otherPi(script(1040, 1060), CLAIM)] },
    "Pi",
  ],
  [
    "named, but changed after the call was looked at",
    [change(2000, 2010)],
    { calls: [write(1000, 1100, "src/f")] },
    "not Pi",
  ],

  ["claimed by another Pi", [IN_SLOW], { calls: [SLOW], otherPis: [otherPi(write(2990, 3010), CLAIM)] }, "not Pi"],
  [
    "named by another Pi's running call",
    [IN_QUICK],
    { calls: [QUICK], otherPis: [otherPi(write(1040, undefined, "src/f"))] },
    "not Pi",
  ],
  [
    "one that another Pi is unsure of too",
    [IN_SLOW],
    { calls: [SLOW], otherPis: [otherPi(script(2990, 3010), { "src/f": { ...CLAIM["src/f"], unsure: "" } })] },
    "unsure",
  ],
  [
    "before and after another Pi's",
    [{ ...IN_QUICK, after: D }],
    { calls: [QUICK], otherPis: [otherPi(write(1020, 1030), { "src/f": { before: B, after: C } })] },
    "Pi",
    "not Pi",
    "Pi",
  ],
  ["named by a ! command", [IN_SLOW], { calls: [SLOW], usersCommands: [script(2990, undefined, "src/f")] }, "not Pi"],

  [
    "to Pi's file, during a long call",
    [EARLIER.change, IN_SLOW],
    { calls: [EARLIER.call, SLOW] },
    "Pi",
    "Pi, and perhaps the user",
  ],
  [
    "to Pi's file, in a hook",
    [EARLIER.change, change(150, 200)],
    { ...AFTER_EARLIER, hooks: [{ started: 120, ended: 190 }] },
    "Pi",
    "Pi",
  ],
  [
    "to Pi's file, in a slow hook",
    [EARLIER.change, change(150, 4000)],
    { ...AFTER_EARLIER, hooks: [{ started: 120, ended: 3000 }] },
    "Pi",
    "Pi, and perhaps the user",
  ],
  [
    "to Pi's file, with a time that lags into a hook, whose look found nothing",
    [EARLIER.change, change(188, 260)],
    { ...AFTER_EARLIER, hooks: [{ started: 120, ended: 190, checked: 191 }] },
    "Pi",
    "not Pi",
  ],
  [
    "to Pi's file, while the model thinks",
    [EARLIER.change, change(500, 900)],
    { ...AFTER_EARLIER, hooks: [{ started: 120, ended: 190 }] },
    "Pi",
    "not Pi",
  ],
  [
    "Pi's file deleted while the model thinks",
    [EARLIER.change, change(500, 900, { after: "absent", earliest: 0 })],
    { ...AFTER_EARLIER, hooks: [{ started: 120, ended: 190 }] },
    "Pi",
    "not Pi",
  ],
  [
    "to another file, in a hook",
    [change(150, 200)],
    { calls: [write(100, 110, "g")], hooks: [{ started: 120, ended: 190 }] },
    "not Pi",
  ],
  [
    "a second unsure change",
    [change(2000, 2100), change(3000, 5002, { before: B, after: C })],
    { calls: [SLOW] },
    "unsure",
    "unsure",
  ],

  ["before the first call", [change(500, 900)], { calls: [QUICK] }, "not Pi"],
  ["before a call, but seen only after it", [change(500, 1102)], { calls: [QUICK] }, "not Pi"],
  ["after the call was looked at", [change(2000, 2010)], { calls: [QUICK] }, "not Pi"],
  ["during a call that is not open-ended", [IN_SLOW], { calls: [write(1000, 5000, "g")] }, "not Pi"],
  ["to a live file", [IN_QUICK], { calls: [QUICK], live: new Set(["src/f"]) }, "not Pi"],

  ["during a quick call", [IN_QUICK], { calls: [QUICK] }, "Pi"],
  [
    "beside another Pi's call that names other paths",
    [IN_QUICK],
    { calls: [QUICK], otherPis: [otherPi(write(900, 2000, "g"))] },
    "Pi",
  ],
  ["after a ! command has ended", [IN_QUICK], { calls: [QUICK], usersCommands: [script(100, 900)] }, "Pi"],

  ["beside a ! command", [IN_QUICK], { calls: [QUICK], usersCommands: [script(100, undefined)] }, "unsure"],
  [
    "beside another Pi's open-ended call",
    [IN_QUICK],
    { calls: [QUICK], otherPis: [otherPi(script(900, undefined))] },
    "unsure",
  ],
  ["during a long call", [IN_SLOW], { calls: [SLOW] }, "unsure"],
  ["during a call that a crash cut off", [IN_QUICK], { calls: [script(1000, undefined)] }, "unsure"],
  ["first seen by the look after a call, but stamped later", [change(1103, 1104)], { calls: [QUICK] }, "unsure"],
];

const NO_EVIDENCE = { hooks: [], dialogs: [], editorActions: [], usersCommands: [], otherPis: [], live: new Set() };

for (const [scene, changes, evidence, ...expected] of SCENES) {
  test(`${scene}: ${expected.join("; then ")}`, () => {
    const verdicts = attribute(changes, { ...NO_EVIDENCE, ...evidence }).map(({ verdict }) => verdict);
    assert.deepEqual(
      verdicts.map(({ author, mayHoldEdits }) => author + (mayHoldEdits ? ", and perhaps the user" : "")),
      expected,
    );
  });
}

test("of two calls that run together, the one that names the path gets the change", () => {
  const calls = [write(1000, 1100, "src/f"), script(1001, 1100)];
  assert.equal(attribute([IN_QUICK], { ...NO_EVIDENCE, calls })[0].verdict.call, calls[0]);
});
