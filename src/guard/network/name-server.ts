// A sandbox's name server. It forwards no query: each allowed name gets a loopback address, where the proxy listens.

import packets, { type Packet } from "dns-packet";
import { isAddress, parseAuthority } from "../../core/base/host-patterns.js";
import { type Router, unlisted } from "./router.js";

const NO_SUCH_NAME = 3;
const MAX_NAMES = 60_000;
/** Names that programs look up unprompted to learn about their own machine. These are not reported as blocked. */
const LOCAL_NAME = /^[^.]*$|\.(arpa|localhost|localdomain)$/;

export class NameServer {
  readonly #router: Router;
  readonly #addresses = new Map<string, string>();
  readonly #names = new Map<string, string>();

  constructor(router: Router) {
    this.#router = router;
  }

  /** The name to which this loopback address was assigned, if any. */
  nameAt(address: string): string | undefined {
    return this.#names.get(address);
  }

  /** Undefined if the message is not a DNS query. */
  async answer(message: Buffer): Promise<Buffer | undefined> {
    const query = decode(message);
    const question = query?.questions?.[0];
    if (query?.type !== "query" || question === undefined) return undefined;
    const name = parseAuthority(question.name)?.name;
    const isName = name !== undefined && !isAddress(name);
    const address = isName && (await this.#router.admitsName(name)) ? this.#addressOf(name) : undefined;
    const wantsAddress = question.type === "A";
    if (isName && address === undefined && wantsAddress && !LOCAL_NAME.test(name)) {
      const destination = { name, port: 443 };
      this.#router.reject(destination, unlisted(destination));
    }
    return packets.encode({
      type: "response",
      id: query.id,
      flags: packets.RECURSION_AVAILABLE | packets.AUTHORITATIVE_ANSWER | (address === undefined ? NO_SUCH_NAME : 0),
      questions: [question],
      answers: address !== undefined && wantsAddress ? [{ type: "A", name: question.name, ttl: 0, data: address }] : [],
    });
  }

  #addressOf(name: string): string | undefined {
    const count = this.#addresses.size;
    if (!this.#addresses.has(name) && count < MAX_NAMES) {
      const address = `127.64.${Math.floor(count / 250)}.${(count % 250) + 1}`;
      this.#addresses.set(name, address);
      this.#names.set(address, name);
    }
    return this.#addresses.get(name);
  }
}

function decode(message: Buffer): Packet | undefined {
  try {
    return packets.decode(message);
  } catch {
    return undefined;
  }
}
