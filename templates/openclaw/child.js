// One long-lived Python process, started on first use and again whenever it has died.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

export class Child {
  #process;
  #waiting = new Map();
  #lastId = 0;

  /** `complete`, when set, asks the host's model. */
  complete;

  constructor({ command, env }, options) {
    Object.assign(this, { command, env, options });
  }

  call(method, context, event, seconds) {
    const child = (this.#process ??= this.#start());
    const id = ++this.#lastId;
    return new Promise((resolve, reject) => {
      // The timer is also what keeps a one-shot host alive until the answer comes.
      const late = new Error(`no answer within ${seconds} s. Run \`memory-skill doctor\`.`);
      const timer = setTimeout(() => this.#settle(id, late), seconds * 1000);
      this.#waiting.set(id, { resolve, reject, timer });
      this.#send(child, { id, method, context: { ...context, hostModel: Boolean(this.complete) }, event });
    });
  }

  #start() {
    const [program, ...args] = this.command;
    const child = spawn(program, args, {
      env: { ...process.env, ...this.env },
      stdio: ["pipe", "pipe", "ignore"],
      windowsHide: true,
    });
    const died = (cause) => {
      if (this.#process !== child) return;
      this.#process = undefined;
      const error = new Error(`its Python process stopped (${cause}). Try again, or run \`memory-skill doctor\`.`);
      for (const id of [...this.#waiting.keys()]) this.#settle(id, error);
    };
    child.on("error", (error) => died(error.message));
    child.on("exit", (code, signal) => died(signal ?? code));
    child.stdin.on("error", (error) => died(error.message));
    createInterface({ input: child.stdout }).on("line", (line) => this.#receive(child, line));
    for (const handle of [child, child.stdin, child.stdout]) handle.unref?.();
    this.#send(child, { options: this.options });
    return child;
  }

  #send(child, message) {
    child.stdin.write(`${JSON.stringify(message)}\n`);
  }

  #settle(id, error, result) {
    const call = this.#waiting.get(id);
    if (!call) return;
    this.#waiting.delete(id);
    clearTimeout(call.timer);
    if (error) call.reject(error);
    else call.resolve(result);
  }

  async #receive(child, line) {
    let message;
    try {
      message = JSON.parse(line);
    } catch {
      return; // a library printed something
    }
    if (!message?.ask) return this.#settle(message?.id, message?.error && new Error(message.error), message?.result);
    try {
      this.#send(child, { answer: message.ask, text: await this.complete(message.messages) });
    } catch (error) {
      this.#send(child, { answer: message.ask, error: String(error) });
    }
  }
}
