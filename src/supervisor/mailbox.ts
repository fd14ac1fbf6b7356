/** Hands messages to one handler, one at a time and in order. One that is sent from within the handler waits its turn. */
export class Mailbox<Message> {
  readonly #handle: (message: Message) => void;
  readonly #onFault: (error: unknown) => void;
  readonly #queue: Message[] = [];

  constructor(handle: (message: Message) => void, onFault: (error: unknown) => void) {
    this.#handle = handle;
    this.#onFault = onFault;
  }

  /** Never throws: one lobby's bug must not end the process that hosts the others. */
  send(message: Message): void {
    if (this.#queue.push(message) > 1) return;
    for (const next of this.#queue) {
      try {
        this.#handle(next);
      } catch (error) {
        this.#onFault(error);
      }
    }
    this.#queue.length = 0;
  }
}
