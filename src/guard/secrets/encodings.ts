// The forms in which a secret turns up in output.
import { escapeMarkup } from "../../core/base/inert-text.js";

/** From this length, a secret is also found when wrapped across lines. A shorter one could match ordinary words by accident. */
const MIN_FOLDED_LENGTH = 20;

export interface Forms {
  exact: string[];
  /** Matched with any spaces and line breaks inside them, as `base64`, `xxd` and `od` write them. */
  folded: string[];
}

/** Base64 turns three bytes into four characters, so the text depends on where in a longer input the secret starts. */
function base64Forms(bytes: Buffer): string[] {
  return [0, 1, 2].flatMap((shift) => {
    const encoded = Buffer.concat([Buffer.alloc(shift), bytes]).toString("base64");
    // The first and last characters also depend on the bytes around it.
    const own = encoded.slice(Math.ceil((shift * 4) / 3), Math.floor(((shift + bytes.length) * 4) / 3));
    return [own, own.replaceAll("+", "-").replaceAll("/", "_")];
  });
}

function base32Form(bytes: Buffer): string {
  const bits = [...bytes].map((byte) => byte.toString(2).padStart(8, "0")).join("");
  return (bits.match(/.{5}/g) ?? []).map((group) => "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"[Number.parseInt(group, 2)]).join("");
}

export function formsOf(secret: string): Forms {
  const bare = secret.trim();
  const bytes = Buffer.from(bare);
  const json = JSON.stringify(bare).slice(1, -1);
  const asciiJson = json.replace(/[^\0-\x7f]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
  const inUrl = encodeURIComponent(bytes.toString());
  const inForm = new URLSearchParams({ "": bytes.toString() }).toString().slice(1);
  const urls = [inUrl, inForm, inUrl.replaceAll("%2F", "/"), inUrl.replace(/%../g, (code) => code.toLowerCase())];
  const hex = bytes.toString("hex");
  const unspaced = bare.replace(/[ \t\r\n]/g, "");
  const folded = [...base64Forms(bytes), base32Form(bytes), hex, hex.toUpperCase()];
  if (unspaced.length >= MIN_FOLDED_LENGTH) folded.push(unspaced);
  return {
    exact: [bare, json, asciiJson, json.replaceAll("/", "\\/"), ...urls, escapeMarkup(bare), bare.replaceAll("'", "'\\''")],
    folded,
  };
}
