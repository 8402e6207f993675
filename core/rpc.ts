import { messageOf } from "./words.ts";

type Message =
  { id: number; method: string; args: unknown[] } | { id: number; result: unknown } | { id: number; error: string };

/** The other thread's methods, each now returning a promise. */
export type Remote<T> = {
  [K in keyof T]: T[K] extends (...args: infer A) => infer R ? (...args: A) => Promise<Awaited<R>> : never;
};

interface Port {
  postMessage(message: Message): void;
  on(event: "message", listener: (message: Message) => void): unknown;
}

/** Method calls between two threads, started in the order in which they were made. */
export class Channel<Other> {
  readonly remote: Remote<Other>;
  readonly #pending = new Map<number, PromiseWithResolvers<unknown>>();
  readonly #onWaiting: (isWaiting: boolean) => void;
  #serial = 0;
  #failure: Error | undefined;

  /** `own` gives the object that answers the other thread now. */
  constructor(port: Port, own: () => object | undefined, onWaiting: (isWaiting: boolean) => void = () => {}) {
    this.#onWaiting = onWaiting;
    const call = (method: string, args: unknown[]) => {
      const answer = Promise.withResolvers<unknown>();
      // A caller that does not wait for the answer does not care if it fails.
      answer.promise.catch(() => {});
      if (this.#failure) answer.reject(this.#failure);
      else {
        this.#pending.set(++this.#serial, answer);
        if (this.#pending.size === 1) onWaiting(true);
        port.postMessage({ id: this.#serial, method, args });
      }
      return answer.promise;
    };
    this.remote = new Proxy({} as Remote<Other>, {
      get:
        (_target, method: string) =>
        (...args: unknown[]) =>
          call(method, args),
    });
    port.on("message", async (message) => {
      const { id } = message;
      if (!("method" in message)) return this.#settle(message);
      try {
        const methods = own() as Record<string, (...args: unknown[]) => unknown> | undefined;
        if (!methods) throw new Error("the session has closed");
        port.postMessage({ id, result: await methods[message.method]?.(...message.args) });
      } catch (error) {
        port.postMessage({ id, error: messageOf(error) });
      }
    });
  }

  #settle(message: Exclude<Message, { method: string }>): void {
    const answer = this.#pending.get(message.id);
    this.#pending.delete(message.id);
    if (this.#pending.size === 0) this.#onWaiting(false);
    if ("error" in message) answer?.reject(new Error(message.error));
    else answer?.resolve(message.result);
  }

  get hasFailed(): boolean {
    return this.#failure !== undefined;
  }

  /** The other thread is gone: every call, waiting or to come, rejects. */
  fail(error: Error): void {
    this.#failure ??= error;
    for (const { reject } of this.#pending.values()) reject(this.#failure);
    this.#pending.clear();
  }
}
