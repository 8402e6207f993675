// Logs and databases that another program is using while Pi works and undoes.
import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { describe, test } from "node:test";
import { answering, duringLongCall, interleave, startProgram, undoUnasked, work } from "../support/busy.ts";
import { bash, hiddenBash, write } from "../support/script.ts";
import { SAMPLE, says, startInProject } from "../support/timeline.ts";

const opening = (path) => `db = new (require("node:sqlite").DatabaseSync)("${path}")`;
const adding = (count) => `for (let n = 0; n < ${count}; n++) db.exec("INSERT INTO rows VALUES (randomblob(900))")`;
/** A script that runs a statement on a database. */
const executing = (path, statement) => hiddenBash(`node -e '${opening(path)}; db.exec("${statement}"); db.close()'`);

async function startDatabase(project, path, rows, journal = "WAL") {
  const setUp = `PRAGMA journal_mode = ${journal}; PRAGMA synchronous = OFF; CREATE TABLE IF NOT EXISTS rows (data)`;
  return startProgram(project, `${opening(path)}; db.exec("${setUp}"); ${adding(rows)}`);
}

/** The number of rows in a database, which must be sound. */
function countRows(project, path) {
  using db = new DatabaseSync(project.path(path));
  assert.equal(db.prepare("PRAGMA integrity_check").get().integrity_check, "ok");
  return db.prepare("SELECT count(*) AS count FROM rows").get().count;
}

describe("beside servers", { concurrency: 6 }, () => {
  for (const watch of [true, false]) {
    const settings = { timeline: { watch } };
    const mode = `with the watcher ${watch ? "on" : "off"}`;

    test(`logs lose no line and hold up no undo, ${mode}`, async (t) => {
      const { project, pi } = await startInProject(t, SAMPLE, { settings });
      for (const [kind, target] of Object.entries({
        held: `fs.openSync("held.txt", "a")`,
        reopened: `"reopened.txt"`,
      })) {
        const log = `${kind}.txt`;
        const code = `n = 0; to = ${target}; (tick = () => fs.appendFileSync(to, ++n + "\\n"))(); setInterval(tick, 20)`;
        const server = await startProgram(project, code);
        await t.test(`a ${kind} log is in no step`, async () => {
          await work(pi, hiddenBash("echo pi > a.txt; sleep 0.1"));
          await undoUnasked(pi);
          assert.equal(project.read("a.txt"), "a\n");
        });
        await t.test(`a ${kind} log raises no question when undo passes over a script`, async () => {
          await work(pi, write("a.txt", "pi"));
          await work(pi, hiddenBash("sleep 0.1"));
          await undoUnasked(pi);
        });
        await t.test(`a ${kind} log that a call names is left, and named`, async () => {
          await work(pi, bash(`echo pi > a.txt; echo pi >> ${log}`));
          assert.ok((await undoUnasked(pi)).includes(log));
          assert.equal(project.read("a.txt"), "a\n");
          await server.run("tick()");
          await server.kill();
          const lines = project.read(log).split("\n").filter(Number);
          assert.equal(lines.at(-1), String(lines.length));
          assert.match(project.read(log), /pi/);
        });
        await server.kill();
      }
      await t.test("an open file that a script overwrites with more can be recovered", async () => {
        const server = await startProgram(project, `fs.openSync("b.txt", "r+")`);
        await work(pi, hiddenBash("echo longer than before > b.txt"));
        assert.match(await says(pi, "/recover b.txt"), /another program is using b\.txt/);
        await server.kill();
        await pi.command("/recover b.txt");
        assert.equal(project.read("b.txt"), "b\n");
      });
    });

    const ignored = watch ? "*.db*" : "";
    test(`${ignored ? "an ignored" : "a plain"} database is one set, ${mode}`, async (t) => {
      const { project, pi } = await startInProject(t, { ...SAMPLE, ".gitignore": ignored }, { settings });

      await t.test("a server's rows stay, though it stops during the call", async () => {
        const server = await startDatabase(project, "stops.db", 20);
        const meanwhile = () => server.run(`${adding(30)}; db.close()`);
        await interleave(project, pi, (gate) => [write("a.txt", "pi"), bash(gate.shell)], meanwhile);
        await pi.command("/undo");
        assert.deepEqual([project.read("a.txt"), countRows(project, "stops.db")], ["a\n", 50]);
      });
      await t.test("a server's rows stay when it keeps no side files", async () => {
        const server = await startDatabase(project, "plain.db", 20, "DELETE");
        await duringLongCall(project, pi, () => server.run(adding(30)), write("a.txt", "pi"));
        await undoUnasked(pi);
        await server.run(`${adding(5)}; db.close()`);
        assert.equal(countRows(project, "plain.db"), 55);
      });
      await t.test("one that a server has opened since the step is left, and named", async () => {
        await work(pi, executing("stops.db", "DELETE FROM rows"), write("a.txt", "pi"));
        const server = await startDatabase(project, "stops.db", 3);
        assert.match(await says(pi, "/undo"), /stops\.db/);
        await server.run(`${adding(4)}; db.close()`);
        assert.deepEqual([project.read("a.txt"), countRows(project, "stops.db")], ["a\n", 7]);
        await pi.command("/recover stops.db");
        assert.equal(countRows(project, "stops.db"), 50);
      });
      for (const ending of ["closed", "killed"]) {
        await t.test(
          `the old set of a live one that Pi changed is recovered once the server is ${ending}`,
          async () => {
            const path = `${ending}.db`;
            const server = await startDatabase(project, path, 20);
            await work(pi, executing(path, "DELETE FROM rows"), write("a.txt", "pi"));
            assert.match(await says(pi, "/undo"), new RegExp(`${path}.*/recover`, "s"));
            await pi.command(`/recover ${path}`);
            await server.run(adding(2));
            assert.equal(countRows(project, path), 2);
            await (ending === "closed" ? server.run("db.close()") : server.kill());
            const said = await says(pi, `/recover ${path}`);
            assert.equal(countRows(project, path), 20, said);
          },
        );
      }
      await t.test("a deleted set comes back whole", async () => {
        await (await startDatabase(project, "gone.db", 20)).kill();
        await work(pi, hiddenBash("rm gone.db*"));
        await answering(pi, "/undo");
        assert.equal(countRows(project, "gone.db"), 20);
      });
      await t.test("so does one that is deleted under its server", async () => {
        const server = await startDatabase(project, "under.db", 20);
        await work(pi, bash("rm under.db under.db-wal under.db-shm"));
        await server.kill();
        await answering(pi, "/undo");
        assert.equal(countRows(project, "under.db"), 20);
      });
      await t.test("and one of which Pi deleted only the main file", async () => {
        await (await startDatabase(project, "main.db", 20)).kill();
        await work(pi, bash("rm main.db"));
        const { said } = await answering(pi, "/undo");
        assert.equal(countRows(project, "main.db"), 20, said);
      });
      await t.test("one whose main file Pi replaced under its server is not put back without its log", async () => {
        const server = await startDatabase(project, "part.db", 20);
        await work(pi, bash("rm part.db"));
        await server.kill();
        project.write({ "part.db-wal": null, "part.db-shm": null });
        assert.match(await says(pi, "/undo"), /part\.db.*\/recover/s);
        assert.equal(project.exists("part.db"), false);
        await pi.command("/recover part.db");
        assert.equal(countRows(project, "part.db"), 20);
      });
      await t.test("a log that Pi deleted is not put beside a newer database", async () => {
        await (await startDatabase(project, "log.db", 20)).run("db.close()");
        await (await startDatabase(project, "log.db", 5)).kill();
        await work(pi, bash("rm log.db-wal log.db-shm"));
        await (await startDatabase(project, "log.db", 40)).run("db.close()");
        await pi.command("/undo");
        assert.equal(countRows(project, "log.db"), 60);
        await pi.command("/recover log.db");
        assert.equal(countRows(project, "log.db"), 25);
      });
      await t.test("one that Pi deleted and made anew comes back", async () => {
        await (await startDatabase(project, "reset.db", 20)).kill();
        await work(pi, bash(`rm reset.db*; ${executing("reset.db", "CREATE TABLE rows (data)").args.command}`));
        await answering(pi, "/undo");
        assert.equal(countRows(project, "reset.db"), 20);
      });
      await t.test("a deleted set is never mixed with a new one", async () => {
        await (await startDatabase(project, "anew.db", 20)).kill();
        await work(pi, hiddenBash("rm anew.db*"));
        await (await startDatabase(project, "anew.db", 3, "DELETE")).kill();
        await answering(pi, "/undo");
        assert.ok([3, 20].includes(countRows(project, "anew.db")));
        if (countRows(project, "anew.db") === 3) await pi.command("/recover anew.db");
        assert.equal(countRows(project, "anew.db"), 20);
      });
    });
  }
});
