import { ownValue } from "../base/records.js";
import type { Config } from "./schema.js";
import type { SecretRef } from "./value-types.js";

export type SecretProvider = NonNullable<NonNullable<Config["secrets"]>["providers"]>[string];

export function defaultAlias(config: Config, { source }: SecretRef): string {
  return ownValue(config.secrets?.defaults, source) ?? "default";
}

export function aliasOf(config: Config, ref: SecretRef): string {
  return ref.provider ?? defaultAlias(config, ref);
}

/** The provider that a reference names. One whose `source` differs from the reference's is ignored, even if its alias matches. */
export function providerOf(config: Config, ref: SecretRef): SecretProvider | undefined {
  const provider = ownValue(config.secrets?.providers, aliasOf(config, ref));
  return (provider?.source ?? ref.source) === ref.source ? provider : undefined;
}
