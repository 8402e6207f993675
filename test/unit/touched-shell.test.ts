import assert from "node:assert/strict";
import { homedir } from "node:os";
import { test } from "node:test";
import { sh, summary } from "./touched-entries.ts";

const cases = {
  "commands that show a file": {
    "head -qn3 one two; tail --lines 4 three; tail +2 four": "R four, R one, R three, R two",
    "nl -b a -w 3 one; sed -e p -f script.sed two": "R one, R two",
    "sed 1d < one; head -1 0< two; wc -l < three; cat four < five; cat 3< six": "R four, R one, R two",
    "grep x one; diff two three; cat --help four": "",
  },
  redirections: {
    "a >| one 2> two 3>> three &> four &>> five >& six": "W five, W four, W one, W six, W three, W two",
    "a 2>&1 >&- 3>&2- <<< x > /dev/fd/3": "",
    "{ a; b; } > one; while a; do b; done >> two; > three": "W one, W three, W two",
    "cd sub > log; [ 1 > odd ]": "W log, W sub/odd",
    "cat <<-END | tee one\n\trm two > three\n\tEND\ntouch four": "W four, W one",
  },
  "edits in place": {
    "sed -i.orig s/a/b/ one; sed -ni -e p two; sed --in-place=.b --expression=p three": "E one, E three, E two",
    "sed -i .bak s/a/b/ one; sed -i '' -e p two; sed s/a/b/ three -i": "E one, E three, E two",
    'sed -i "s/$a/b/" one; sed -i -e p .env two': "E .env, E one, E two",
    "patch -p 1 -i x.diff one; patch two y.diff; patch -p1 < z.diff; patch --dry-run three": "E one, E two",
    "patch -d sub one; patch -o out two": "W out, E sub/one",
  },
  "copies and downloads": {
    "cp a b dir; cp -t other c; cp --target-directory=third d; cp e ..":
      "W /srv/e, W dir/a, W dir/b, W other/c, W third/d",
    'cp "$x" one; cp *.md docs; cp "$x" dir/; cp two "$y"; cp "$x" three dir': "W dir/three, W one",
    "rsync -a --exclude tmp -e ssh src/ out/; rsync host:/etc/one dir/; rsync two host:three": "W dir/one, W out",
    "rsync -avn a b; rsync --dry-run a b; rsync a": "",
    "curl -H -oops --output one u; curl -otwo u; curl -o - u; curl -O u/three": "W one, W two",
    "wget -qO- u; wget --output-document=one u; wget -qO two u; wget -o log u": "W one, W two",
  },
  "moves and deletes": {
    "mv -f a b dir; mv -t other c; mv -T d e/; git mv -k f g": "M dir/a, M dir/b, M e, M g, M other/c",
    "mkdir -p a b; mv one a; cp two b; rm -r b; cp three b": "M a/one, W b, WD b/two",
    'mv "$tmp" one; mv two "$away"; mv *.log old': "M one",
    "unlink one; trash-put two; rm -- -three; git rm -r four '*.log'": "D -three, D four, D one, D two",
    "git rm -rn one; git rm two --cached; git mv --dry-run three four": "",
  },
  words: {
    "touch a\\ b 'c'\"d\" $'e\\x41' \\* {x,y}.{1,2} n{,.bak}":
      "W *, W a b, W cd, W eA, W n, W n.bak, W x.1, W x.2, W y.1, W y.2",
    "rm *.o a? [ab] $v `w` \"$(cat list)\" ~other/x {1..3} '' kept": "D kept",
    "touch ~/one '~/two'": `W ${homedir()}/one, W ~/two`,
    "mkdir a; chmod +x b; ln -s c d; dd of=e; perl -pi -e x f; truncate -s0 g": "",
  },
  wrappers: {
    "sudo -u root -E rm one; noglob nohup rm two; timeout -s KILL 5s env -i A=1 rm three": "D one, D three, D two",
    "git -c a=b -C sub -C deep rm one; env -C sub rm two; rm three": "D sub/deep/one, D sub/two, D three",
    "command -v rm one; $tool two; git log three; constructor four": "",
    "sh -euc 'cd sub; rm one'; bash -o pipefail -c 'rm two'; bash -c \"rm $x three\"; bash four": "D sub/one, D two",
  },
  folders: {
    "cd -P a; cd b; cd -; touch one": "W a/one",
    "cd a | b; cd c & touch one; { cd d; }; touch two": "W d/two, W one",
    "pushd a; pushd b; popd; touch one; popd; touch two": "W a/one, W two",
    "cd $x; touch one; cd /tmp; touch two": "W /tmp/two, ?",
    "(cd $x; touch one); touch two": "W two, ?",
    "cd; touch one": `W ${homedir()}/one`,
  },
  "control flow": {
    "if a; then rm one; else rm two; fi; case x in y) rm three;; esac": "D one, D three, D two",
    "function f { rm one; }; g() { g; }; g; touch two": "W two",
    "touch one; echo 'open": "W one, ?",
  },
};

for (const [name, commands] of Object.entries(cases)) {
  test(`shell text: ${name}`, () => {
    for (const [command, expected] of Object.entries(commands)) assert.equal(summary([sh(command)]), expected, command);
  });
}

test("shell text on Windows takes Git Bash's drive paths", () => {
  const command = "cat /c/app/one 'sub\\two' c:/app/one > /dev/null; cd /d/x && rm three";
  assert.equal(summary([sh(command)], "c:\\app"), "D D:\\x\\three, R one, R sub/two");
});

test("shell text past a limit is flagged, and its start still counts", () => {
  assert.equal(summary([sh(`touch one\n# ${"x".repeat(1_000_000)}\ntouch two`)]), "W one, ?");
  const doubling = Array.from({ length: 40 }, (_, n) => `f${n + 1}() { f${n}; f${n}; }`).join("\n");
  assert.equal(summary([sh(`touch one\n${doubling}\nf40`)]), "W one, ?");
});
