// biome-ignore-all lint/suspicious/noTemplateCurlyInString: These strings are shell text.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { cpSync, rmSync } from "node:fs";
import { join, matchesGlob } from "node:path";
import { test } from "node:test";
import { effectsOf } from "../../core/touched/named-paths.ts";
import { createProject, folderState } from "../support/project.ts";

const ENV = { HOME: "/w/home", TMPDIR: "/w/tmp/", EXPORTED: "1" };

/** The named paths are sorted and relative to /w/p. A deep one ends in "/**", and a glob starts with "glob:". */
function effects(command, env = ENV) {
  const { named, isOpenEnded } = effectsOf("bash", { command }, "/w/p", env);
  const show = ({ path, deep, isGlob }) => (isGlob ? "glob:" : "") + path.replace("/w/p/", "") + (deep ? "/**" : "");
  return { isOpenEnded, named: named.map(show).sort().join(" ") };
}

const ONLY_LOOKS = [
  "ls -l src; ls -la --color=auto src/*.ts; pwd; sleep 0.01",
  "cat a | grep x | wc -l; head -5 a; tail -n +2 a; nl -ba a",
  "grep -rn --include=*.ts -e -x src 2>/dev/null || true",
  "rg foo; rg -n -g '*.ts' foo src/*.ts; fd -e ts; tree -L 2; jq -r .a a",
  "find . -name '*.ts' -not -path './.git/*' -mtime -1 -print",
  "git log | head; git log --oneline -5 -- a; git --no-pager show --stat HEAD; git -C src log -n1 --format=%H",
  "git status; git status -sb -uno; git diff; git diff --cached -U3; git blame -L 1,1 a; git grep -n a",
  "git branch -a; git branch --list 'm*'; git tag; git remote -v; git stash list; git rev-parse --show-toplevel",
  "sed -n '1,5p;/a\\/w/,+2{s/[a-z]/w x/gp;q}' a; sed -E -e '$d' -e 's#a#e#' a",
  "awk -F: 'NR>=1 || NF {print $1}' a; sort -rn -k2 a | uniq -c; uniq a; cut -d: -f1 a | tr a b",
  'echo --- $UNKNOWN "${x:-y}" $(cat a) `ls`; printf \'%s\\n\' "$x" >&2',
  'for f in src/*.ts; do wc -l "$f"; done; if [ -f a ] && [[ -d src ]]; then cat a; fi',
  "diff <(sort a) <(sort b); cat <<END\n$(ls)\nEND\ncat <<'END'\n$(rm a)\nEND",
  'cd "$(git rev-parse --show-toplevel)" && git status; cd missing; ls',
  "set -euo pipefail; LC_ALL=C sort a; env TZ=UTC date; timeout -k 1 5 ls; time ls; command -v npm",
  "case a in a) ls;; esac # rm a",
];

const NAMES_ALL_WRITES = {
  "echo x > a.txt; ls >> b 2> c &> d": "a.txt b c d",
  "cat > new <<END\n$(touch other)\nEND": "new other",
  "{ ls; } > one; for f in a; do cat $f; done > two": "one two",
  "echo x | tee -a a b; sort -o sorted a; truncate -s 0 b": "a b sorted",
  "sed -i s/a/b/ a": "a",
  "sed -i '' s/a/b/ a; sed -i 1d b": "a b",
  "sed -i.bak s/a/b/ a": "a a.bak",
  "sed -i -e s/a/b/ a": "a a-e",
  "sed -i '1a\\\nw text' a": "a",
  "sed -i s/a/b/ src/*.ts": "glob:src/*.ts",
  "rm -rf src; unlink a; rmdir empty": "a/** empty src/**",
  "rm -f src/*.{ts,js} ?": "glob:?/** glob:src/*.js/** glob:src/*.ts/**",
  "touch src/new.ts; rm src/*.ts": "glob:src/*.ts/** src/new.ts",
  "mkdir -p x/y && touch x/y/{1,2}": "x/y x/y/1 x/y/2",
  "chmod +x a; chmod -R go-rwx src; chmod -w b": "a b src/**",
  "mv a b": "a/** b/** b/a/**",
  "mv src new": "new/** new/src/** src/**",
  "mv src new/": "new/** new/src/** src/**",
  "mv a b empty": "a/** b/** empty/a/** empty/b/**",
  "mv src/c.ts .": "c.ts/** src/c.ts/**",
  "cp a b": "b b/a/**",
  "cp a src": "src src/a/**",
  "cp -r src new": "new/** new/src/**",
  "cp -a src/. empty": "empty/**",
  "echo x > new && mv new a": "a/** a/new/** new/**",
  "ln -s a link": "link link/a/**",
  "cd src && rm c.ts && cd .. && rm a": "a/** src/c.ts/**",
  "(cd src && touch new); touch other": "other src/new",
  "cd $PWD && ls; touch new": "new",
  "touch ../outside": "/w/outside",
  'touch ~/1 $HOME/2 ${HOME}/3 "$HOME/4" $TMPDIR/5 "$PWD/6"': "/w/home/1 /w/home/2 /w/home/3 /w/home/4 /w/tmp/5 6",
  "cd && touch new": "/w/home/new",
  'd=src; f="$d/x y"; touch "$f" $d/z; d=empty; touch ${d}/z': "empty/z src/x y src/z",
  "x=a; (x=b); x=b | cat; rm $x": "a/**",
  "x=a y=$(rm $x)": "a/**",
  "if false; then rm a; else rm b; fi": "a/** b/**",
};

/** Each string holds several commands, which are separated by " ¦ ". */
const OPEN_ENDED = {
  "unknown programs": "npm test ¦ make ¦ ./ls ¦ /bin/ls ¦ $x a ¦ l? ¦ 'git log' ¦ ls | node ¦ tar xf a ¦ patch a ¦ dd",
  "unknown options":
    "ls --frob ¦ cat -Z ¦ rm --frob a ¦ cp -b a b ¦ cp -l a b ¦ mv -S x a b ¦ rmdir -p a/b ¦ sort --o a",
  environment:
    "PATH=. ls ¦ PATH=.; ls ¦ LD_PRELOAD=x ls ¦ GIT_DIR=x git log ¦ PAGER=x git log ¦ env A=1 ls ¦ env -i ls ¦ " +
    "export A=1 ¦ EXPORTED=2 ¦ IFS=/ ¦ HOME=x ¦ for PATH in .; do ls; done ¦ set -f ¦ printf -v x a ¦ read x",
  "other code":
    "f() { ls; }; f ¦ alias ls=x ¦ eval ls ¦ source a ¦ . a ¦ sh -c ls ¦ ls | xargs cat ¦ sudo ls ¦ nohup ls ¦ " +
    "exec ls ¦ trap x EXIT ¦ env -S 'rm a' ¦ timeout $x ls",
  "programs that usually only look":
    "find . -delete ¦ find . -exec ls {} + ¦ find . -fprint a ¦ find $x ¦ uniq a b ¦ uniq *.txt ¦ sort $x ¦ " +
    "sort --compress-program=x ¦ sort -k * ¦ rg --pre x a ¦ rg a $x/*.ts ¦ fd -x rm ¦ tree -o a ¦ file -C",
  sed:
    "sed 'w b' a ¦ sed -n '/x/W b' a ¦ sed 1e a ¦ sed s/a/b/e a ¦ sed 's/a/b/gw c' a ¦ sed 's/a/b/;w c' a ¦ " +
    "sed -e p -e 'w b' a ¦ sed 's/[/]/a/w p' a ¦ sed '1a x\nw b' a ¦ sed -f x a ¦ sed \"s/$x/b/\" a ¦ " +
    "sed -i.bak p *.ts ¦ sed -i'old/*' p a ¦ sed -i --follow-symlinks p a ¦ sed -i -e p .bak a",
  awk: "awk '{print > \"b\"}' a ¦ awk '{print | \"sh\"}' ¦ awk '{system(1)}' ¦ awk -f x ¦ awk -i inplace 1 a ¦ awk \"$x\"",
  git:
    "git diff --output=a ¦ git log --output a ¦ git diff --ext-diff ¦ git -c a=b log ¦ git --git-dir=x log ¦ " +
    "git grep -O a ¦ git diff $x ¦ git add a ¦ git commit -m x ¦ git branch x ¦ git branch -D x ¦ git tag x ¦ " +
    "git stash ¦ git stash pop ¦ git remote add a b ¦ git checkout x ¦ git reset ¦ git clean -fd ¦ git st ¦ git ¦ " +
    "rm -rf .git ¦ echo x > .git/HEAD",
  substitutions:
    "echo $(make) ¦ echo `make` ¦ cat <(make) ¦ cat <<END\n$(make)\nEND ¦ echo ${x:-$(make)} ¦ cat <<< $(make) ¦ " +
    "{ ls; } < $(make) ¦ x=$(make) ¦ [[ $(make) ]] ¦ case $(make) in a) ;; esac ¦ for f in $(make); do ls; done ¦ " +
    "ls {a,$(make)} ¦ ls [$(make)] ¦ echo $((x)) ¦ echo ${x:=a} ¦ echo ${x@P} ¦ echo ${a[x]} ¦ [[ x -eq 1 ]]",
  "work that can outlive the call": "sleep 1 & ¦ (touch a &) ¦ coproc ls ¦ ls > >(tee a)",
  "unknown targets":
    'rm $x ¦ ls > "$x" ¦ tee $x ¦ sort -o $x ¦ rm $(cat a) ¦ rm ~other/a ¦ rm ~"/a" ¦ rm {1..3} ¦ rm {a*,b} ¦ ' +
    "rm - ¦ ls > /dev/shm/a ¦ ls > /dev/fd/3 ¦ ls > /proc/self/cwd/a ¦ rm $'\\xff' ¦ mkdir -p a=~/b ¦ rm $EXPORTED",
  globs:
    "rm */a ¦ rm -r */ ¦ rm [ab] ¦ rm 'a*'* ¦ touch *.ts ¦ ls > *.ts ¦ cp *.ts src ¦ mv *.ts src/ ¦ mv a b* ¦ " +
    "chmod * a ¦ ln -s ../x l; chmod 600 *",
  variables:
    "x='a b'; rm $x ¦ x='*'; rm $x ¦ x=a; x+=b; rm $x ¦ x=a; false && x=b; rm $x ¦ x=a; x=b ls; rm $x ¦ " +
    "if false; then x=a; fi; rm $x ¦ if false; then x=a; else rm $x; fi ¦ x=a; for x in b; do ls; done; rm $x ¦ " +
    "x=a; while sort $x; do x=-ob; done ¦ (x=a); rm $x ¦ x=a; rm $x{b,c} ¦ x=a; x=b > $x ¦ for f in a; do rm $f; done",
  "an uncertain folder":
    "cd $x && rm a ¦ cd src; rm a ¦ cd src || rm a ¦ cd src && ls; rm a ¦ ! cd src && rm a ¦ true || cd src && rm a ¦ " +
    "cd src && false && cd ..; rm a ¦ if true; then cd src; fi && rm a ¦ cd src; rm $PWD/a ¦ cd - && rm a ¦ " +
    "cd -P src && rm a ¦ pushd src && rm a ¦ env cd src && rm a ¦ while true; do rm a; cd src; done",
  "links and wide writes":
    "ln -s ../x l; echo > l ¦ ln a l; echo >> l ¦ mv link l && touch l/a ¦ cp -a src l && cd l && touch a ¦ " +
    "rm link/../a ¦ cd link && rm ../a ¦ rm -rf . ¦ chmod -R u+w .. ¦ cp -r x/. . ¦ mv src /tmp ¦ cp -r a/ b/ src",
  "text that does not parse": "echo 'open ¦ ls ) ¦ if ls ¦ echo $(if)",
};

const OPEN_ENDED_AND_NAMES = {
  "git mv a b": "a/** b b/a/**",
  "git rm a; git restore b; git checkout -- c": "a/** b c",
  "cd src; rm a": "a/** src/a/**",
  "make > $HOME/log": "/w/home/log",
  "rm [ab]": "glob:[ab]/**",
  "mv src /tmp": "/tmp /tmp/src/** src/**",
  "npm install x": "npm-shrinkwrap.json package-lock.json package.json",
  "cd web && pnpm add -D x": "web/package.json web/pnpm-lock.yaml",
  "yarn; bun --cwd web remove x": "package.json web/bun.lock web/bun.lockb web/package.json yarn.lock",
  "uv add x; poetry update; pip install x": "poetry.lock pyproject.toml requirements.txt uv.lock",
  "cargo add x; go mod tidy": "Cargo.lock Cargo.toml go.mod go.sum",
  "bundle install; composer require x": "Gemfile Gemfile.lock composer.json composer.lock",
  "npm i -g x; npm test; npm run install; npm -v; go mod graph": "",
};

test("shell text that only looks names nothing, and is not open-ended", () => {
  for (const command of ONLY_LOOKS) assert.deepEqual(effects(command), { isOpenEnded: false, named: "" }, command);
});

test("shell text that names all of its writes is not open-ended", () => {
  for (const [command, named] of Object.entries(NAMES_ALL_WRITES)) {
    assert.deepEqual({ command, ...effects(command) }, { command, isOpenEnded: false, named });
  }
});

for (const [reason, commands] of Object.entries(OPEN_ENDED)) {
  test(`open-ended shell text: ${reason}`, () => {
    const missed = commands.split(" ¦ ").filter((command) => !effects(command).isOpenEnded);
    assert.deepEqual(missed, []);
  });
}

test("open-ended shell text still names what it can", () => {
  for (const [command, named] of Object.entries(OPEN_ENDED_AND_NAMES)) {
    assert.deepEqual({ command, ...effects(command) }, { command, isOpenEnded: true, named });
  }
});

test("an unset variable and a search path for cd leave a target unknown", () => {
  assert.deepEqual(effects("rm $TMPDIR/a", {}), { isOpenEnded: true, named: "" });
  assert.equal(effects("cd src && rm a", { CDPATH: "/w" }).isOpenEnded, true);
  assert.equal(effects("cd ./src && rm a", { CDPATH: "/w" }).isOpenEnded, false);
});

test("in real bash, text that is not open-ended changes only what it names", (t) => {
  const project = createProject(t, { a: "a\n", b: "b\n", "src/c.ts": "a\n", "src/deep/d.ts": "a\n", "empty/": "" });
  project.git("init", "-q", "-b", "main", "--template=");
  project.commit();
  const root = join(project.root, "w");
  const cwd = join(root, "p");
  const env = { ...project.env, HOME: join(root, "home"), TMPDIR: join(root, "tmp") };
  // `git status` may refresh the times in the index, so its entries are compared and not its bytes.
  const gitState = () => [{ ...folderState(join(cwd, ".git")), index: "" }, project.git("-C", cwd, "ls-files", "-s")];

  for (const command of [...ONLY_LOOKS, ...Object.keys(NAMES_ALL_WRITES)]) {
    rmSync(root, { recursive: true, force: true });
    project.write({ [`${env.HOME}/`]: "", [`${env.TMPDIR}/`]: "" });
    cpSync(project.cwd, cwd, { recursive: true });
    const [before, gitBefore] = [folderState(root, `${root}/`), gitState()];
    assert.ifError(spawnSync("bash", ["-c", command], { cwd, env, stdio: "ignore" }).error);
    const after = folderState(root, `${root}/`);

    const { named, isOpenEnded } = effectsOf("bash", { command }, cwd, env);
    const isAt = (file, { path, isGlob }) => (isGlob ? matchesGlob(file, path) : file === path);
    const isCovered = (file) =>
      named.some(
        (one) =>
          isAt(file, one) ||
          (one.deep && file.startsWith(`${one.path}/`)) ||
          (!(file in before) && one.path.startsWith(`${file}/`) && after[file].startsWith("folder")),
      );
    const changed = Object.keys({ ...before, ...after }).filter((file) => before[file] !== after[file]);
    assert.equal(isOpenEnded, false, command);
    assert.equal(changed.length > 0, named.length > 0, command);
    assert.deepEqual({ command, missed: changed.filter((file) => !isCovered(file)) }, { command, missed: [] });
    assert.deepEqual(gitState(), gitBefore, command);
  }
});
