import { invalid } from "../../core/base/errors.js";
import { isLoopback } from "../../core/base/listen.js";
import { readTextIfPresent } from "../../core/base/read-file.js";
import type { Config } from "../../core/config/schema.js";
import { callerPath } from "../../core/context/caller-path.js";
import type { Context } from "../../core/context/context.js";

export interface GatewayFlags {
  port?: number | undefined;
  bind?: string | undefined;
  allowHost?: string[] | undefined;
  tlsCert?: string | undefined;
  tlsKey?: string | undefined;
  allowPlainHttp?: boolean | undefined;
}

/** The settings that can't change once the gateway is listening. */
export interface Binding {
  address: string;
  port: number;
  tls: { cert: string; key: string } | undefined;
  allowedHosts: string[];
  /** The operator's token from the environment. */
  givenToken: string | undefined;
}

const DEFAULT_PORT = 6628;
/** A token this long is treated as impossible to guess. */
export const STRONG_TOKEN_LENGTH = 32;
const MAX_PEM_BYTES = 1024 * 1024;

/** Unlike the `Binding`, these limits follow config edits while the gateway runs. */
export function limitsOf({ gateway }: Config): { requestsPerMinute: number; maxBodyBytes: number } {
  return { requestsPerMinute: gateway?.requestsPerMinute ?? 6000, maxBodyBytes: gateway?.maxBodyBytes ?? 4 * 1024 * 1024 };
}

function readPem(context: Context, written: string | undefined): string {
  const hint = "Give PEM files with both --tls-cert and --tls-key.";
  if (written === undefined) throw invalid("invalid_tls", "TLS needs both a certificate and its key.", hint);
  const text = readTextIfPresent(callerPath(context, written), MAX_PEM_BYTES);
  if (text === undefined) throw invalid("invalid_tls", `There is no file ${written}.`, hint);
  return text;
}

export function bindingOf(context: Context, flags: GatewayFlags): Binding {
  const configured = context.config.gateway ?? {};
  const address = (flags.bind ?? configured.bind ?? "127.0.0.1").replace(/^\[(.*)\]$/, "$1");
  const port = flags.port ?? configured.port ?? DEFAULT_PORT;
  if (!Number.isInteger(port) || port < 0 || port > 65_535) {
    throw invalid("bad_usage", `${port} is not a port.`, "Give one from 1 to 65535, or 0 for any free one.");
  }
  const cert = flags.tlsCert ?? configured.tls?.cert;
  const key = flags.tlsKey ?? configured.tls?.key;
  const tls = cert === undefined && key === undefined ? undefined : { cert: readPem(context, cert), key: readPem(context, key) };
  if (!isLoopback(address) && tls === undefined && !flags.allowPlainHttp) {
    const hint = "Give --tls-cert and --tls-key, or --allow-plain-http if a proxy or a private network encrypts the traffic.";
    throw invalid("tls_required", `"${address}" is not loopback, so tokens would cross the network in the clear.`, hint);
  }
  const givenToken = context.env.SKILLMOAT_GATEWAY_TOKEN?.trim() || undefined;
  const tokenHint = "`skillmoat gateway token create operator` makes one that needs no variable on this side.";
  if (givenToken !== undefined && !/^[\x21-\x7e]+$/.test(givenToken)) {
    throw invalid("invalid_token", "SKILLMOAT_GATEWAY_TOKEN must be ASCII without spaces, to fit an HTTP header.", tokenHint);
  }
  if (givenToken !== undefined && givenToken.length < STRONG_TOKEN_LENGTH) {
    const message = `SKILLMOAT_GATEWAY_TOKEN has fewer than ${STRONG_TOKEN_LENGTH} characters, so it may be guessed.`;
    context.interaction.notice(`warning: ${message} ${tokenHint}`);
  }
  return { address, port, tls, allowedHosts: flags.allowHost ?? [], givenToken };
}
