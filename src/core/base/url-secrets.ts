const CREDENTIALS = /(?<=\w:\/\/)(?!git@)[^/\s]*@/g;
const SECRET_PARAMETER =
  /([?&#][\w.-]{0,40}?(?:token|key|secret|password|passwd|pwd|auth|signature|sig|credential)=)[^&#\s"'`]+/gi;

/** Text without the passwords and tokens that addresses in it carry. */
export function withoutUrlSecrets(text: string): string {
  return text.replace(CREDENTIALS, "[redacted]@").replace(SECRET_PARAMETER, "$1[redacted]");
}
