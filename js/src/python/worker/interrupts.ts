// Lets another thread interrupt busy Python, without the headers that shared memory needs.
//
// CPython reads a signal from an array every few instructions. Here that read is a getter, which now
// and then fetches a `blob:` URL synchronously. Another thread can revoke that URL.

const SIGINT = 2;
const POLL_MS = 200;

export class Interrupts {
  #token: string | undefined;
  #nextPoll = 0;
  #isRaised = false;

  /** `onTick` is called often while Python runs. */
  constructor(private readonly onTick: () => void = () => {}) {}

  /** From now on, revoking this URL interrupts Python. Earlier interrupts are forgotten. */
  watch(token: string | undefined): void {
    [this.#token, this.#isRaised] = [token, false];
    this.#nextPoll = performance.now() + POLL_MS;
  }

  /** What `rushlight._pyodide.interrupts` calls. */
  readonly services = {
    raiseInterrupt: () => {
      this.#isRaised = true;
    },
    takeInterrupt: () => this.take(),
  };

  /** Whether there is an interrupt, which is then used up. */
  take(): boolean {
    this.onTick();
    if (this.#token && performance.now() > this.#nextPoll) {
      if (isRevoked(this.#token)) [this.#token, this.#isRaised] = [undefined, true];
      this.#nextPoll = performance.now() + POLL_MS;
    }
    const isRaised = this.#isRaised;
    this.#isRaised = false;
    return isRaised;
  }

  /** For Pyodide's `setInterruptBuffer`. */
  get buffer(): { 0: number } {
    const get = () => (this.take() ? SIGINT : 0);
    return Object.defineProperty({ 0: 0 }, 0, { get, set() {} });
  }
}

function isRevoked(url: string): boolean {
  const request = new XMLHttpRequest();
  request.open("GET", url, false);
  try {
    request.send();
    return false;
  } catch {
    return true;
  }
}

/**
 * Starts a thread that revokes each URL sent to `port`, and gives a function that asks it for a new
 * one: without an origin, only the thread that made a URL can revoke it.
 */
export function startBell(port: MessagePort): () => Promise<string | undefined> {
  const source = `let url = "";
  onmessage = ({ ports: [port] }) => {
    if (port) return (port.onmessage = ({ data }) => URL.revokeObjectURL(data));
    URL.revokeObjectURL(url);
    postMessage((url = URL.createObjectURL(new Blob())));
  }`;
  const bell = new Worker(URL.createObjectURL(new Blob([source], { type: "text/javascript" })));
  bell.postMessage(null, [port]);
  let answer: (url?: string) => void = () => {};
  let isBroken = false; // Then an interrupt restarts Python instead.
  bell.onmessage = ({ data }) => answer(data);
  bell.onerror = () => {
    isBroken = true;
    answer();
  };
  return () =>
    new Promise((resolve) => {
      answer = resolve;
      if (isBroken) answer();
      else bell.postMessage(null);
    });
}
