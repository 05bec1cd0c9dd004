// Who may call a server.

import { builtin } from "../wire/host.js";
import { checkToken } from "./body.js";

/** The headers that matter here. Node's own type would reach the declarations that a page uses. */
type Credentials = Partial<Record<"origin" | "sec-fetch-site" | "authorization" | "host", string>>;

/** An answer other than success. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    cause: string,
  ) {
    super(cause);
  }
}

const isLoopback = (host: string) => /^(localhost|127(\.\d{1,3}){3}|::1|\[::1\])$/i.test(host);

function originOf(text: string): string {
  if (!/^[a-z][a-z0-9+.-]*:\/\/[^/?#*\s]+\/?$/i.test(text))
    throw new RangeError(`serve: "${text}" is not an origin such as https://example.org`);
  const { protocol, host } = new URL(text);
  return `${protocol}//${host}`;
}

export class Access {
  readonly #token: Buffer | undefined;
  readonly #origins: Set<string>;

  constructor(hostname: string, token: string | undefined, origins: readonly string[]) {
    checkToken(token);
    if (!token && !isLoopback(hostname))
      throw new RangeError(`serve: other machines could reach "${hostname}", so it needs a token`);
    this.#token = token ? Buffer.from(token) : undefined;
    this.#origins = new Set([origins].flat().map(originOf));
  }

  checkOrigin({ origin, "sec-fetch-site": site }: Credentials): void {
    if (origin !== undefined && !this.#origins.has(origin))
      throw new Refusal(403, "this page's origin is not among the server's origins");
    // A page can send a GET that names no origin, as it does for an image.
    if (origin === undefined && (site === "cross-site" || site === "same-site"))
      throw new Refusal(403, "a page on another site must name its origin");
  }

  checkCaller({ authorization = "", host = "localhost" }: Credentials): void {
    if (this.#token) {
      const given = Buffer.from(/^bearer +(\S+) *$/i.exec(authorization)?.[1] ?? "");
      const isComparable = given.length === this.#token.length;
      if (!(isComparable && builtin("node:crypto")?.timingSafeEqual(given, this.#token)))
        throw new Refusal(401, "the token is missing or wrong");
    } else if (!isLoopback(host.replace(/:\d+$/, ""))) {
      // A site can point its own name at loopback, and its pages then have the server's origin.
      throw new Refusal(403, "a server without a token answers only under a loopback name");
    }
  }
}
