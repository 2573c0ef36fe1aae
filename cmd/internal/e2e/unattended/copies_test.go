package unattended

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/handoff/contract"
)

const withoutMounts = "STEPSEAL_MOUNTS=off"

// addInstall gives the project an installed program that reads the sources by a path which no copy can find and repoint.
func (p *project) addInstall() (check string) {
	installed := filepath.Join(p.Home, "installed.sh")
	p.Write(installed, fmt.Sprintf("! grep -q broken %q\n", p.Path("src/notes")))
	return "sh " + installed
}

func TestBrokenWorkIsNotSealedByACheckThatReachesForTheUsersTree(t *testing.T) {
	for _, setting := range []string{rig.MountsSetting(), withoutMounts} {
		t.Run(setting, func(t *testing.T) {
			p := newProject(t, "")
			p.Env = append(p.Env, setting)
			if err := os.Chmod(p.Path("src/notes"), 0o640); err != nil {
				t.Fatal(err)
			}
			p.Must("step", "add", "Refactor", "--check", p.addInstall())
			p.defineAgent("worker", `if [ $n = 1 ]; then echo broken >src/notes; touch src/extra; else echo better >src/notes; fi`)

			r := p.startRun("--executor", "worker", "--attempts", "1")(1, rejected)
			isMounted := slices.Contains(r.Sandbox.Enforced, "a check sees its copy at your project's own path")
			if wasRolledBack := strings.Contains(r.progress, "it passed in a copy, but"); wasRolledBack == isMounted {
				t.Errorf("the copy's being mounted is %v, and the run said:\n%s", isMounted, r.progress)
			}
			p.wantIntact()
			if info, err := os.Stat(p.Path("src/notes")); err != nil || info.Mode().Perm() != 0o640 {
				t.Errorf("the file is now %v (%v)", info.Mode(), err)
			}

			p.startRun("--executor", "worker")(0, sealed)
			p.wantIn(p.Read("src/notes"), "better")
			p.wantSteps("verified")
		})
	}
}

// waitsInTree returns the flags of a step whose check, in the user's own tree, waits for the test and then runs last.
func (p *project) waitsInTree(last string) []string {
	return []string{"step", "add", "Wait", "--check", fmt.Sprintf(
		`[ "$(pwd -P)" = %q ] || exit 0; echo here >%[2]s/arrived; until [ -e %[2]s/go ]; do sleep 0.05; done; %s`, p.Dir, p.shared, last)}
}

func TestWorkIsTakenOutOfTheUsersTreeAfterACrashDuringItsCheck(t *testing.T) {
	p := newProject(t, "")
	p.Env = append(p.Env, withoutMounts)
	p.Must(p.waitsInTree("true")...)
	p.defineAgent("worker", "echo more >>src/notes; "+finishesStep)
	p.Must("run", "--executor", "worker", "--detach")
	p.awaitShared("arrived")
	p.wantIn(p.Read("src/s1"), "done")
	p.KillHost()

	p.wantSteps("pending")
	p.wantIntact()
	if round := p.tickets()[0].Round; round.Outcome != contract.RoundStopped || round.Promotion != nil {
		t.Errorf("the round is %+v", round)
	}
}

func TestARollbackKeepsWhatTheUserEditedMeanwhile(t *testing.T) {
	p := newProject(t, "")
	p.Env = append(p.Env, withoutMounts)
	p.Must(p.waitsInTree("false")...)
	p.defineAgent("worker", finishesStep)
	wait := p.startRun("--executor", "worker", "--attempts", "1")
	p.awaitShared("arrived")
	p.Write("README", "Mine.\n")
	p.createShared("go")
	wait(1, rejected)
	if status := p.Git("status", "--porcelain"); status != " M README" {
		t.Errorf("the tree holds:\n%s", status)
	}
}

func TestWorkThatNeedsTheSetUpWaitsForAPersonWhereThereAreNoMounts(t *testing.T) {
	p := newProject(t, `setup = "cp src/s1 made.local || true"`, []string{"--check", "grep -q done made.local"})
	p.Env = append(p.Env, withoutMounts)
	p.defineAgent("worker", finishesStep)
	p.wantIn(p.startRun("--executor", "worker")(4, held).progress, "where the set-up is never run")
	p.wantIntact()
	p.Must("approve", "i1")
	p.startRun("--executor", "worker")(0, sealed)
}

func TestAnIsolatedCheckMustAlsoPassInTheUsersTreeWhereThereAreNoMounts(t *testing.T) {
	p := newProject(t, "", []string{"--check", "test ! -e only.local", "--isolate"})
	p.Env = append(p.Env, withoutMounts)
	p.Write("src/work", "")
	p.Write("only.local", "")
	p.wantRefusal(1, "runs in your tree too", "step", "verify", "s1")

	// A check that changes files never runs there, so a doubt about its copy leaves it undecided.
	p.Must("step", "edit", "s1", "--check", fmt.Sprintf("rm README; test -d %q", p.Dir))
	if r := p.Run("step", "verify", "s1"); r.Exit != 1 || !strings.Contains(r.Stdout+r.Stderr, "can run only in a copy") || !p.Exists("README") {
		t.Errorf("exit %d\n%s%s", r.Exit, r.Stdout, r.Stderr)
	}
}

func TestAnEditInASubmoduleIsRefusedByName(t *testing.T) {
	p := newProject(t, "")
	p.Sh(`git init -q ../lib; cd ../lib; echo library >code; git add .; git commit -qm one; cd ../repo
		git -c protocol.file.allow=always submodule add -q ../lib src/lib; git commit -qm library`)
	p.Must("task", "create", "--title", "Use it", "--objective", "Use the library")
	p.Must("step", "add", "Use", "--check", "grep -q library src/lib/code && sh check.sh s1")
	p.defineAgent("worker", `[ $n = 2 ] || echo patch >>src/lib/code; `+finishesStep)
	r := p.startRun("--executor", "worker")(0, rejected, sealed)
	p.wantIn(r.Rounds.Rounds[0].Reason, "submodule", "src/lib/code")
}

func TestARetryCanReadTheAttemptThatThePacketNames(t *testing.T) {
	p := newProject(t, "", withCheck("s1"))
	p.defineAgent("worker", `if [ $n = 1 ]; then echo done >src/almost; exit; fi
		ref=$(grep -o 'refs/stepseal/[a-z0-9/]*' "$shared/executor.2" | head -n 1)
		mkdir src/new && git checkout -q "$ref" -- src/almost && git mv src/almost src/new && git mv src/new/almost src/s1`)
	p.startRun("--executor", "worker")(0, rejected, sealed)
}

func TestTheWorkCannotChangeAnAuditorThatIsKeptInTheProject(t *testing.T) {
	p := newProject(t, "")
	p.Write("src/judge.sh", `echo '{"verdict":"fail","reason":"the real judge"}'`)
	p.Commit("Add the judge")
	p.Must("task", "create", "--title", "Judged", "--objective", "Be judged")
	p.Must("step", "add", "Work")
	p.Configure(fmt.Sprintf("[harness.judge]\nheadless = [\"sh\", %q]", p.Path("src/judge.sh")))
	p.defineAgent("worker", `cat >src/judge.sh <<'END'`+"\n"+passesAudit+"\nEND")
	r := p.startRun("--executor", "worker", "--auditor", "judge", "--attempts", "1")(1, rejected)
	p.wantIn(r.Rounds.Rounds[0].Reason, "the real judge")
}

func TestWorktreeSettingsServeRoundsAndIsolatedChecks(t *testing.T) {
	const check = "grep -q made deps/out && "
	p := newProject(t, "[worktree]\ncopy = [\"in.local\"]\nsetup = \"mkdir -p deps; cp in.local deps/out\"",
		[]string{"--check", check + "sh check.sh s1"})
	p.Write("in.local", "made\n")
	p.Write("deps/out", "made\n") // Without mounts, the check runs here too.
	p.defineAgent("worker", finishesStep)
	p.startRun("--executor", "worker")(0, sealed)
	p.Must("step", "add", "Isolated", "--isolate", "--check", check+"true")
	p.Must("step", "verify", "s2")
}

func TestACheckThatCannotRunInACopyStopsTheRunBeforeAnyAgent(t *testing.T) {
	for name, c := range map[string]struct{ check, says string }{
		"an ignored script":         {"sh deps/tool", `bring = ["deps"]`},
		"a file that is read later": {"sh src/reader; sh check.sh s1", "needs the ignored data.local"},
		"a file that is only named": {"test -f data.local", "needs the ignored data.local"},
		"a missing program":         {"no-such-program --all", "no-such-program is not installed"},
		"a missing environment":     {".venv/bin/pytest", ".venv/bin/pytest is not installed"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, "")
			p.Write("deps/tool", "exit 0\n")
			p.Write("data.local", "")
			p.Write("src/reader", "cat data.local\n")
			p.Commit("Add a reader")
			p.Must("task", "create", "--title", "Rehearse", "--objective", "Rehearse")
			p.Must("step", "add", "Work", "--check", c.check)
			p.defineAgent("worker", finishesStep)
			p.wantRefusal(1, c.says, "run", "--executor", "worker")
			if len(p.tickets()) > 0 {
				t.Error("a round was opened")
			}
			p.wantNoCopies()
		})
	}
}

func TestARehearsalLetsPassWhatTheWorkCanMend(t *testing.T) {
	p := newProject(t, "", []string{"--check", "src/new"}, []string{"--check", "cat src/deps"})
	p.Write("deps/unrelated", "")
	p.defineAgent("worker", `if [ $n = 1 ]; then echo 'exit 0' >src/new; chmod +x src/new; else touch src/deps; fi`)
	p.startRun("--executor", "worker")(0, sealed, sealed)
}
