// Requests to the server, and waiting.

/** The server's own refusal. Its message is meant for the user. */
export class Refusal extends Error {
  constructor(status, message, code) {
    super(message);
    this.status = status;
    this.code = code;
  }
}

const refusal = (status, body) =>
  new Refusal(status, body?.error?.message ?? `The server replied ${status}.`, body?.error?.code);

export async function request(path, options = {}) {
  const reply = await fetch(path, { cache: "no-store", ...options });
  if (reply.ok) return reply;
  throw refusal(reply.status, await reply.json().catch(() => null));
}

export const getJson = async (path, options) => (await request(path, options)).json();
export const postJson = (path, body) => request(path, { method: "POST", body: JSON.stringify(body) });

/** Like `request`, but tells what share of the file has gone, which fetch can't. */
export function postFile(path, file, signal, onShare) {
  return new Promise((resolve, reject) => {
    const call = new XMLHttpRequest();
    call.open("POST", path);
    call.responseType = "json";
    call.upload.onprogress = ({ loaded, total }) => onShare(loaded / total);
    call.onload = () => (call.status < 300 ? resolve(call.response) : reject(refusal(call.status, call.response)));
    call.onerror = () => reject(new TypeError("The upload failed."));
    call.onabort = () => reject(signal.reason);
    signal.throwIfAborted();
    signal.addEventListener("abort", () => call.abort());
    call.send(file);
  });
}

export const sleep = (seconds) => new Promise((resolve) => setTimeout(resolve, seconds * 1000));

/** Wait until `test` holds, for at most `seconds`. Returns whether it did. */
export async function until(test, seconds = Infinity) {
  const deadline = performance.now() + seconds * 1000;
  while (!test() && performance.now() < deadline) await sleep(0.1);
  return Boolean(test());
}

export async function repeat(step) {
  for (;;) await step().catch(reportError);
}
