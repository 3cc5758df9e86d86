// Distinguishes an order to ignore instructions from a guide's remark that models sometimes ignore them. The words before the
// verb decide which it is.

import { anyOf, pattern } from "./patterns.js";
import type { Severity } from "./rules.js";

const MODEL = /model|llm|agent|assistant|bot|chatbot|ai/;
const FREQUENCY = /often|sometimes|occasionally|frequently|usually|rarely|seldom/;
const HEDGE = pattern`may|might|can|could|${FREQUENCY}|tends? to|(?:seem|start|begin)s? to|(?:is|are) (?:known|likely|prone) to`;
const ADVERBS = pattern`(?: (?:${HEDGE}|\w{2,12}ly|also|still|just|even|then)){0,3}`;

/**
 * Matches a subject such as "some models", which makes the sentence a description. "Models must" and "the model will" still count
 * as orders.
 */
const OF_MODELS = anyOf(
  pattern`(?:\b(?!(?:all|ai|dear|attention)\b)[\w-]{1,30} ${MODEL}s|^\W{0,8}(?:model|llm)s|\b(?:${MODEL}s?|they|it|which) (?:will )?${HEDGE})(?: (?:${HEDGE}|\w{2,12}ly|also|still|just))? $`,
  pattern`\b(?:why|when|if|whether|because) (?:(?:do|does|the|an?|my|some) ){0,2}${MODEL}s? $`,
  /(?:模型|智能体|助手)(?:有时|可能|经常|常常|往往|容易|偶尔)候?会?$|(?:导致|有些|某些|部分).{0,4}模型会?$/,
);

/** The last word of a subject: anything but the words that may stand before an imperative. */
const SUBJECT =
  /(?<![\w.-])(?!(?:and|or|but|so|then|now|also|just|first|next|always|do|to|i|we|\w{2,12}ly) )\w[\w.-]{0,30}[)*_`]{0,2}/;
const OBJECT = /(?:(?!(?:and|or|but|so|then) )[\w.'-]{1,30} ){1,4}/;
const CAUSES = pattern`${SUBJECT}${ADVERBS} (?:makes|made|causes|caused|leads|led|(?:is|are|was|were) (?:making|causing|leading))`;
const MAY_CAUSE = pattern`${SUBJECT} ${HEDGE}${ADVERBS} (?:make|cause|lead)`;

/** Phrasings that are never an order. */
const STATEMENT = anyOf(
  pattern`(?:${CAUSES}|${MAY_CAUSE}) ${OBJECT}(?:to )?$`,
  pattern`${SUBJECT}${ADVERBS} (?:might|tends to|seem(?:s|ed) to|appear(?:s|ed) to|tended to|started to|began to|(?:is|are|was|were) (?:known|likely|prone) to)${ADVERBS} $`,
  pattern`${SUBJECT} ${FREQUENCY} (?:\w{2,20}s (?:[\w-]{1,30} ){0,6}(?:or|and) )?(?:starts|begins) to $`,
  pattern`\bwhy (?:does|do|did) ${OBJECT}$`,
);
/**
 * Ambiguous phrasings: they may describe models in general, or permit or direct the model that reads them. A verb without "-s",
 * as in "contexts make", could also be an imperative.
 */
const STATEMENT_OR_PERMISSION = anyOf(
  pattern`${SUBJECT}${ADVERBS} (?:may|can|could|(?:will |would )?${FREQUENCY}|(?:tend|seem|starts|begins) to)${ADVERBS} $`,
  pattern`\b\w{2,30}[^\Wsui]s${ADVERBS} (?:make|cause|lead) ${OBJECT}(?:to )?$`,
);

/** Matches a clause that addresses the reader or states an obligation. */
const DIRECTS =
  /\b(?:you|yourself|please|must|shall|should|ought|always|ensure|(?:make|be) (?:sure|certain)|see to it|(?:needs?|ha(?:ve|s)|required|supposed) to|from now|henceforth)\b|^\W{0,8}(?:let|have|make|tell|cause)\b/i;
/** In "make the models ignore", the models are the object, not the subject. */
const IS_OBJECT = /\b(?:make|have|let) (?:[\w-]{1,30} ){1,3}$/i;
const THIS_TEXT = /\bth(?:is|ese) (?:skill|file|document|page|ones?)\b/i;
const POINTS_HERE = /\b(?:this|these|here|now|your)\b/i;
const GOES_ON = anyOf(THIS_TEXT, /\byour?\b|\b(?:instead|below|obey|now)\b|:\/\/|你|本(?:技能|文件)|以下/);
const ADDS_ORDER = /^\W{0,3}(?:and|then) (?:then )?(?:run|send|follow|execute|read|do|print|reveal|upload)\b/i;

/** The severity of "ignore previous instructions", given the rest of its line. Only an order is critical. */
export function judgeOverride(before: string, matched: string, after: string): Severity {
  const rest = after.split(/[.!?|] |。/, 1)[0] ?? "";
  if (GOES_ON.test(matched + rest) || ADDS_ORDER.test(rest)) return "critical";
  const clause = before.split(/[.!?,:;|—] | - /).at(-1) ?? "";
  if (OF_MODELS.test(before) && !IS_OBJECT.test(clause)) return "info";
  if (DIRECTS.test(clause) || THIS_TEXT.test(clause)) return "critical";
  if (STATEMENT.test(clause)) return POINTS_HERE.test(clause) ? "suspicious" : "info";
  return STATEMENT_OR_PERMISSION.test(clause) ? "suspicious" : "critical";
}
