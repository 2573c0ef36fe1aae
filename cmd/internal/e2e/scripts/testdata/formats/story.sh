# Leaves every kind of record and file in the state, for the fixture of a new format.
set -e
agent() { STEPSEAL_AGENT=bot stepseal "$@"; }
hook() { echo "{\"session_id\":\"one\",$1}" | CLAUDECODE=1 stepseal hook; }

mkdir .stepseal
cat >.stepseal/config.toml <<'END'
[harness.worker]
headless = ["sh", "-c", "cat >/dev/null; echo hola >>words.txt; echo '{\"summary\":\"Added Spanish\",\"cost_usd\":0.25}'"]
[harness.judge]
headless = ["echo", '{"verdict":"pass","reason":"As asked"}']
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
stepseal requirement confirm r1
stepseal task done

stepseal task create --title Part --objective 'Say goodbye'
stepseal import plan.md
stepseal step block s1 'No words for it'
stepseal task pause
stepseal task use t2
stepseal step add Wave --check true
agent step add Bow
