// The operator's commands act on the hub's store, so they work whether or not it is running, and reach every replica.

import type { Context } from "../../core/context/context.js";
import { appendEvent } from "../../guard/audit/events.js";
import { requestRescan, setBlocked } from "../../hub/moderation.js";
import type { HubStore } from "../../hub/store/hub-store.js";
import { openHubStore } from "../../hub/store/open.js";
import { createToken, listTokens, revokeTokens } from "../../hub/tokens.js";
import { parseSkillRef } from "../../supply/registry/clawhub.js";
import type { InputOf, ResultOf } from "../operation.js";
import type { hubBlock, hubRescan, hubTokenCreate, hubTokenList, hubTokenRevoke, hubUnblock } from "./operations.js";

async function withStore<T>(context: Context, database: string | undefined, work: (store: HubStore) => Promise<T>): Promise<T> {
  const store = await openHubStore(context, database);
  try {
    return await work(store);
  } finally {
    await store.close();
  }
}

export async function createHubToken(
  context: Context,
  input: InputOf<typeof hubTokenCreate>,
): Promise<ResultOf<typeof hubTokenCreate>> {
  const created = await withStore(context, input.database, (store) => createToken(store, input.user, input.label));
  appendEvent(context, { action: "hub.token.create", outcome: "done", subject: `${created.id} for ${created.user}` });
  return created;
}

export async function listHubTokens(
  context: Context,
  input: InputOf<typeof hubTokenList>,
): Promise<ResultOf<typeof hubTokenList>> {
  return { tokens: await withStore(context, input.database, listTokens) };
}

export async function revokeHubTokens(
  context: Context,
  input: InputOf<typeof hubTokenRevoke>,
): Promise<ResultOf<typeof hubTokenRevoke>> {
  const revoked = await withStore(context, input.database, (store) => revokeTokens(store, input.id));
  appendEvent(context, { action: "hub.token.revoke", outcome: "done", subject: revoked.join(", ") });
  return { revoked };
}

async function changeBlock(
  context: Context,
  input: InputOf<typeof hubUnblock>,
  reason?: string,
): Promise<ResultOf<typeof hubBlock>> {
  const ref = parseSkillRef(input.skill);
  const releases = await withStore(context, input.database, (store) => setBlocked(store, ref, reason));
  appendEvent(context, { action: reason === undefined ? "hub.unblock" : "hub.block", outcome: "done", subject: input.skill });
  return {
    slug: ref.slug,
    versions: releases.map(({ version, status }) => ({ version, status: status === "malicious" ? "blocked" : status })),
  };
}

export function block(context: Context, input: InputOf<typeof hubBlock>): Promise<ResultOf<typeof hubBlock>> {
  return changeBlock(context, input, input.reason ?? "no reason was given.");
}

export function unblock(context: Context, input: InputOf<typeof hubUnblock>): Promise<ResultOf<typeof hubUnblock>> {
  return changeBlock(context, input);
}

export async function rescan(context: Context, input: InputOf<typeof hubRescan>): Promise<ResultOf<typeof hubRescan>> {
  const ref = input.skill === undefined ? undefined : parseSkillRef(input.skill);
  return { queued: await withStore(context, input.database, (store) => requestRescan(store, ref)) };
}
