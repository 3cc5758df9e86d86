const CREDENTIALS = /(?<=\w:\/\/)(?!git@)[^/\s]*@/g;
const SECRET_PARAMETER =
  /([?&#][\w.-]{0,40}?(?:token|key|secret|password|passwd|pwd|auth|signature|sig|credential)=)[^&#\s"'`]+/gi;

/** Redacts the passwords and tokens in any URLs that the text contains. */
export function withoutUrlSecrets(text: string): string {
  return text.replace(CREDENTIALS, "[redacted]@").replace(SECRET_PARAMETER, "$1[redacted]");
}
