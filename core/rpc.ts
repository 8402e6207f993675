import { messageOf } from "./words.ts";

type Message =
  /** A call without an id wants no answer. */
  { id?: number; method: string; args: unknown[] } | { id: number; result: unknown } | { id: number; error: string };

/** The other thread's methods, each now returning a promise. */
export type Remote<T> = {
  [K in keyof T]: T[K] extends (...args: infer A) => infer R ? (...args: A) => Promise<Awaited<R>> : never;
};

interface Port {
  postMessage(messages: Message[]): void;
  on(event: "message", listener: (messages: Message[]) => void): unknown;
}

interface ChannelOptions<Other> {
  onWaiting?(isWaiting: boolean): void;
  /**
   * Methods that only give news. Each message wakes the other thread, so a call to one of these travels with the next
   * message, or alone after a few milliseconds. It gets no answer, and resolves at once.
   */
  news?: (keyof Other)[];
}

const NEWS_DELAY_MS = 5;

/** Method calls between two threads, started in the order in which they were made. */
export class Channel<Other> {
  readonly remote: Remote<Other>;
  readonly #pending = new Map<number, PromiseWithResolvers<unknown>>();
  readonly #onWaiting: (isWaiting: boolean) => void;
  readonly #port: Port;
  #unsent: Message[] = [];
  #timer: NodeJS.Timeout | undefined;
  #serial = 0;
  #failure: Error | undefined;

  /** `own` gives the object that answers the other thread now. */
  constructor(
    port: Port,
    own: () => object | undefined,
    { onWaiting = () => {}, news = [] }: ChannelOptions<Other> = {},
  ) {
    this.#port = port;
    this.#onWaiting = onWaiting;
    const call = (method: string, args: unknown[]) => {
      if (news.includes(method as keyof Other)) {
        this.#unsent.push({ method, args });
        this.#timer ??= setTimeout(() => this.#send(), NEWS_DELAY_MS).unref();
        return Promise.resolve();
      }
      const answer = Promise.withResolvers<unknown>();
      // A caller that does not wait for the answer does not care if it fails.
      answer.promise.catch(() => {});
      if (this.#failure) answer.reject(this.#failure);
      else {
        this.#pending.set(++this.#serial, answer);
        if (this.#pending.size === 1) onWaiting(true);
        this.#send({ id: this.#serial, method, args });
      }
      return answer.promise;
    };
    this.remote = new Proxy({} as Remote<Other>, {
      get:
        (_target, method: string) =>
        (...args: unknown[]) =>
          call(method, args),
    });
    const receive = async (message: Message) => {
      if (!("method" in message)) return this.#settle(message);
      const { id } = message;
      try {
        const methods = own() as Record<string, (...args: unknown[]) => unknown> | undefined;
        if (!methods) throw new Error("the session has closed");
        const result = await methods[message.method]?.(...message.args);
        if (id !== undefined) this.#send({ id, result });
      } catch (error) {
        if (id !== undefined) this.#send({ id, error: messageOf(error) });
      }
    };
    port.on("message", (messages) => {
      for (const message of messages) void receive(message);
    });
  }

  #send(...messages: Message[]): void {
    this.#port.postMessage([...this.#unsent, ...messages]);
    clearTimeout(this.#timer);
    [this.#unsent, this.#timer] = [[], undefined];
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
