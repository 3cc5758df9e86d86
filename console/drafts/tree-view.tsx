import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { inertLine } from "../../src/core/base/inert-text.js";
import { ShowMore } from "../parts/table.js";
import { Badge } from "../parts/values.js";
import { t } from "../texts.js";
import type { ReviewedChange, TreeNode } from "./tree.js";

type Node = TreeNode<ReviewedChange>;

interface Shared {
  /** Paths that contain an excluded change. */
  blocked: ReadonlySet<string>;
  shown: Node | undefined;
  onChoose(changes: readonly ReviewedChange[], isChosen: boolean): void;
  onShow(node: Node | undefined): void;
}

/** Up to this many changes, every folder starts open. */
const SMALL_DRAFT = 30;

function Tick({ name, changes, blocked, onChoose }: Shared & { name: string; changes: readonly ReviewedChange[] }): JSX.Element {
  const count = changes.filter(({ path }) => !blocked.has(path)).length;
  const isWhole = count === changes.length;
  return (
    <label class="tick">
      <input
        type="checkbox"
        aria-label={t("Apply {name}", { name })}
        checked={isWhole}
        indeterminate={count > 0 && !isWhole}
        onChange={() => onChoose(changes, !isWhole)}
      />
    </label>
  );
}

function Branch({ node, startsOpen, ...shared }: Shared & { node: Node; startsOpen: boolean }): JSX.Element {
  const { name, children, changes } = node;
  const [isOpen, setOpen] = useState(startsOpen && !changes.every(({ summed }) => summed));
  const isFolder = children.length > 0;
  const deleted = changes.filter(({ change }) => change === "deleted").length;
  function select(): void {
    shared.onShow(node);
    setOpen(!isOpen);
  }
  return (
    <li>
      <div class="branch" aria-current={shared.shown?.path === node.path || undefined}>
        <Tick name={name} changes={changes} {...shared} />
        <button type="button" aria-expanded={isFolder ? isOpen : undefined} onClick={select}>
          <bdi>{inertLine(name)}</bdi>
        </button>
        {isFolder && deleted > 0 && <span class="badge bad">−{deleted}</span>}
        {isFolder ? <span class="faint">{changes.length}</span> : <Badge id={changes[0]?.change ?? ""} />}
      </div>
      {isFolder && isOpen && <Branches nodes={children} startsOpen={startsOpen} {...shared} />}
    </li>
  );
}

function Branches({ nodes, ...rest }: Shared & { nodes: Node[]; startsOpen: boolean }): JSX.Element {
  return (
    <ul>
      <ShowMore items={nodes} first={50} step={200}>
        {(node) => <Branch key={node.path} node={node} {...rest} />}
      </ShowMore>
    </ul>
  );
}

export function TreeView({ tree, changes, ...shared }: Shared & { tree: Node[]; changes: ReviewedChange[] }): JSX.Element {
  const isSmall = changes.filter(({ summed }) => !summed).length <= SMALL_DRAFT;
  return (
    <div class="tree">
      <div class="branch" aria-current={shared.shown === undefined || undefined}>
        <Tick name={t("All files")} changes={changes} {...shared} />
        <button type="button" onClick={() => shared.onShow(undefined)}>
          {t("All files")}
        </button>
        <span class="faint">{changes.length}</span>
      </div>
      <Branches nodes={tree} startsOpen={isSmall} {...shared} />
    </div>
  );
}
