# The main job, with the stepseal on the PATH and an empty HOME: a task, a step, a check that
# fails and then passes, a seal, handoff.md, and a switch to an agent that gets the packet.

fail() {
	echo "failed: $1" >&2
	exit 1
}

mkdir -p "$HOME/.config/stepseal" "$HOME/project"
cat >"$HOME/.config/stepseal/config.toml" <<'END'
[harness.first]
command = ["cat"]
[harness.second]
command = ["sh", "-c", 'cat "$STEPSEAL_PACKET" >"$HOME/packet"']
END
cd "$HOME/project"
git init --quiet
trap 'stepseal host stop --force' EXIT

stepseal --version
stepseal task create --title Greet --objective "Say hello" --constraint "Be brief"
stepseal step add "Write the greeting" --check "grep -qs hello greeting.txt"
stepseal step add "Translate it" --check "grep -qs hola greeting.txt"
if stepseal step verify s1; then
	fail "a step was sealed before its work was done"
fi
echo hello >greeting.txt
stepseal step verify s1
grep -q "s1.*Write the greeting" handoff.md || fail "handoff.md does not name the sealed step"

stepseal session start first
stepseal switch second -m "Use Spanish"
stepseal session wait --for exited --timeout 1m
for text in "Say hello" "Be brief" "Translate it" "Use Spanish"; do
	grep -q "$text" "$HOME/packet" || fail "the next agent was not told: $text"
done
stepseal fsck
