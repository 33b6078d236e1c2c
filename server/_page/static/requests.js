// Requests to the server, and waiting.

/** The server's own refusal. Its message is meant for the user. */
export class Refusal extends Error {
  constructor(status, message, code) {
    super(message);
    this.status = status;
    this.code = code;
  }
}

export async function request(path, options = {}) {
  const reply = await fetch(path, { cache: "no-store", ...options });
  if (reply.ok) return reply;
  const body = await reply.json().catch(() => null);
  throw new Refusal(reply.status, body?.error?.message ?? `The server replied ${reply.status}.`, body?.error?.code);
}

export const sleep = (seconds) => new Promise((resolve) => setTimeout(resolve, seconds * 1000));

/** Wait until `test` holds, for at most `seconds`. Returns whether it did. */
export async function until(test, seconds = Infinity) {
  const deadline = performance.now() + seconds * 1000;
  while (!test() && performance.now() < deadline) await sleep(0.1);
  return Boolean(test());
}
