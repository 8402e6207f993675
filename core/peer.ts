import { createHash, timingSafeEqual } from "node:crypto";
import type { Static, TSchema } from "bundled-typebox";
import * as Type from "bundled-typebox";
import { Check } from "bundled-typebox/value";
import type { WebSocket } from "ws";
import { MESSAGE_LIMIT, type MessageSchema } from "./protocol.ts";
import { firstLine, messageOf } from "./words.ts";

type Messages = Record<string, MessageSchema>;
export type Params<M extends MessageSchema> = Static<M["params"]>;
export type Result<M extends MessageSchema> = M extends { result: TSchema } ? Static<M["result"]> : undefined;

export type Handlers<In extends Messages> = {
  [K in keyof In]: (
    params: Params<In[K]>,
  ) => In[K] extends { result: TSchema } ? Result<In[K]> | Promise<Result<In[K]>> : void;
};

/**
 * The `maxPayload` for both ends. `ws` closes a socket that passes it, so it lies above the limit at which a
 * message is only dropped.
 */
export const SOCKET_LIMIT = 2 * MESSAGE_LIMIT;

const Envelope = Type.Union([
  Type.Object({ method: Type.String(), params: Type.Unknown(), id: Type.Optional(Type.Integer()) }),
  Type.Object({ id: Type.Integer(), result: Type.Unknown() }),
  Type.Object({ id: Type.Integer(), error: Type.String() }),
]);

export interface PeerOptions<In extends Messages, Out extends Messages> {
  incoming: In;
  outgoing: Out;
  handlers: Handlers<In>;
  /** Told of each message that is dropped. */
  log(message: string): void;
}

/** Typed notifications and requests over an open websocket. All that arrives is validated. */
export class Peer<In extends Messages, Out extends Messages> {
  readonly #socket: WebSocket;
  readonly #options: PeerOptions<In, Out>;
  readonly #pending = new Map<number, { schema: TSchema } & Omit<PromiseWithResolvers<unknown>, "promise">>();
  #serial = 0;

  constructor(socket: WebSocket, options: PeerOptions<In, Out>) {
    this.#socket = socket;
    this.#options = options;
    socket.on("message", (data: Buffer) => {
      this.#receive(data).catch((error) => options.log(`Dropped a message: ${firstLine(messageOf(error))}`));
    });
    socket.on("error", (error) => options.log(`Dropped a connection: ${error.message}`));
    socket.on("close", () => {
      for (const { reject } of this.#pending.values()) reject(new Error("the connection closed"));
      this.#pending.clear();
    });
  }

  notify<K extends keyof Out & string>(method: K, params: Params<Out[K]>): void {
    this.#send({ method, params });
  }

  /** Rejects if the other end fails or goes away. */
  async request<K extends keyof Out & string>(method: K, params: Params<Out[K]>): Promise<Result<Out[K]>> {
    if (this.#socket.readyState !== this.#socket.OPEN) throw new Error("the connection closed");
    const id = ++this.#serial;
    const { promise, ...settle } = Promise.withResolvers<unknown>();
    this.#send({ id, method, params });
    this.#pending.set(id, { schema: this.#options.outgoing[method]?.result ?? Type.Never(), ...settle });
    return promise as Promise<Result<Out[K]>>;
  }

  #send(envelope: Static<typeof Envelope>): void {
    const text = JSON.stringify(envelope);
    if ("id" in envelope && Buffer.byteLength(text) > MESSAGE_LIMIT)
      throw new Error("the message is too large to send");
    // An end that has stopped reading must not fill our memory. It catches up when it reconnects.
    if (this.#socket.bufferedAmount > MESSAGE_LIMIT) this.#socket.terminate();
    else this.#socket.send(text, () => {});
  }

  async #receive(data: Buffer): Promise<void> {
    if (data.length > MESSAGE_LIMIT) throw new Error(`it is too large (${data.length} bytes)`);
    const envelope: unknown = JSON.parse(data.toString());
    if (!Check(Envelope, envelope)) throw new Error("it is neither a call nor an answer");
    if ("method" in envelope) return this.#answer(envelope.method, envelope.params, envelope.id);
    const pending = this.#pending.get(envelope.id);
    if (!pending) throw new Error("it answers no request");
    this.#pending.delete(envelope.id);
    if ("error" in envelope) pending.reject(new Error(envelope.error));
    else if (Check(pending.schema, envelope.result)) pending.resolve(envelope.result);
    else pending.reject(new Error("the answer was malformed"));
  }

  async #answer(method: string, params: unknown, id: number | undefined): Promise<void> {
    const { incoming, handlers } = this.#options;
    try {
      const schema = Object.hasOwn(incoming, method) ? incoming[method] : undefined;
      if (!schema) throw new Error(`there is no method "${method}"`);
      if (!Check(schema.params, params)) throw new Error(`the parameters of "${method}" are malformed`);
      const result = await (handlers[method] as (params: unknown) => unknown)(params);
      if (id !== undefined) this.#send({ id, result: result ?? null });
    } catch (error) {
      if (id !== undefined) this.#send({ id, error: messageOf(error) });
      throw error;
    }
  }
}

const digest = (text: string) => createHash("sha256").update(text).digest();

/** Whether a header holds the secret. The time that it takes says nothing of how near a guess came. */
export const isSecret = (header: string | string[] | undefined, secret: string) =>
  typeof header === "string" && timingSafeEqual(digest(header), digest(secret));
