import * as v from "valibot";
import { refusal } from "../../core/base/errors.js";
import { shellQuote } from "../../core/base/inert-text.js";
import { msg } from "../../core/base/message.js";
import { isRecord } from "../../core/base/records.js";
import type { Context } from "../../core/context/context.js";
import { refText } from "./clawhub.js";
import { isSignatureOf, keyIdOf, Signature, type SignedVersion } from "./signature.js";

/** The codes with which `checkSignature` refuses. */
export const SIGNATURE_FAULTS: readonly string[] = ["bad_signature", "signature_missing", "registry_key_changed"];

export function pinnedKey({ store }: Context, registry: string): string | undefined {
  return store.get<{ key_id: string }>("SELECT key_id FROM registry_keys WHERE registry = ?", registry)?.key_id;
}

/** Pins a registry's key, or removes the pin if `keyId` is undefined. */
export function pinKey({ store }: Context, registry: string, keyId: string | undefined): void {
  if (keyId === undefined) store.run("DELETE FROM registry_keys WHERE registry = ?", registry);
  else store.run("INSERT OR REPLACE INTO registry_keys VALUES (?, ?)", registry, keyId);
}

/**
 * Checks the signature that a registry `offered` for a version. The first key with a valid signature is pinned, and from then on
 * the registry must sign everything with it. A registry that has never signed, such as ClawHub, passes.
 */
export function checkSignature(context: Context, registry: string, signed: SignedVersion, offered: unknown): void {
  const subject = refText(signed);
  const pinCommand = (words: string): string => `\`skillmoat skills pin-key ${words} --registry ${shellQuote(registry)}\``;
  if (!isRecord(offered) || offered.status === "unsigned") {
    if (pinnedKey(context, registry) === undefined) return;
    const hint = msg`Tell its operator. If another kind of registry now has this address, run ${pinCommand("--forget")}.`;
    throw refusal("signature_missing", msg`${registry} has signed before, and gives no signature for ${subject}.`, hint);
  }
  if (!v.is(Signature, offered) || !isSignatureOf(offered, signed)) {
    const hint = "It was altered after it was published, or on its way here. Tell the registry's operator.";
    throw refusal("bad_signature", msg`The signature of ${subject} does not match its files.`, hint);
  }
  const keyId = keyIdOf(offered.publicKey);
  if (context.store.run("INSERT OR IGNORE INTO registry_keys VALUES (?, ?)", registry, keyId) > 0) {
    context.interaction.notice(`Pinned the signing key of ${registry}: ${keyId}`);
  }
  const pinned = pinnedKey(context, registry);
  if (pinned === keyId) return;
  throw refusal(
    "registry_key_changed",
    msg`The signing key of ${registry} has changed: ${pinned} is pinned, and ${subject} is signed by ${keyId}.`,
    msg`Someone may be posing as it. If its operator confirms a new key, run ${pinCommand("KEY")}.`,
  );
}
