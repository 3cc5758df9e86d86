import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { inertLine } from "../../src/core/base/inert-text.js";
import { call } from "../api.js";
import { useLoaded } from "../hooks.js";
import { useAgent } from "../machine.js";
import { Check, Section } from "../parts/controls.js";
import { Markdown } from "../parts/markdown.js";
import { Await } from "../parts/notes.js";
import { ShowMore } from "../parts/table.js";
import { Literal } from "../parts/values.js";
import { changeRoute, currentRoute } from "../route.js";
import { t } from "../texts.js";
import type { SkillState } from "./skill-state.js";

const HEADER = /^---\r?\n.*?\n---\r?\n/s;

function Rendered({ content }: { content: string }): JSX.Element {
  const header = HEADER.exec(content)?.[0] ?? "";
  return (
    <>
      {header && <pre>{header.trimEnd()}</pre>}
      <Markdown text={content.slice(header.length)} />
    </>
  );
}

export function SkillFiles({ skill: { name, files, mainFile } }: { skill: SkillState }): JSX.Element {
  const agent = useAgent();
  const { file = mainFile } = currentRoute();
  const [isPlain, setPlain] = useState(false);
  const loaded = useLoaded(() => call("skills/file", { name, file }, agent), ["skills"], file);
  const isMarkdown = /\.md$/i.test(file);
  return (
    <Section>
      <div class="split">
        <div class="tree">
          <ShowMore items={[mainFile, ...files.filter((other) => other !== mainFile)]} first={100}>
            {(each) => (
              <div key={each} class="branch" aria-current={each === file || undefined}>
                <button type="button" onClick={() => changeRoute({ file: each })}>
                  <bdi>{inertLine(each)}</bdi>
                </button>
              </div>
            )}
          </ShowMore>
        </div>
        <div class="stack">
          <div class="row">
            <h2 class="grow">
              <Literal text={file} />
            </h2>
            {isMarkdown && <Check label={t("As plain text")} value={isPlain} onChange={setPlain} />}
          </div>
          <Await loaded={loaded}>
            {({ content }) => (isMarkdown && !isPlain ? <Rendered content={content} /> : <pre>{content}</pre>)}
          </Await>
        </div>
      </div>
    </Section>
  );
}
