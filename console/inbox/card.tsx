import type { ComponentChildren, JSX } from "preact";
import { useNow } from "../hooks.js";
import { Badge, When } from "../parts/values.js";
import { t } from "../texts.js";

interface CardProps {
  kind: string;
  createdAt: string;
  /** Set while the request is pending. */
  expiresAt?: string | undefined;
  /** Who wants to do what, to what, and whether that can be undone. */
  headline: ComponentChildren;
  children: ComponentChildren;
}

function Expiry({ at }: { at: string }): JSX.Element {
  const minutes = Math.max(1, Math.round((Date.parse(at) - useNow(10_000)) / 60_000));
  return <span>· {t("expires in {n} min", { n: minutes })}</span>;
}

export function Card({ kind, createdAt, expiresAt, headline, children }: CardProps): JSX.Element {
  return (
    <article class="card" tabIndex={-1}>
      <h2 class="headline">{headline}</h2>
      <p class="meta">
        <Badge id={kind} /> <When at={createdAt} /> {expiresAt && <Expiry at={expiresAt} />}
      </p>
      {children}
    </article>
  );
}
