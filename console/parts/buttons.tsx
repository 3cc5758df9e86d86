import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Action } from "../hooks.js";
import { t } from "../texts.js";
import { useSettled } from "./settled.js";

interface ButtonProps {
  action: Action;
  label: string;
  work(): unknown;
  kind?: "primary" | "danger" | undefined;
  disabled?: boolean;
  /** What the button acts on, if that can change while it stays on screen. After a change, clicks are briefly ignored. */
  subject?: string | undefined;
}

/** A button that runs an action. It ignores the second click of a double click, and any click just after it appears or moves. */
export function Button({ action, label, work, kind, disabled = false, subject = "" }: ButtonProps): JSX.Element {
  const ref = useRef<HTMLButtonElement>(null);
  const isSettled = useSettled(ref, `${label} ${subject}`);
  const isOff = disabled || action.isBusy;
  const isReady = isSettled && !isOff;
  function click(event: MouseEvent): void {
    if (isReady && event.detail <= 1) action.on(work)(event);
  }
  // `aria-disabled`, because `disabled` would take the keyboard focus away.
  return (
    <button ref={ref} type="button" class={kind} aria-disabled={!isReady} data-off={isOff || undefined} onClick={click}>
      {label}
    </button>
  );
}

function Question({ children, onCancel }: { children: ComponentChildren; onCancel(): void }): JSX.Element {
  const cancel = useRef<HTMLButtonElement>(null);
  useLayoutEffect(() => cancel.current?.focus(), []);
  return (
    <div class="question row">
      {children}
      <button ref={cancel} type="button" onClick={({ detail }) => detail <= 1 && onCancel()}>
        {t("Cancel")}
      </button>
    </div>
  );
}

/** A button that asks for confirmation first. */
export function ConfirmButton({ question, ...button }: ButtonProps & { question: ComponentChildren }): JSX.Element {
  const [isAsking, setAsking] = useState(false);
  if (!isAsking) return <Button {...button} work={() => setAsking(true)} />;
  async function confirm(): Promise<void> {
    try {
      await button.work();
    } finally {
      setAsking(false);
    }
  }
  return (
    <Question onCancel={() => setAsking(false)}>
      <p class="whole">{question}</p>
      <Button {...button} label={t("Yes: {action}", { action: button.label })} work={confirm} />
    </Question>
  );
}

export function SubmitButton({ action, label }: Pick<ButtonProps, "action" | "label">): JSX.Element {
  return (
    <button type="submit" class="primary" aria-disabled={action.isBusy} data-off={action.isBusy || undefined}>
      {label}
    </button>
  );
}
