import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { describe, test } from "node:test";
import { startPi } from "../support/pi.ts";
import { createProject, repository } from "../support/project.ts";
import { bash, createGate, edit, failOnce, hiddenBash, read, teach, write } from "../support/script.ts";
import { roundTrip, SAMPLE, says, sql, startInProject } from "../support/timeline.ts";
import { until } from "../support/wait.ts";

for (const watch of [true, false]) {
  const settings = { timeline: { watch } };

  describe(`with the watcher ${watch ? "on" : "off"}`, () => {
    for (const git of [true, false]) {
      test(`every kind of change is undone exactly, ${git ? "in" : "without"} git`, async (t) => {
        const names = ["说明.md", "a b", "-rf", 'q"q', "new\nline", "__proto__", "50%#?", "back\\slash", "..."];
        const files = {
          ...SAMPLE,
          ...Object.fromEntries(names.map((name) => [`odd/${name}`, name])),
          ".gitattributes": "* text=auto\n",
          crlf: "1\r\n2\r\n",
          binary: Buffer.concat([randomBytes(1_200_000), Buffer.alloc(1_000_000)]),
          empty: "",
          key: { content: "k", mode: 0o600 },
          link: { link: "a.txt" },
          swap: "s",
          "dir/f": "f",
        };
        const { project, pi } = await startInProject(t, files, { git, settings });
        const trip = (...turns) => roundTrip(project, pi, ...turns);
        await trip(edit("a.txt", "a", "1"), write("new/deep/x.css", "x"), edit("a.txt", "1", "2"));
        await trip(hiddenBash("for f in crlf binary empty odd/* odd/...; do printf 'x\\r\\n' >> \"$f\"; done"));
        await trip(hiddenBash("mv b.txt moved.txt; rm -r src; mkdir -p x/y hollow; echo n > x/y/n; chmod 700 x"));
        await trip(
          hiddenBash("rm key; ln -sfn nowhere link; rm swap; mkdir swap; echo 1 > swap/in; rm -r dir; ln -s x dir"),
        );
        await trip(hiddenBash("mv x z; echo more >> z/y/n; chmod 755 moved.txt; chmod 500 z/y"));
        await trip(
          hiddenBash("chmod 700 z/y; rm -r z; mkdir -p z/y; echo again > z/y/n"),
          hiddenBash("echo 2 >> z/y/n"),
        );
        await trip([write("p1", "1"), hiddenBash("echo 2 > p2"), edit("a.txt", "2", "3"), edit("a.txt", "\n", "!\n")]);
      });
    }

    test("parallel calls on the same files keep every change", async (t) => {
      const { project, pi } = await startInProject(
        t,
        { ".gitignore": ".env\n", a: "x0 y0", ".env": "x0 y0" },
        { settings },
      );
      for (let n = 0; n < 15; n++) {
        const edits = ["a", ".env"].flatMap((path) => ["x", "y"].map((word) => edit(path, word + n, word + (n + 1))));
        await roundTrip(project, pi, [hiddenBash(`echo ${n} > s; mkdir d${n}`), bash(`echo ${n} >> t`), ...edits]);
      }
    });

    test("a name that is not UTF-8 is undone", async (t) => {
      const { project, pi } = await startInProject(t, {}, { git: false, settings });
      const path = Buffer.concat([Buffer.from(`${project.cwd}/caf`), Buffer.of(0xe9)]);
      fs.writeFileSync(path, "old");
      await pi.prompt(
        "Change it",
        hiddenBash('for f in caf*; do echo new > "$f"; mkdir "d$f"; echo 1 > "d$f/$f"; done'),
      );
      await pi.command("/undo");
      assert.equal(fs.readFileSync(path, "utf8"), "old");
      assert.equal(fs.readdirSync(project.cwd).length, 1);
    });

    test("build output and outside files are covered only when a call names them", async (t) => {
      const files = {
        ".gitignore": ".env*\n*.log\ndist/\n",
        ".env": "KEY=1\n",
        "test.log": "T\n",
        "dist/old.js": "old",
      };
      const { project, pi } = await startInProject(
        t,
        { ...files, "../other/x": "old", out: { link: "../other/x" } },
        { settings },
      );
      await roundTrip(project, pi, edit(".env", "1", "9"), hiddenBash("echo more >> .env"), write(".env.new", "N"));
      await roundTrip(project, pi, bash("rm .env.n*"));
      await roundTrip(project, pi, bash("rm -rf dist"), write("dist/deep/new.js", "new"));

      await pi.prompt("Outside", write("out", "new"), write("../elsewhere/deep/y", "y"));
      await pi.command("/undo");
      assert.deepEqual([project.read("../other/x"), project.exists("../elsewhere")], ["old", false]);

      await pi.prompt("Unnamed", hiddenBash("echo secret >> test.log; echo 1 > a.txt"));
      assert.match(await says(pi, "/undo"), /Not covered.*test\.log \(ignored\)/);
      assert.equal(project.read("test.log"), "T\nsecret\n");

      await pi.prompt("Beside a server", hiddenBash("echo request >> test.log; echo 1 > a.txt"));
      const held = fs.openSync(project.path("test.log"), "a");
      assert.doesNotMatch(await says(pi, "/undo"), /test\.log/, "another program has the log open");
      const undone = Date.now() + 1;
      fs.closeSync(held);
      await until(() => {
        fs.appendFileSync(project.path("test.log"), "request\n");
        return fs.statSync(project.path("test.log")).ctimeMs > undone;
      });
      assert.doesNotMatch(await says(pi, "/redo"), /test\.log/, "another program has written the log since");
      assert.deepEqual(sql(project, "SELECT 1 FROM contents WHERE CAST(data AS TEXT) LIKE '%secret%'"), []);
    });

    test("a change of ignore rules adds and deletes nothing", async (t) => {
      const files = { ...SAMPLE, ".gitignore": ".env\ndata/\n", ".env": "K\n", "data/big.csv": "1\n", "notes/n": "n" };
      const { project, pi } = await startInProject(t, files, { git: false, settings });
      await roundTrip(project, pi, write(".gitignore", "notes/\n"), hiddenBash("true"));
      await roundTrip(project, pi, hiddenBash("echo 2 >> data/big.csv; echo a.txt >> .gitignore; echo 1 >> a.txt"));
    });

    test("tracked files are covered whatever the rules say, also in nested repositories", async (t) => {
      const project = createProject(t, { "dist/kept.js": "k", "lib/x.log": "x", "sub/build/b": "b", "fresh/f": "f" });
      project.run(
        "sh",
        "-c",
        "git init -q fresh; cd lib; git init -q; git add .; git commit -qm lib; cd ..; git init -q; git add dist",
      );
      project.write({ ".gitignore": "dist/\n*.log\nbuild/\n", "sub/.gitignore": "!build/\n" });
      const pi = await startPi(project, { settings });
      await roundTrip(
        project,
        pi,
        hiddenBash("for f in dist/kept.js lib/x.log sub/build/b fresh/f; do echo 1 >> $f; done"),
      );
    });

    test("a file moved in from a folder that is not covered is left in place, and named", async (t) => {
      const { project, pi } = await startInProject(
        t,
        { ".gitignore": "out/\n", "out/only.csv": "1,2\n" },
        { settings },
      );
      await pi.prompt("Move it", hiddenBash("mv out archive"), hiddenBash("mv archive/only.csv archive/renamed.csv"));
      assert.match(await says(pi, "/undo"), /moved in.*archive\/renamed\.csv/);
      assert.equal(project.read("archive/renamed.csv"), "1,2\n");
    });

    test("the user's edits before, between and after calls stay", async (t) => {
      const { project, pi } = await startInProject(t, SAMPLE, { settings });
      project.write({ "a.txt": "mine before\n" });
      const gate = createGate(project);
      const done = pi.prompt("Work", hiddenBash("echo 1 >> a.txt"), [gate.model, hiddenBash("echo 2 >> a.txt")]);
      await gate.reached();
      project.write({ "b.txt": "mine between\n", "src/c.txt": null });
      gate.open();
      await done;
      project.write({ "notes.md": "mine after\n" });
      await pi.command("/undo");
      assert.deepEqual(["a.txt", "b.txt", "notes.md"].map(project.read), [
        "mine before\n",
        "mine between\n",
        "mine after\n",
      ]);
      assert.equal(project.exists("src/c.txt"), false);
    });

    test("two Pi processes undo only their own work", async (t) => {
      const { project, pi } = await startInProject(t, SAMPLE, { settings });
      const other = await startPi(project);
      const gate = createGate(project);
      const done = pi.prompt("Long", hiddenBash(`echo 1 > a.txt; ${gate.shell}`));
      await gate.reached();
      await other.prompt("Short", write("b.txt", "2"), bash("echo 3 > src/c.txt"));
      gate.open();
      await done;
      await pi.command("/undo");
      assert.deepEqual(Object.keys(SAMPLE).map(project.read), ["a\n", "2", "3\n"]);
      await other.command("/undo");
      assert.deepEqual(Object.keys(SAMPLE).map(project.read), Object.values(SAMPLE));
    });

    test("a file that a prompt ignores and then deletes comes back", async (t) => {
      const { project, pi } = await startInProject(t, { "dist/a": "a", "x.log": "x" }, { git: false, settings });
      await roundTrip(project, pi, write(".gitignore", "dist/\n*.log\n"), hiddenBash("rm -r dist; echo 1 >> x.log"));
      await pi.prompt("Later", hiddenBash("echo 2 >> x.log"));
      assert.match(await says(pi, "/undo"), /^Undid prompt 1.*\nNot covered.*x\.log \(ignored\)/);
    });

    test("a renamed folder goes back with all that is not covered inside it", async (t) => {
      const files = { ".gitignore": ".env\n", "app/a": "a", "app/.env": "K", "app/node_modules/m/i.js": "m" };
      const { project, pi } = await startInProject(t, files, { settings });
      project.git("init", "-q", "app");
      await roundTrip(project, pi, hiddenBash("mv app web"), hiddenBash("mkdir deep && mv web deep/"));
      await pi.command("/undo");
      assert.deepEqual([project.exists("app/.git/HEAD"), project.exists("deep")], [true, false]);

      await pi.prompt(
        "Move, then edit",
        hiddenBash("mv app web"),
        edit("web/.env", "K", "L"),
        bash("rm web/node_modules/m/i.js"),
      );
      assert.match(await says(pi, "/undo"), /holds other files: web\./);
      assert.deepEqual(["app/a", "app/.env", "web/node_modules/m/i.js"].map(project.read), ["a", "K", "m"]);
    });

    test("edits made while a call waits for permission are the user's", async (t) => {
      const gate =
        'export default (pi) => pi.on("tool_call", async (_, ctx) => void (await ctx.ui.confirm("Run?", "")));';
      const project = createProject(t, { ...SAMPLE, "../gate.ts": gate });
      const pi = await startPi(project, { settings, extensions: [project.path("../gate.ts")] });
      const edits = [{ "a.txt": "a\nmine\n" }, { "b.txt": "mine", notes: "mine" }];
      pi.answer = () => {
        project.write(edits.shift());
        return true;
      };
      await pi.prompt("Work", edit("a.txt", "a\n", "pi\n"), hiddenBash("rm -r src"));
      await pi.command("/undo");
      assert.deepEqual(["a.txt", "b.txt", "notes", "src/c.txt"].map(project.read), [
        "a\nmine\n",
        "mine",
        "mine",
        "c\n",
      ]);
    });

    test("a write through another hard link, which no watcher reports, is found", async (t) => {
      const project = createProject(t, SAMPLE);
      fs.linkSync(project.path("a.txt"), project.path("../twin"));
      await roundTrip(project, await startPi(project, { settings }), hiddenBash("echo 1 >> ../twin"));
    });
  });
}

test("more changes than inotify can queue", async (t) => {
  const files = Object.fromEntries(Array.from({ length: 9000 }, (_, i) => [`d${i % 30}/f${i}`, `${i}\n`]));
  const { project, pi } = await startInProject(t, files, { git: false });
  await pi.prompt("Start", write("first", "1"));
  // While Pi is stopped nothing drains the queue.
  const burst = "for n in 1 2; do for f in d*/*; do echo x >> $f; done; done; rm first";
  await roundTrip(project, pi, hiddenBash(`kill -STOP ${pi.process.pid}; ${burst}; kill -CONT ${pi.process.pid}`));
});

test("in a large repository no folder is missed", async (t) => {
  const files = Object.fromEntries(Array.from({ length: 15_500 }, (_, i) => [`d${i % 40}/e${i % 1000}/f${i}`, "same"]));
  const project = createProject(t, files);
  project.commit();
  for (let i = 0; i < 1000; i += 7)
    project.write({ [`d${i % 40}/e${i}/f${i}`]: { content: `dirty ${i}`, mode: 0o600 } });
  const before = project.state();
  const pi = await startPi(project);
  await pi.prompt("Change a file in each folder", hiddenBash("for f in d*/e*; do set -- $f/*; echo x >> $1; done"));
  assert.match(await says(pi, "/undo"), /1,000 files/);
  assert.deepEqual(project.state(), before);
});

test("git lends only the files that equal their blobs, and its objects may then vanish", async (t) => {
  const attributes = "*.rot filter=rot\n*.id ident\n*.crlf eol=crlf\n";
  const project = createProject(t, {
    ...SAMPLE,
    ".gitattributes": attributes,
    "x.rot": "hello\n",
    "x.id": "$Id: ab $\n",
    "x.crlf": "1\r\n",
    assumed: "1",
  });
  project.git("init", "-q");
  for (const way of ["clean", "smudge"]) project.git("config", `filter.rot.${way}`, "tr a-z n-za-m");
  project.commit();
  project.git("update-index", "--index-version", "4", "--assume-unchanged", "assumed");
  project.write({ assumed: "2" });
  const before = project.state();
  const pi = await startPi(project);
  await pi.prompt("Wait for the baseline", hiddenBash("true"));
  const copied = sql(project, "SELECT CAST(data AS TEXT) AS text FROM contents").map((row) => row.text);
  assert.deepEqual(copied.sort(), ["$Id: ab $\n", "2", "hello\n"]);
  project.write({ ".git": null });
  await pi.prompt("Delete all", hiddenBash("rm -r *"));
  await pi.command("/undo");
  assert.deepEqual(project.state(), before);
});

test("with the store on another file system, git's files are copied", async (t) => {
  const cwd = fs.mkdtempSync("/dev/shm/pi-timeline-");
  t.after(() => fs.rmSync(cwd, { recursive: true }));
  const project = createProject(t, SAMPLE, { cwd });
  project.commit();
  const pi = await startPi(project);
  await until(() => sql(project, "SELECT 1 FROM contents").length === 3);
  project.write({ ".git": null });
  await roundTrip(project, pi, hiddenBash("rm -r *"));
});

test("nothing is written to .git, and the store is private", async (t) => {
  const project = createProject(t, SAMPLE);
  project.commit();
  const listing = () => project.run("sh", "-c", "find .git -type f | sort | xargs sha1sum");
  const before = listing();
  await roundTrip(project, await startPi(project), hiddenBash("echo x > a.txt"));
  assert.equal(listing(), before);
  assert.equal(project.run("find", `${project.agentDir}/timeline`, "-type", "d", "!", "-perm", "700"), "");
});

test("a follow-up is a step of its own; a steering message and a retry are not", async (t) => {
  const { project, pi } = await startInProject(t, SAMPLE, { settings: { retry: { baseDelayMs: 1 } } });
  teach(project, "Steer", write("steered", "1"));
  teach(project, "Follow", write("followed", "1"));
  const gate = createGate(project);
  const done = pi.prompt("First", write("a.txt", "1"), [failOnce("overloaded"), hiddenBash(gate.shell)]);
  await gate.reached();
  await pi.request("follow_up", { message: "Follow" });
  await pi.request("steer", { message: "Steer" });
  gate.open();
  await done;
  assert.match(await says(pi, "/undo"), /prompt 2 "Follow": 1 file \(followed\)/);
  assert.match(await says(pi, "/undo"), /prompt 1 "First": 2 files \(a\.txt, steered\)/);
});

test("a blocked call is not blamed for what the user did while it waited", async (t) => {
  const project = createProject(t, {
    ...SAMPLE,
    "../gate.ts": `export default (pi) => pi.on("tool_call", async (e, ctx) => e.toolName === "bash" && !(await ctx.ui.confirm("Run?", "")) ? { block: true } : undefined);`,
  });
  const pi = await startPi(project, { extensions: [project.path("../gate.ts")] });
  pi.answer = () => {
    project.write({ "b.txt": "mine" });
    return false;
  };
  await pi.prompt("Try", read("a.txt"), write("a.txt", "1"), bash("make"));
  await pi.command("/undo");
  assert.deepEqual(["a.txt", "b.txt"].map(project.read), ["a\n", "mine"]);
});

test("Pi's own folder inside the workspace is not recorded", async (t) => {
  const project = createProject(t, SAMPLE);
  const pi = await startPi(project, { args: ["--session-dir", project.path("sessions")] });
  await pi.prompt("One", hiddenBash("echo 1 > a.txt"), hiddenBash("echo 2 > a.txt"));
  assert.match(await says(pi, "/undo"), /1 file \(a\.txt\)\.$/);
});

test("a sub-agent's work belongs to the call that started it, and the user's own command does not", async (t) => {
  const { project, pi } = await startInProject(t);
  teach(project, "Delegated", write("a.txt", "child"));
  const gate = createGate(project);
  const done = pi.prompt(
    "Work",
    hiddenBash(`pi -p --no-session -e '${repository}' Delegated </dev/null; ${gate.shell}`),
  );
  await gate.reached();
  await pi.request("bash", { command: "echo mine > b.txt" });
  gate.open();
  await done;
  assert.equal(project.read("a.txt"), "child");
  await pi.command("/undo");
  assert.deepEqual(["a.txt", "b.txt"].map(project.read), ["a\n", "mine\n"]);
});

test("git's exclude files are read again for each prompt", async (t) => {
  const project = createProject(t, SAMPLE);
  project.commit();
  const [ofUser, ofRepository] = [`${project.home}/.config/git/ignore`, ".git/info/exclude"];
  project.write({ [ofUser]: "one\n", [ofRepository]: "two\n", one: "1", two: "2" });
  const pi = await startPi(project);
  await pi.prompt("Wait for the baseline", hiddenBash("true"));
  project.write({ [ofUser]: "" });
  await roundTrip(project, pi, hiddenBash("echo x >> one"));
  project.write({ [ofRepository]: "" });
  await roundTrip(project, pi, hiddenBash("echo x >> two"));
});

test("a name that is not UTF-8 is followed while Pi runs", async (t) => {
  const { project, pi } = await startInProject(t);
  const odd = Buffer.concat([Buffer.from(project.path("src/caf")), Buffer.of(0xe9)]);
  await pi.prompt("Wait for the baseline", hiddenBash("true"));
  fs.writeFileSync(odd, "mine");
  await pi.prompt("Append", hiddenBash("for f in src/caf*; do echo x >> $f; done"));
  await pi.command("/undo");
  assert.equal(fs.readFileSync(odd, "utf8"), "mine");
});

test("a folder that its repository ignores is a workspace of its own", async (t) => {
  const project = createProject(t, { ".gitignore": "scratch/\n", "scratch/x": "x" });
  project.commit();
  await roundTrip(project, await startPi(project, { cwd: project.path("scratch") }), hiddenBash("echo 1 >> x"));
});

test("what may be the only copy of a file is saved when undo deletes it", async (t) => {
  const { project, pi } = await startInProject(t, { ".gitignore": "out/\n", "out/only.csv": "1,2\n" });
  await pi.prompt("Copy, then delete", hiddenBash("cp -r out copy; rm -r out"));
  assert.match(await says(pi, "/undo"), /copy\/only\.csv has been saved/);
  await pi.command("/recover");
  assert.equal(project.read("copy/only.csv"), "1,2\n");
});
