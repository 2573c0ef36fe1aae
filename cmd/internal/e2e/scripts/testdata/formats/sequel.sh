# Goes on from story.sh, with the kinds of record that its tasks lack.
set -e
agent() { STEPSEAL_AGENT=bot stepseal "$@"; }
hook() { echo "{\"session_id\":\"two\",\"transcript_path\":\"$HOME/two.jsonl\",$1}" | CLAUDECODE=1 stepseal hook; }

cat >>.stepseal/config.toml <<'END'
[harness.idler]
headless = ["sh", "-c", "cat >/dev/null; echo no >>rounds.txt; echo '{\"summary\":\"Tried\"}'"]
[harness.quitter]
headless = ["sh", "-c", "cat >/dev/null; echo half >>rounds.txt; echo '{\"blocked\":\"It cannot be done\"}'"]
[harness.crasher]
headless = ["false"]
[harness.writer]
headless = ["sh", "-c", "cat >/dev/null; echo yes >>rounds.txt"]
[harness.critic]
headless = ["echo", '{"verdict":"fail","cost_usd":0.5,"findings":[{"path":"rounds.txt","line":1,"severity":"low","text":"Terse"}]}']
END
printf 'test:\n\ttrue\n' >Makefile
printf '%s\n' '# Shelf' '## Tasks' '- [ ] 1. **Borrow** a book' '' '  Keep the date.' '- [ ] 2. Return it' \
	'## Acceptance criteria' '- [ ] No book is lost' >shelf.md
git add --all
git commit --quiet --message 'Go on'
stepseal trust

# t9 has a refused round, a crashed one, a blocked one, an audited seal and a second opinion.
stepseal task create --title Rounds --objective 'Say yes' --repo shelf --scope rounds.txt
stepseal step add Yes --check 'grep -q yes rounds.txt'
stepseal run --executor idler --attempts 1 --rounds 1 --sandbox off || true
stepseal run --executor crasher --rounds 1 --sandbox off || true
stepseal run --executor quitter --rounds 1 --sandbox off || true
stepseal step drop s1
stepseal step add 'Yes again'
stepseal run --executor writer --auditor judge --rounds 1 --sandbox off
stepseal step add 'Yes, if you say so'
stepseal run --executor writer --rounds 1 --sandbox off || true
stepseal approve --all
stepseal run --executor writer --rounds 1 --sandbox off || true
stepseal review --harness critic
stepseal task pause

# t10 has the rarer kinds of step, seal, evidence and question.
mkdir test
echo report.xml >>.git/info/exclude
echo 'test -f ok' >test/ok.sh
stepseal task create --title Seals --objective 'Seal in every way' --network --deny curl --scope 'test/**' --scope ok
stepseal requirement add 'It is whole' --check true
stepseal note decision 'Use sh' --revalidate 2099-01-01
stepseal step add Red --check 'sh test/red.sh' --expect-fail '^FAIL'
stepseal step add Flaky --check 'test -f .git/once || { touch .git/once; false; }' --retries 1
stepseal step add Gate --check 'sh test/ok.sh' --isolate
stepseal step add Looks
stepseal step add Slow --check 'sleep 60' --timeout 1s
stepseal step add Counted --report report.xml \
	--check 'echo "<testsuite><testcase name=\"a\"><failure/></testcase></testsuite>" >report.xml; false'
echo 'echo FAIL; false' >test/red.sh
stepseal step verify s1
stepseal step verify s2
echo true >test/ok.sh
agent step claim s3 || true
agent step claim s4 || true
stepseal step verify s5 || true
stepseal step verify s6 || true
stepseal step confirm s4 || true
stepseal step edit s5 --isolate --expect-fail late
stepseal task edit --remove-deny curl
stepseal step drop s3
for draft in first second; do
	echo "$draft" >test/draft.txt
	stepseal switch shell --work park
	stepseal session stop
done
stepseal task pause

# t11 was pulled twice, and its checks and permissions wait to be accepted.
other() { XDG_STATE_HOME=$TMPDIR stepseal --workspace ../other "$@"; }
other task create --title Afar --objective 'Come from afar' --network --secret TOKEN --scope 'far/**' --protect plan.md --deny curl
other step add Near --check true
other step add Far --check 'test -d far'
other step verify s1
other push
stepseal pull ../hub.git --select Afar
other task edit --scope 'near/**' --remove-protect plan.md --remove-deny curl
other push
other host stop
stepseal pull ../hub.git --select Afar
stepseal task pause

# t12 was imported with a criterion.
stepseal import shelf.md
stepseal task pause

# t13 has a transcript with its usage, a turn that was undone, a comment, an adopted list and a forgotten text.
stepseal task create --title Export --objective 'Export a CSV file'
hook '"hook_event_name":"UserPromptSubmit","prompt":"Add a CSV export"'
now=$(date -u +%Y-%m-%dT%H:%M:%SZ)
cat >"$HOME/two.jsonl" <<END
{"type":"user","uuid":"a","timestamp":"$now","message":{"role":"user","content":"Add a CSV export"}}
{"type":"assistant","uuid":"b","parentUuid":"a","timestamp":"$now","message":{"id":"m1","model":"claude-sonnet-4-5","role":"assistant","usage":{"input_tokens":100,"cache_read_input_tokens":20,"output_tokens":30},"content":[{"type":"tool_use","id":"get","name":"Bash","input":{"command":"go get fastcsv"}}]}}
{"type":"user","uuid":"c","parentUuid":"b","message":{"role":"user","content":[{"type":"tool_result","tool_use_id":"get","is_error":true,"content":"The user doesn't want to proceed with this tool use. The tool use was rejected (eg. if it was a file edit, the new_string was NOT written to the file). To tell you how to proceed, the user said:\nNo new packages"}]}}
{"type":"assistant","uuid":"d","parentUuid":"c","message":{"role":"assistant","content":[{"type":"tool_use","id":"list","name":"TodoWrite","input":{"todos":[{"content":"Write the header","status":"completed"},{"content":"Quote names","status":"pending"},{"content":"Write the rows","status":"pending"}]}},{"type":"tool_use","id":"write","name":"Write","input":{"file_path":"export.csv","content":"name"}},{"type":"tool_use","id":"test","name":"Bash","input":{"command":"make test"}}]}}
{"type":"user","uuid":"e","parentUuid":"d","message":{"role":"user","content":[{"type":"tool_result","tool_use_id":"list","content":""},{"type":"tool_result","tool_use_id":"write","content":""},{"type":"tool_result","tool_use_id":"test","is_error":true,"content":"Exit code 2\nno rule"}]}}
{"type":"user","uuid":"f","parentUuid":"e","message":{"role":"user","content":"Use tabs"}}
END
echo name >export.csv
hook '"hook_event_name":"Stop","last_assistant_message":"I wrote the header"'
stepseal task resume
# The user takes back the last prompt, and says something else.
cat >>"$HOME/two.jsonl" <<'END'
{"type":"user","uuid":"g","parentUuid":"e","message":{"role":"user","content":"Use commas, and the key swordfish-4711-trout"}}
END
hook '"hook_event_name":"UserPromptSubmit","prompt":"Use commas, and the key swordfish-4711-trout"'
echo age >>export.csv
hook '"hook_event_name":"Stop","last_assistant_message":"I added a column"'
stepseal turn undo
stepseal comment add export.csv:1 'Capitalise it'
stepseal prompt list
stepseal prompt pin m1
stepseal prompt strike m2
stepseal offer accept check
stepseal offer accept list
stepseal step auto on
stepseal task handoff --target codex
echo swordfish-4711-trout | stepseal forget --yes
stepseal task pause

# t14 was done in a worktree of its own, and has landed.
git add --all
git commit --quiet --message 'Export'
stepseal worktree add job
job=../repo.worktrees/job
stepseal --workspace "$job" task create --title Job --objective 'Land a file'
stepseal --workspace "$job" offer decline check
stepseal --workspace "$job" step add File --check 'test -f job.txt'
echo job >"$job/job.txt"
stepseal --workspace "$job" step verify s1
stepseal --workspace "$job" task land --done

echo '- [ ] Rotate swordfish-4711-trout' >leaky.md
echo leaky.md >>.git/info/exclude

# t15 lost a test.
echo 'def test_sum(): assert True' >test_sum.py
stepseal task create --title Prune --objective 'Prune the tests' --scope '*.py'
stepseal step add Prune --check 'test -f sum.py'
echo pass | tee sum.py >test_sum.py
agent step claim s1 || true
stepseal task pause

# The tests go on working with t2.
stepseal task use t2
