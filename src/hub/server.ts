import { createServer } from "node:http";
import { getRequestListener } from "@hono/node-server";
import { Hono } from "hono";
import { parseHttpUrl } from "../core/base/http.js";
import { isLoopback, listen } from "../core/base/listen.js";
import { type Context, contextWith } from "../core/context/context.js";
import { openVirusTotal } from "../supply/install/virustotal-quota.js";
import { keyIdOf } from "../supply/registry/signature.js";
import { admit } from "./api/access.js";
import { addCatalogRoutes } from "./api/catalog-routes.js";
import { addContentRoutes } from "./api/content-routes.js";
import { type App, answerFault, baseUrlOf } from "./api/exchange.js";
import { addTrustRoutes } from "./api/trust-routes.js";
import { addWriteRoutes } from "./api/write-routes.js";
import { catalogReader } from "./catalog.js";
import type { Hub } from "./hub.js";
import { createLister } from "./listing.js";
import { addPageRoutes } from "./pages/page-routes.js";
import { createSearch } from "./search.js";
import { loadSigningKey } from "./signing-key.js";
import type { HubStore } from "./store/hub-store.js";
import { openHubStore } from "./store/open.js";
import { runUpkeep, saveDownloadCounts } from "./upkeep.js";

/** Each one overrides the config's `hub` key of that name. */
export interface HubOptions {
  bind?: string | undefined;
  port?: number | undefined;
  private?: boolean | undefined;
  publicUrl?: string | undefined;
  database?: string | undefined;
  /** Replace the signing key, and sign every version again. */
  newKey?: boolean | undefined;
}

export interface RunningHub {
  url: string;
  store: string;
  keyId: string;
  private: boolean;
  close(): Promise<void>;
}

const DEFAULT_PORT = 8790;

function createApp(hub: Hub): App {
  const app: App = new Hono({ strict: false });
  app.onError((error, exchange) => answerFault(hub, exchange, error));
  app.notFound((exchange) => exchange.text("Not found.", 404));
  // These come before `admit`, so they need no token and count against no limit.
  app.get("/healthz", async (exchange) => {
    await hub.catalog();
    return exchange.json({ ok: true });
  });
  app.on("GET", ["/.well-known/clawhub.json", "/.well-known/clawdhub.json"], (exchange) => {
    const base = baseUrlOf(hub, exchange);
    return exchange.json({ apiBase: base, authBase: base, signingKey: keyIdOf(hub.key.publicKey) });
  });
  app.use(admit(hub));
  for (const add of [addCatalogRoutes, addContentRoutes, addTrustRoutes, addWriteRoutes, addPageRoutes]) add(app, hub);
  return app;
}

async function serve(context: Context, store: HubStore, options: HubOptions): Promise<RunningHub> {
  const config = context.config.hub ?? {};
  const host = options.bind ?? config.bind ?? "127.0.0.1";
  const publicUrl = options.publicUrl ?? config.publicUrl;
  const stopping = new AbortController();
  const hub: Hub = {
    context: contextWith(context, { signal: stopping.signal }),
    store,
    isPrivate: options.private ?? config.private ?? false,
    publicUrl: publicUrl === undefined ? undefined : parseHttpUrl(publicUrl).href.replace(/\/+$/, ""),
    key: await loadSigningKey(store, config.keyFile, options.newKey === true),
    catalog: catalogReader(store),
    search: createSearch(),
    list: createLister(),
    downloads: new Map(),
  };
  // Builds the index, so that the first request does not wait for it.
  hub.search(await hub.catalog(), "", 1);
  const listening = await listen(
    createServer(getRequestListener(createApp(hub).fetch)),
    host,
    options.port ?? config.port ?? DEFAULT_PORT,
  );
  if (!isLoopback(host) && !hub.publicUrl?.startsWith("https:")) {
    context.interaction.notice(
      "warning: the hub speaks plain HTTP, so tokens cross the network readable. Put it behind a TLS proxy.",
    );
  }
  const upkeep = runUpkeep(hub, stopping.signal);
  return {
    url: listening.url,
    store: store.label,
    keyId: keyIdOf(hub.key.publicKey),
    private: hub.isPrivate,
    async close() {
      stopping.abort();
      await Promise.all([listening.close(), upkeep]);
      await saveDownloadCounts(hub).finally(() => store.close());
    },
  };
}

export async function startHub(context: Context, options: HubOptions = {}): Promise<RunningHub> {
  // Fail at start-up if the VirusTotal API key is missing, or every publish would stay pending.
  if (context.config.scan?.virusTotal?.enabled) openVirusTotal(context);
  const store = await openHubStore(context, options.database);
  try {
    return await serve(context, store, options);
  } catch (error) {
    await store.close();
    throw error;
  }
}
