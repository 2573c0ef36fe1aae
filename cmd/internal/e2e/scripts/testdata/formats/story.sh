# Fills a repository's state with tasks that use many kinds of record, for the fixture of a release.
set -e
agent() { STEPSEAL_AGENT=bot stepseal "$@"; }
hook() { echo "{\"session_id\":\"one\",$1}" | CLAUDECODE=1 stepseal hook; }

mkdir .stepseal
cat >.stepseal/config.toml <<'END'
[harness.worker]
headless = ["sh", "-c", "cat >/dev/null; echo hola >>words.txt; echo '{\"summary\":\"Added Spanish\",\"cost_usd\":0.25}'"]
[harness.judge]
headless = ["echo", '{"verdict":"pass","reason":"As asked"}']
[harness.planner]
headless = ["echo", '{"steps":[{"title":"Three","check":"grep -q three count.txt","scope":["count.txt"]}]}']
[harness.counter]
headless = ["sh", "-c", "cat >/dev/null; echo three >>count.txt"]
END
printf '%s\n' '- [ ] Write it' '- [x] Think of it' >plan.md
git add --all
git commit --quiet --message Begin
stepseal trust

stepseal task create --title Greet --objective 'Say hello' --constraint 'Be brief' --require 'It reads well' \
	--scope words.txt --protect plan.md --deny 'rm -rf' --secret TOKEN --check 'test -f plan.md' --key make
stepseal step add English --check 'echo looking; grep -q hello words.txt' --watch words.txt --phase build --timeout 1m --retries 1
stepseal step add Tone --after s1
stepseal step add Spanish --check 'grep -q hola words.txt' --risk high
stepseal step add Latin
stepseal step drop s4
stepseal step edit s2 --title 'Mind the tone'
hook '"hook_event_name":"UserPromptSubmit","prompt":"Be polite"'
hook '"hook_event_name":"PostToolUse","tool_name":"Bash","tool_input":{"command":"ls"}'
hook '"hook_event_name":"Stop","last_assistant_message":"I was polite"'
agent step start s1
agent step claim s1 || true
echo hello >words.txt
echo aside >stray.txt
stepseal step verify s1 || true
stepseal approve --all
stepseal step confirm s2
stepseal requirement confirm r1
TOKEN=not-a-secret stepseal run --executor worker --auditor judge --sandbox off
stepseal note decision 'Keep it short' --why 'People skim' --path words.txt
agent note failure 'Shouting did not help'
stepseal note risk 'It may offend'
stepseal note resolve n3
agent step add Klingon --check true
stepseal reject i2 --why 'No one asked'
stepseal lesson add 'Greetings go one to a line' --path words.txt
stepseal task handoff --target codex
stepseal checkpoint restore c2
stepseal checkpoint restore c4
stepseal task done

stepseal task create --title Part --objective 'Say goodbye'
stepseal import plan.md
stepseal step block s1 'No words for it'
stepseal task pause

# t4 has the rarer events: a planned, a refused and a held round, a spent approval, and a pull that skips a change.
stepseal task create --title Count --objective 'Count to three' --require 'It rhymes' --scope count.txt
stepseal task edit --title 'Count up' --constraint 'Use words'
stepseal requirement drop r1
TOKEN=not-a-secret stepseal run --planner planner --executor worker --attempts 1 --rounds 2 --sandbox off || true
stepseal approve --all
stepseal step drop s1
stepseal step add 'Three again' --check 'grep -q three count.txt'
stepseal step add Unchecked
stepseal step move s3 --before s2
stepseal run --executor counter --rounds 1 --sandbox off || true
reset='"hook_event_name":"PreToolUse","tool_name":"Bash","tool_input":{"command":"git reset --hard"}'
hook "$reset"
stepseal approve --all
hook "$reset"
agent lesson add 'Count from one'

git init --quiet --bare --initial-branch main ../hub.git
git push --quiet ../hub.git main
git clone --quiet ../hub.git ../other
stepseal push ../hub.git
other() { XDG_STATE_HOME=$TMPDIR stepseal --workspace ../other "$@"; }
other pull --restore
other approve --all
other step drop s2
other push
other host stop
stepseal step start s2
stepseal pull ../hub.git --restore
stepseal task close --why 'Enough counting'
stepseal task use t4
stepseal task pause

# t5 has lost a checkpoint.
stepseal task create --title Lose --objective 'Lose a checkpoint'
echo gone >gone.txt
ref=$(stepseal task checkpoint | sed 's/.* at \(.*\)\.$/\1/')
rm gone.txt
git update-ref -d "$ref"
git gc --quiet --prune=now
stepseal fsck --repair
stepseal task pause

# The next task has a test report, a reopened step and an agent's blocker.
stepseal task create --title Sums --objective 'Add up'
stepseal step add Add --check 'echo "<testsuite><testcase name=\"adds\"/></testsuite>" | tee junit.xml | grep -q adds' --report junit.xml
stepseal step verify s1
stepseal step reopen s1 --why 'It adds nothing'
agent step block s1 'The check tests nothing'
stepseal task pause

# This task was made from prompts, and took the second as its objective. Its conversation was then cleared.
hook '"hook_event_name":"UserPromptSubmit","prompt":"hi"'
hook '"hook_event_name":"UserPromptSubmit","prompt":"Add a greeting in Welsh"'
hook '"hook_event_name":"SessionStart","source":"clear"'
stepseal task pause

stepseal task use t2
stepseal step add Wave --check true
agent step add Bow

# This task has the questions about changed tests and about a claim with no work.
mkdir tests
echo right | tee tests/expected >answer
stepseal task create --title Answer --objective 'Change the answer'
stepseal step add Same --check 'test -f answer' --changes-tests tests/other
stepseal step add Other --check 'cmp answer tests/expected'
agent step claim s1 || true
stepseal approve --all
echo other | tee tests/expected >answer
agent step claim s2 || true
stepseal approve --all
stepseal task pause
