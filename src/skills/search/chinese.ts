// Chinese has no spaces. Documents are indexed by character pairs, so that a wrong split loses no word. Requests are split into
// words, so that a pair inside a word counts for more than one across two words.

/** Particles, pronouns and courtesies. */
const FILLERS =
  /帮我|帮忙|给我|替我|麻烦你?|请问|能不能|可不可以|可以|有没有|是不是|我想要?|我要|我们|一下|一个|一些|一点|这个|那个|这些|那些|这里|怎么样?|如何|什么|谢谢|[的了吗呢吧啊呀哦嘛呗啦把我你您]/g;

/** Each traditional character is followed by its simplified form. It covers the vocabulary of everyday requests. */
const TRADITIONAL_PAIRS =
  `幫帮給给請请問问個个這这麼么嗎吗們们點点謝谢載载檔档夾夹錄录圖图視视頻频樂乐聲声語语譯译詢询尋寻氣气預预報报
郵邮發发訊讯聞闻總总結结寫写讀读記记筆笔會会議议曆历辦办務务項项碼码測测試试數数據据庫库網网頁页瀏浏覽览連连鏈链壓压縮缩裝装歸归類类
刪删備备復复複复製制轉转換换編编輯辑創创設设計计劃划畫画價价錢钱幣币匯汇賬账帳账單单購购買买賣卖訂订飛飞機机車车導导線线飯饭廳厅譜谱
運运動动醫医藥药學学習习論论書书電电腦脑軟软體体統统監监誌志錯错誤误調调審审檢检掃扫識识別别燈灯溫温開开關关時时間间鬧闹鐘钟聯联絡络
戶户營营銷销廣广內内資资郵邮簡简歷历題题遊游戲戏財财經经貨货傳传與与為为對对從从後后裡里裏里應应該该現现實实亂乱東东雲云輸输處处號号
標标籤签簽签條条顯显佈布貼贴評评薦荐遞递驗验證证權权險险稅税雜杂讓让還还長长張张幾几說说話话聽听見见來来過过進进選选擇择`.replace(
    /\s/g,
    "",
  );

const SIMPLIFIED = new Map(Array.from(TRADITIONAL_PAIRS.matchAll(/(.)(.)/gu), ([, from, to]) => [from, to]));

export function simplify(run: string): string {
  return Array.from(run, (character) => SIMPLIFIED.get(character) ?? character).join("");
}

export function pairsOf(run: string): string[] {
  const characters = [...run];
  return characters.slice(1).map((character, at) => characters[at] + character);
}

/** Splits text at its filler words, and returns the parts between them. */
export function withoutFillers(run: string): string[] {
  return run.split(FILLERS).filter(Boolean);
}

export function splitWords(run: string): string[] {
  return Array.from(new Intl.Segmenter("zh", { granularity: "word" }).segment(run), ({ segment }) => segment);
}
