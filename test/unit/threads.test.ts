import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { MessageChannel } from "node:worker_threads";
import { Channel } from "../../core/rpc.ts";
import { IdleWork } from "../../core/scheduling.ts";

function connect(t, methods) {
  const { port1, port2 } = new MessageChannel();
  t.after(() => port1.close());
  const messages = { sent: 0, answered: 0 };
  port2.on("message", () => messages.sent++);
  port1.on("message", () => messages.answered++);
  new Channel(port2, () => methods);
  return { remote: new Channel(port1, () => undefined, { news: ["tell"] }).remote, messages, far: port2 };
}

test("news travels with the next call, ahead of it, and its failure fails nothing else", async (t) => {
  const heard = [];
  const tell = (word) => (word === "bad" ? assert.fail() : heard.push(word));
  const { remote, messages } = connect(t, { tell, ask: () => heard });
  for (const word of ["one", "bad", "two"]) remote.tell(word);
  assert.deepEqual(await remote.ask(), ["one", "two"]);
  assert.deepEqual(messages, { sent: 1, answered: 1 });
});

test("news that no call follows arrives by itself", async (t) => {
  const heard = [];
  const { remote, far } = connect(t, { tell: (word) => heard.push(word) });
  remote.tell("one");
  await once(far, "message");
  assert.deepEqual(heard, ["one"]);
});

test("idle work runs once for each name, and not after closing", async () => {
  const [open, closed] = [new IdleWork(1), new IdleWork(1)];
  const done = [];
  closed.add("a", () => done.push("before closing"));
  closed.close();
  closed.add("b", () => done.push("after closing"));
  open.add("a", () => done.push("first"));
  open.add("a", () => done.push("second"));
  await new Promise((resolve) => open.add("b", resolve));
  assert.deepEqual(done, ["second"]);
});
