import { eastAsianWidth } from "get-east-asian-width";

/** Combining marks, joiners and variation selectors, skin tones, and an emoji that is joined to the one before. */
const TAKES_NO_COLUMN = /\u200D.|[\p{Mn}\p{Me}\p{Cf}\p{Emoji_Modifier}]/gu;

/** The columns that text takes on a terminal. It does without Intl.Segmenter, whose set-up takes longer than most commands. */
export function displayWidth(text: string): number {
  if (/^[ -~]*$/.test(text)) return text.length;
  let width = 0;
  for (const character of text.replace(TAKES_NO_COLUMN, "")) width += eastAsianWidth(character.codePointAt(0) ?? 0);
  return width;
}
