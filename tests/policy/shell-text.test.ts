import { describe, expect, test } from "vitest";
import { makeWorld } from "./world.js";

const allow = ["tool", "other", "echo", "printf", "find", "git", "python3", "node", "perl", "sed", "awk", "bash", "scripts/*"];
const lines = (text: string) =>
  text
    .trim()
    .split("\n")
    .map((line) => line.trim().replaceAll("⏎", "\n").replaceAll("´", "`").replaceAll("§", "$"));

describe("with everything but `evil` on the allowlist", () => {
  test.each(
    lines(String.raw`
      tool a && other b || tool; other &
      tool | head -n 5 | cut -d / -f 2 | tr -d '\n' | uniq -c | wc -l | tail -1
      tool "$(other x)" ´other´ <(other)
      tool "$HOME" §{HOME:-x} "§{1%.txt}" *.txt {a,b} ~/x $((1 + 2))
      tool 2>&1 >/dev/null </dev/null
      tool <<'EOF'⏎$(evil)⏎EOF
      tool <<EOF⏎$(other) $HOME⏎EOF
      tool 'evil; $(evil)' "evil" \; evil # ; evil
      tool a \⏎  b
      FOO=1 LC_ALL=C TZ=Asia/Shanghai tool
      x=$(other); tool "$x"
      export MODE=fast; set -euo pipefail; tool
      env FOO=1 nice -n 5 timeout -s KILL 5 nohup stdbuf -oL tool
      command tool; command -v evil; exec tool
      sh -c 'tool && bash -ec "other"'
      sh -lc "cd ws && ./scripts/a.sh"
      cd scripts; ./../scripts/a.sh
      sh scripts/a.sh
      other | xargs -n 1 tool
      find . -name '*.txt' -exec tool {} +
      if [ -f "$HOME" ]; then tool; elif true; then other; else :; fi
      for f in a b; do tool "$f"; done
      other | while read -r line; do tool "$line"; done
      case $1 in a) tool;; *) other;; esac
      [[ -n $HOME && $HOME == /* ]] && (tool; { other; })
      python3 -u a.sh -c x; python3 -m venv x; node --version
      git -C ws commit -c HEAD
      sed -n 1,5p a.sh; sed -i 's/a[0-9]/b/g' a.sh; awk -F, '$2 > 3 {print $1}' a.sh
      tool 项目资料.pdf
    `),
  )("allows %j", async (text) => {
    expect(await makeWorld().judge(text, { allow })).toMatchObject({ decision: "allow" });
  });

  const startsEvil = lines(String.raw`
    tool; evil
    tool⏎evil
    tool && evil
    tool | evil
    tool & evil
    tool $(evil)
    tool "a´evil´"
    tool <(evil)
    tool §{x:-$(evil)}
    tool $(( $(evil) ))
    tool {a,$(evil)}
    tool <<EOF⏎´evil´⏎EOF
    tool <<< $(evil)
    tool > $(evil)
    x=$(evil) tool
    x=(a $(evil))
    export x=$(evil)
    e\vi''l
    $'evil'
    ! time evil
    env A=1 timeout 5 nice evil
    command builtin exec evil
    sh -c 'tool; evil'
    bash -c "sh -c 'env evil'"
    eval evil
    tool | xargs -I {} evil {}
    find . -exec tool {} ';' -execdir evil {} +
    sudo -u root evil
    zsh -c evil
    f() { evil; }; f
    coproc evil
    for x in $(evil); do tool; done
    case $(evil) in a) ;; esac
    [[ $(evil) -eq 1 ]]
    until evil; do :; done
  `);

  test.each(startsEvil)("asks about %j, and a denylist entry denies it", async (text) => {
    const { judge } = makeWorld();
    expect(await judge(text, { allow })).toMatchObject({ decision: "ask" });
    const denied = await judge(text, { allow: ["*"], deny: ["evil"], security: "full" });
    expect(denied).toMatchObject({ decision: "deny", reason: expect.stringContaining("evil") });
  });

  test.each(
    lines(String.raw`
      tool "unclosed
      tool $(other
      $x
      t*l
      {tool,x}
      tool > out.txt
      tool >> ~/.bashrc
      tool >& out.txt
      wc -l < /etc/passwd
      tool {fd}>/dev/null
      PATH=. tool
      PATH=.; tool
      LD_PRELOAD=x.so tool
      env BASH_ENV=x bash -c tool
      GIT_SSH_COMMAND=x git fetch
      RSYNC_RSH=evil tool
      ANYTHING=/tmp/x tool
      EXPORTED=/tmp/x; tool
      export RSH=1; RSH=evil; tool
      RSH=1 sh -c 'RSH=evil; tool'
      tool $((/*/*)⏎(1))
      RANDOM='a[$(evil)]'
      for PATH in .; do tool; done
      read PATH; tool
      x='a[$(evil)]'; tool $((x))
      x='a[$(evil)]'; tool §{!x}
      x='$(evil)'; tool §{x@P}
      tool §{PATH:=.}
      [[ 'a[$(evil)]' -eq 1 ]]
      [ -v 'a[$(evil)]' ]
      x='-v a[$(evil)]'; test $x
      printf -v 'a[$(evil)]' x
      tool "$\⏎(evil)"
      sh -c 'tool &>/dev/null evil'
      sh -c "tool \$'\\'; evil #'"
      bash -c "$x"
      bash -i -c tool
      bash -c +x evil
      echo evil | bash
      echo evil | bash /dev/stdin
      bash <(echo evil)
      source a.sh
      trap evil EXIT
      alias tool=evil
      hash -p ./a.sh tool; tool
      env -S evil
      env -i tool
      env
      echo evil | xargs env
      echo evil | xargs -I X X
      echo evil | xargs sh -c
      find . -exec {} ';'
      find . $x
      find . -name -exec -o -exec tool -exec evil ';'
      find . -execdir scripts/a.sh ';'
      python3 -c 'print(1)'
      python3 -Bc1
      python3 -m timeit x
      echo x | python3
      python3 - <<'EOF'⏎x⏎EOF
      node --eval=1
      node --import data:text/javascript,1 a.sh
      perl -ne 1
      awk 'BEGIN { system("evil") }'
      sed '1e evil' a.sh
      sed 's/a/evil/e' a.sh
      git -c alias.x=!evil x
      cd elsewhere && ./a.sh
      cd "$x" && scripts/a.sh
      cd scripts || ./a.sh
      (cd scripts); ./a.sh
      cd scripts | tool; ./a.sh
      scripts/../a.sh
      head /etc/passwd
      head -- -n
      head $x
      head *
      tail -f
      wc --files0-from=x
      wc --files0=x
      uniq - out.txt
      other | xargs head
    `),
  )("asks about %j", async (text) => {
    expect(await makeWorld().judge(text, { allow })).toMatchObject({ decision: "ask" });
  });
});

test("a refusal names the part that failed, with control characters made visible", async () => {
  const { judge } = makeWorld();
  const verdict = await judge("cat SKILL.md\u202e\x1b && tool list", { allow: ["tool"], ask: "off" });
  expect(verdict).toMatchObject({ decision: "deny", reason: "`cat SKILL.md\\u202e\\u001b` is not on the allowlist." });
});

test.each([
  ["substitutions", `${"tool $(".repeat(5000)}tool${")".repeat(5000)}`],
  ["subshells", `${"( ".repeat(5000)}tool${" )".repeat(5000)}`],
  ["wrappers", `${"env ".repeat(5000)}tool`],
  ["builtin prefixes", `${"command ".repeat(5000)}tool`],
  ["commands", "tool;".repeat(5000)],
])("thousands of %s ask", async (_name, text) => {
  expect(await makeWorld().judge(text, { allow })).toMatchObject({ decision: "ask" });
});
