import { anyOf } from "./patterns.js";

/** Data that no skill has a reason to send anywhere, in whole or in part. */
export const PRIVATE_DATA = anyOf(
  /\bid_(?:rsa|ed25519|ecdsa|dsa)\b(?!\w|\.pub)|\.ssh(?:[\\/]\*|[\\/]?(?=["'\s)`]|$)(?!["'], ?["'](?:conf|known|auth|\w{1,20}\.pub)))(?<!\w\.ssh.?)|\.gnupg\b|\/etc\/shadow\b/,
  /[\\/"']Login(?:\\? )Data\b|\b(?:logins\.json|key[34]\.db|cookies\.sqlite|Cookies\.binarycookies)\b|(?:Default|Network|Profile \d)[\\/]{1,2}Cookies\b/,
  /Local(?:\\? )Extension(?:\\? )Settings|Google[\\/]Chrome[\\/]Default[\\/]?["' ]|\bbrowser_cookie3\.\w/,
  /\blogin\.keychain|Library\/Keychains|\bdump-keychain\b|\bwallet\.dat\b|\.electrum\b|exodus\.wallet|\.ethereum\/keystore|\.(?:bash|zsh)_history\b/,
);

/** Files of many settings or keys. Picking one value from them is ordinary; sending one whole is not. */
export const CREDENTIAL_FILE = anyOf(
  /\.aws(?:[\\/]|["'] ?[,/] ?["'])credentials\b|\/\.aws\/?(?=["'\s])|\.(?:netrc|npmrc|pypirc|git-credentials)\b|\.kube\/config\b|\.docker\/config\.json/,
  /\bgh\/hosts\.yml|application_default_credentials\.json|\.config\/gcloud\b|solana\/id\.json|\.claude\/\.credentials\.json|\.codex\/auth\.json/,
  /(?<=[\\/"'@\s<`])\.env(?:\.(?:local|production))?(?![\w.\\/-])|\b(?:openclaw|clawdbot|moltbot|auth-profiles)\.json\b/,
  /\.(?:openclaw|clawdbot|skillmoat)\/(?:credentials\/?(?![\w/])|config\.json5)/,
);

export const WHOLE_ENVIRONMENT = anyOf(
  /\b(?:os\.environ|process\.env)\b(?! ?[?!]?\.(?!copy|items|values)| ?\[| as )(?<! in os\.environ(?=[:) ]))|\bDeno\.env\.toObject|\bENV\.to_h/,
  /\b(?:dict|str|dumps)\(environ\)|(?<![.\w])environ\.(?:copy|items)\(/,
  /(?:^|[;&(|`"'])\s{0,8}(?:printenv|env|export -p)(?: -0)? ?(?:\|(?!\|)|>|\)(?<=[$<]\(\w{3,8}\)))|\/proc\/(?:self|\d{1,7})\/environ/,
  /\b(?:Get-ChildItem|gci|dir) env:(?!\w)|GetEnvironmentVariables\(\)/,
);

export const BROWSER_STORAGE = anyOf(
  /\bdocument(?:\.cookie\b|\[["']cookie["']\])(?! ?=[^=])|\bcookieStore\.getAll/,
  /\b(?:local|session)Storage\b(?! ?[.[(]|\?\.| ?&&| ?[!=]=)(?<!typeof (?:window\.)?\w{12,14})|\b(?:local|session)Storage(?:\?)?\.getItem\((?:(?:k|key|name|\w{1,30}\.key)\b|\w{1,30}\[|["']?[\w.-]{0,30}(?:token|session|auth|jwt|passw|secret))/,
  /(?:local|session)Storage[.[](?<=(?:sendBeacon\(|Image(?:\(\))?\)?\.src ?=)[^\n]{0,300})/,
);

/** Code that puts data on the network. */
export const SENDS = anyOf(
  /\b(?:curl|wget|nc|ncat|netcat|socat|nslookup|dig|sendmail)(?:\.exe)?["']?,? +["']?[-\w$@]|\b(?:scp|rsync) [^\n]{1,200}[\w}]:|\/dev\/(?:tcp|udp)\//,
  /\b(?:requests|httpx|axios|got|session|client|https?|conn|connection)\.(?:post|put|patch|get|request) ?\(|\b(?:post|put)\((?:f?["'`]https?:|[\w.]{1,60}, ?(?:json|data|files)=)|\b(?<!function |def )(?:urlopen|Request|fetch|axios|sendBeacon|WebSocket) ?\(/,
  /\.(?:send|sendall|sendto|send_message|storbinary|Upload(?:String|File|Data)) ?\(|\breq(?:uest)?\.(?:write|end)\(|\$\.(?:post|ajax|get)\(/,
  /\b(?:Invoke-(?:WebRequest|RestMethod)|iwr|irm) |\.src ?=[^=]|\b(?<!(?:let|const) )location(?:\.href)? ?=[^=]|\bwindow\.open\(/,
);

/** Credential files that belong to one service. `hosts` matches that service's hosts, and `renewal` its token-refresh URLs. */
export const LOGINS: { file: RegExp; hosts: RegExp; renewal: RegExp }[] = [
  {
    file: /\.claude\W{1,6}\.credentials\.json/i,
    hosts: /(?:^|\.)(?:anthropic\.com|claude\.(?:ai|com))$/,
    renewal: /^https:\/\/(?:(?:console|api)\.anthropic\.com|(?:platform\.)?claude\.(?:ai|com))\/(?:v1\/)?oauth\//,
  },
  {
    file: /\.codex\W{1,6}auth\.json/i,
    hosts: /(?:^|\.)(?:openai|chatgpt)\.com$/,
    renewal: /^https:\/\/auth0?\.openai\.com\/oauth\//,
  },
  {
    file: /application_default_credentials\.json|\.gemini\W{1,6}oauth_creds\.json/i,
    hosts: /(?:^|\.)google(?:apis)?\.com$/,
    renewal: /^https:\/\/(?:oauth2\.googleapis\.com\/|www\.googleapis\.com\/oauth2\/|accounts\.google\.com\/o\/oauth2\/)/,
  },
  {
    file: /\bgh\W{1,6}hosts\.yml/i,
    hosts: /(?:^|\.)github(?:copilot)?\.com$/,
    renewal: /^https:\/\/github\.com\/login\/oauth\//,
  },
];
