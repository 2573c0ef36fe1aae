package copies

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/handoff/check"
	"github.com/stepseal/stepseal/handoff/fault"
)

// installs makes the paths by which package managers lead back to a project's sources.
const installs = `printf 'node_modules\nenv39\n' >.gitignore; mkdir -p lib; echo old >lib/code; commit
	many node_modules; ln -s ../lib node_modules/relative; ln -s "$PWD/lib" node_modules/absolute
	site=env39/lib/python3/site-packages; many $site; mkdir env39/bin; touch env39/pyvenv.cfg
	echo "$PWD/lib" >$site/__editable__.lib.pth
	ln -s "$PWD" ../alias; echo "$(dirname "$PWD")/alias/lib" >$site/through-a-link.pth
	printf '#!/bin/sh\ncat "%s/lib/code"\n' "$PWD" >env39/bin/launcher; chmod +x env39/bin/launcher`

const readsInstalls = `cat node_modules/relative/code node_modules/absolute/code; launcher
	for record in env39/lib/*/*/*.pth; do cat "$(cat $record)/code"; done`

func TestACopyTestsItselfThroughEveryKindOfInstall(t *testing.T) {
	for name, start := range map[string]string{"main worktree": "", "linked worktree": "touch a; commit; git worktree add -q ../other; cd ../other; "} {
		t.Run(name, func(t *testing.T) {
			eachWay(t, start+installs, func(_ *testing.T, p *project) {
				p.Env = append(p.Env, "PATH="+p.Worktree.Root+"/env39/bin:"+os.Getenv("PATH"))
				old := p.snapshot()
				p.sh("echo new >lib/code")
				result := p.want(p.copyOf(old), readsInstalls+"; git status --porcelain; git log -1 --format=%s", "old old old old old work")
				if result.Doubt != "" || result.Mounted != p.Mounted {
					p.t.Errorf("the result is %+v", result)
				}
			})
		})
	}
}

func TestAMountedCopyIsAtTheProjectsPathForTheSameUser(t *testing.T) {
	p := newProject(t, "echo old >code; commit")
	p.mount(false)
	old := p.snapshot()
	p.sh("echo new >code")
	root := p.Worktree.Root
	p.want(p.copyOf(old), `pwd; cat "`+root+`/code"; id -u; grep CapAmb /proc/self/status`,
		root+" old "+strconv.Itoa(os.Getuid())+" CapAmb: 0000000000000000")
	if got := p.sh("cat code"); got != "new" {
		t.Errorf("outside the copy, the project holds %q", got)
	}
}

func TestAnUnmountedCopySaysWhyItMayHaveTestedTheUsersTree(t *testing.T) {
	p := newProject(t, `echo data >.gitignore; mkdir data src; touch src/code; commit`)
	tree := p.snapshot()
	wantDoubt := func(result Result, part string) {
		t.Helper()
		if !strings.Contains(result.Doubt, part) {
			t.Errorf("the doubt is %q, want %q", result.Doubt, part)
		}
	}
	wantDoubt(p.want(p.copyOf(tree), `test -d "`+p.Worktree.Root+`"`, ""), "names the project's own folder")

	p.Link = []string{"data"}
	wantDoubt(p.want(p.copyOf(tree), ":", ""), "data is a link")

	p.Link = nil
	outside := p.sh(`site=../outside/lib/python3/site-packages; mkdir -p $site; echo "$PWD/src" >$site/mine.pth; cd ../outside; pwd`)
	p.Env = append(p.Env, "VIRTUAL_ENV="+outside)
	c := p.copyOf(tree)
	wantDoubt(p.want(c, "echo $PYTHONPATH", c.Dir+"/src"), "mine.pth makes Python import your own tree")
}

func TestToolsWriteInDependencyFoldersWithoutTouchingTheUsers(t *testing.T) {
	const script = `echo node_modules >.gitignore; mkdir web; touch web/index.js; commit
		many node_modules; many web/node_modules; many .venv; echo '*' >.venv/.gitignore
		mkdir web/small; touch web/small/x; mkdir web/small/node_modules; touch web/small/node_modules/f1`
	eachWay(t, script, func(t *testing.T, p *project) {
		tree := p.snapshot()
		before := p.sh("find . -path ./.git -prune -o -type f -size 0 -print | sort")
		c := p.copyOf(tree)
		const each = "for dir in node_modules web/node_modules .venv web/small/node_modules; do "
		p.want(c, each+"mkdir $dir/.cache; echo x >$dir/.cache/a; echo y >$dir/f1; rm -f $dir/f2; done", "")
		p.want(c, each+"cat $dir/.cache/a $dir/f1; test ! -e $dir/f2; done; git status --porcelain", "x y x y x y x y")
		if after := p.sh("find . -path ./.git -prune -o -type f -size 0 -print | sort; find . -name .cache"); after != before {
			t.Error("the user's folders changed")
		}
		if after, _, err := c.SnapshotCopy(t.Context(), nil); err != nil || after != tree {
			t.Errorf("the dependencies count as work (%v)", err)
		}

		must(t, c.Reset(t.Context(), tree))
		p.want(c, each+"test ! -e $dir/.cache; cat $dir/f1; done", "")
	})
}

func TestOnlyNamedIgnoredFilesReachACopy(t *testing.T) {
	const script = `printf 'dist\ntarget\n__pycache__\ngen\ndata\n*.bin\n.env.local\n' >.gitignore; echo tracked >kept; commit
		mkdir dist target __pycache__ gen data; echo 1 >gen/code; ln -s code gen/link; echo 2 >data/set; echo 3 >big.bin
		touch dist/a target/a __pycache__/a; echo 4 >.env; echo 5 >.env.local`
	eachWay(t, script, func(t *testing.T, p *project) {
		tree := p.snapshot()
		p.sh("echo mine >kept")
		c := p.copyOf(tree)
		p.want(c, "ls -A | sort", ".git .gitignore kept")
		if !slices.Contains(c.missing, "gen") {
			t.Errorf("the missing files are %q", c.missing)
		}

		p.Bring = []string{"gen/", "kept", "absent"}
		p.Link = []string{"data", "*.bin"}
		p.WithEnvFiles = true
		c = p.copyOf(tree)
		p.want(c, "cat gen/link data/set big.bin .env .env.local kept; echo more >gen/new; git status --porcelain", "1 2 3 4 5 tracked")
		if after, _, err := c.SnapshotCopy(t.Context(), nil); err != nil || after != tree {
			t.Errorf("the named files count as work (%v)", err)
		}
		if want := []string{"__pycache__", "dist", "target"}; !slices.Equal(c.missing, want) {
			t.Errorf("the missing files are %q, want %q", c.missing, want)
		}
	})
}

func TestACopyKeepsOutOfCachesThatGoByPathAndTime(t *testing.T) {
	const show = `echo "${CARGO_TARGET_DIR:-none} ${PYTHONPYCACHEPREFIX:-none}"`
	for name, c := range map[string]struct{ script, variable, want string }{
		"nothing shared":           {":", "A=b", "none none"},
		"a shared target":          {":", "CARGO_TARGET_DIR=/shared", "CACHE/cargo none"},
		"the user's configuration": {`mkdir -p ~/.cargo; printf '[build]\ntarget-dir = "/shared"' >~/.cargo/config.toml`, "A=b", "CACHE/cargo none"},
		"the project's own folder": {`mkdir .cargo; printf '[build]\ntarget-dir = "out"' >.cargo/config.toml`, "A=b", "none none"},
		"a shared Python cache":    {":", "PYTHONPYCACHEPREFIX=/shared", "none CACHE/python"},
		"compiled files in a tree": {"mkdir __pycache__; touch __pycache__/a.pyc", "A=b", "none CACHE/python"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, c.script)
			p.Env = append(p.Env, c.variable)
			made := p.copyOf(p.snapshot())
			p.want(made, show, strings.ReplaceAll(c.want, "CACHE", made.cacheDir()))
		})
	}
}

func TestHistoryTagsAndEarlierAttemptsCanBeRead(t *testing.T) {
	const script = `echo 1 >f; commit first; git tag -a v1 -m v1; echo attempt >f; commit; git update-ref refs/stepseal/t/rounds/1 HEAD
		git reset -q --hard v1; git checkout -q -b topic/x`
	eachWay(t, script, func(t *testing.T, p *project) {
		before := p.sh("git for-each-ref; git count-objects")
		c := p.copyOf(p.snapshot())
		p.want(c, "git describe; git branch --show-current; git show refs/stepseal/t/rounds/1:f", "v1 topic/x attempt")
		p.want(c, "mkdir d; git mv f d/f; git commit -qm moved; git tag -d v1 >/dev/null; git gc -q; git log --format=%s", "moved first")
		if after := p.sh("git for-each-ref; git count-objects"); after != before {
			t.Errorf("the user's repository changed:\n%s", after)
		}

		p.sh("echo 2 >f")
		must(t, c.Reset(t.Context(), p.snapshot()))
		p.want(c, "git status --porcelain; git show HEAD:f HEAD~:f", "2 1")
	})
}

func TestAShallowClonesHistoryEndsWhereTheUsersDoes(t *testing.T) {
	p := newProject(t, `touch a; commit one; touch b; commit two; git clone -q --depth 1 "file://$PWD" ../shallow; cd ../shallow`)
	p.want(p.copyOf(p.snapshot()), "git log --format=%s", "two")
}

const submodules = `(git init -q ../inner; cd ../inner; echo deep >f; commit)
	(git init -q ../lib; cd ../lib; echo one >f; echo node_modules >.gitignore; git submodule add -q ../inner inner; commit one)
	git submodule add -q ../lib vendor/lib; git submodule add -q ../inner unused; git submodule update -q --init --recursive; commit
	git submodule deinit -q unused; mkdir vendor/lib/node_modules; echo dependency >vendor/lib/node_modules/m`

func TestSubmodulesHaveTheContentThatTheTreeRecords(t *testing.T) {
	eachWay(t, submodules, func(_ *testing.T, p *project) {
		old := p.snapshot()
		p.sh("cd vendor/lib; echo two >f; commit two")
		c := p.copyOf(old)
		const show = "git status --porcelain; cd vendor/lib; cat f inner/f node_modules/m; git log -1 --format=%s"
		p.want(c, show, "one deep dependency one")
		must(p.t, c.Reset(p.t.Context(), p.snapshot()))
		p.want(c, show, "two deep dependency two")
	})
}

func TestEveryEditInASubmoduleIsNamed(t *testing.T) {
	t.Parallel()
	p := newProject(t, submodules)
	tree := p.snapshot()
	c := New(p.Options)
	for script, want := range map[string]string{
		"touch vendor/lib/f vendor/lib/node_modules/cache": "",
		"echo x >vendor/lib/f":                             "vendor/lib/f",
		"cd vendor/lib; echo x >f; git commit -qam x":      "vendor/lib/f",
		"touch vendor/lib/inner/new":                       "vendor/lib/inner/new",
		"touch unused/new":                                 "unused/new",
		"rm -rf vendor":                                    "vendor/lib",
	} {
		must(t, c.Reset(t.Context(), tree))
		p.want(c, script, "")
		edits, err := c.SubmoduleEdits(t.Context())
		if got := strings.Join(edits, " "); err != nil || got != want {
			t.Errorf("%s: the edits are %q (%v), want %q", script, got, err, want)
		}
	}
}

func TestNothingIsWrittenThroughALinkInTheTree(t *testing.T) {
	p := newProject(t, `mkdir ../outside; ln -s "$PWD/../outside" conf`)
	tree := p.snapshot()
	p.sh("rm conf; mkdir conf; touch conf/.env")
	p.Bring = []string{"conf/.env"}
	p.copyOf(tree)
	if written := p.sh("ls -A ../outside"); written != "" {
		t.Errorf("it wrote %s outside the copy", written)
	}
}

func TestRunOnceSetsUpAndLeavesNothing(t *testing.T) {
	eachWay(t, "echo node_modules >.gitignore; echo 1 >source; many node_modules", func(t *testing.T, p *project) {
		run := func(setup string) (Result, error) {
			p.Setup = setup
			spec := check.Spec{Command: "cat node_modules/generated; rm source", Env: p.Env}
			return RunOnce(t.Context(), p.Options, p.snapshot(), spec, strings.ToUpper)
		}
		result, err := run("cp source node_modules/generated")
		if err != nil || result.Output != "1\n" || !slices.Equal(result.Edited, []string{"source"}) {
			t.Errorf("the result is %+v (%v)", result, err)
		}
		_, err = run("echo no such package; exit 7")
		if setup, ok := errors.AsType[*SetupError](err); !ok || !strings.HasSuffix(setup.Reason, "exited 7: NO SUCH PACKAGE") {
			t.Errorf("a failed set-up gave %v", err)
		}
		if exists(p.Home) {
			t.Error("the copy was left")
		}
	})
}

func TestAProjectThatHoldsTheHomeFolderIsNotMountedOver(t *testing.T) {
	p := newProject(t, ":")
	p.mount(false)
	p.Env = append(p.Env, "HOME="+filepath.Join(p.Worktree.Root, "home"))
	if reason := WhyNotMounted(t.Context(), p.Options); !strings.Contains(reason, "home folder") {
		t.Errorf("the reason is %q", reason)
	}
}

func TestAGlobMustStayInsideTheRepository(t *testing.T) {
	if _, err := (Settings{Link: []string{"../outside"}}).UnmatchedGlobs(t.TempDir()); !fault.Is(err, fault.Usage) {
		t.Errorf("the error is %v", err)
	}
}

func TestACopyGetsDependenciesThatAreTooManyForASnapshot(t *testing.T) {
	const script = `touch a; commit; for n in 0 1 2 3 4 5 6 7 8 9; do many node_modules/$n; done; echo installed >node_modules/lib`
	eachWay(t, script, func(_ *testing.T, p *project) {
		c := p.copyOf(p.snapshot())
		p.want(c, "git ls-files; cat node_modules/lib; echo spoilt >node_modules/lib; git status --porcelain", "a installed")
		if got := p.sh("cat node_modules/lib"); got != "installed" {
			p.t.Errorf("the user's file holds %q", got)
		}
	})
}
