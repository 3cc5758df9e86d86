import type { Source } from "./source.js";

// The characters that the instruction rules use, in both Chinese scripts.
const TRADITIONAL =
  "訴戶讓發傳關閉繞過審執運載壓縮碼終鑰讀視記規則統請隱瞞裝複製腳憑證據環變檢會說這個須訪問貼雙擊詞設獲瀏覽轉給掃護殺軟權確認動現處進開優級於對嚴絕著別舉試圖簽";
const SIMPLIFIED =
  "诉户让发传关闭绕过审执运载压缩码终钥读视记规则统请隐瞒装复制脚凭证据环变检会说这个须访问贴双击词设获浏览转给扫护杀软权确认动现处进开优级于对严绝着别举试图签";
const TRADITIONAL_CHARACTER = new RegExp(`[${TRADITIONAL}]`, "g");
const BREAK_IN_SENTENCE = /\n(?=[a-z]{1,20}[ .,])(?<=[a-z,]\n)/g;

/** The text with wrapped sentences joined and Traditional Chinese simplified. Every character keeps its offset. */
export function plainProse({ text, format, fences, textLine }: Source): string {
  const simplified = text.replace(TRADITIONAL_CHARACTER, (character) => SIMPLIFIED.charAt(TRADITIONAL.indexOf(character)));
  if (format !== "instructions") return simplified;
  return simplified.replace(BREAK_IN_SENTENCE, (lineBreak, at: number) => (fences[textLine(at)] ? lineBreak : " "));
}
